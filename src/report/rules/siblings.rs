//! The model's rules among the children of one parent, tried on one side's rows.

use std::collections::HashMap;

use super::Tried;
use crate::core::value::{Row, Value};
use crate::learn::{in_order_of_events, key_hash};
use crate::model::{ColumnModel, Rule, column_of, position};
use crate::report::Subject;
use crate::report::figures::RuleKind;
use crate::report::side::{Sample, View};
use crate::report::spelling::identifier;

/// Only a table that was read whole has whole families.
pub(super) fn try_out(subject: &Subject, view: &View) -> Vec<Tried> {
    let sample = view.sample();
    let columns = subject
        .learned
        .columns
        .iter()
        .filter(|own| sample.total == sample.rows.len() as u64 && !subject.is_stated(&own.name));
    columns.filter_map(|column| of_column(subject, &sample, column)).collect()
}

fn of_column(subject: &Subject, sample: &Sample, column: &ColumnModel) -> Option<Tried> {
    let (table, name, id) = (sample.table, identifier(&column.name), column_of(sample.table, &column.name)?);
    let tried =
        |rule: String, (link, within): (&String, &[String]), time: Option<&String>, holds: &dyn Fn(&[&Row]) -> bool| {
            let link = subject.learned.links.iter().find(|known| known.name == *link)?;
            let key: Vec<_> =
                link.columns.iter().chain(within).map(|name| column_of(table, name)).collect::<Option<_>>()?;
            let (mut rows, mut families) = (Vec::from_iter(sample.rows.iter()), HashMap::<_, Vec<_>>::new());
            in_order_of_events(table, time.and_then(|name| column_of(table, name)), &mut rows);
            rows.into_iter().for_each(|row| families.entry(key_hash(row, &key)).or_default().push(row));
            let tally = families.iter().map(|(parent, rows)| parent.map(|_| holds(rows))).collect();
            Some(Tried::learned(
                format!("{rule} under each {}", table.column_names(&key).join(", ")),
                RuleKind::Other,
                tally,
            ))
        };
    match column.rule.as_ref()? {
        Rule::Walks { link, chain, time } => {
            tried(format!("{name} takes only the source's steps"), (link, &[]), time.as_ref(), &|rows| {
                let state = |row: &&Row| chain.states.iter().position(|state| state.is_same(&row[id]));
                let walk = rows.iter().map(state).collect::<Option<Vec<_>>>();
                walk.is_some_and(|walk| {
                    chain.starts[walk[0]] > 0.0 && walk.windows(2).all(|step| chain.steps[step[0]][step[1]] > 0.0)
                })
            })
        }
        Rule::PreviousState { link, state, .. } => {
            let Rule::Walks { time, .. } = subject.learned.column(state)?.rule.as_ref()? else { return None };
            let (rule, state) =
                (format!("{name} is the {} of the row before", identifier(state)), column_of(table, state)?);
            tried(rule, (link, &[]), time.as_ref(), &|rows| {
                rows.windows(2).all(|pair| pair[1][id].is_same(&pair[0][state]))
            })
        }
        Rule::EndsPeriod { link, start, .. } => {
            let (rule, from) =
                (format!("no two periods from {} to {name} overlap", identifier(start)), column_of(table, start)?);
            let ends_first =
                |pair: &[&Row]| position(&pair[0][id]).is_some_and(|end| Some(end) <= position(&pair[1][from]));
            tried(rule, (link, &[]), Some(start), &|rows| rows.windows(2).all(ends_first))
        }
        Rule::Numbers { link, first, within } => {
            tried(format!("{name} counts from {first}"), (link, within), None, &|rows| {
                let mut numbers: Vec<_> = rows.iter().map(|row| row[id].to_int()).collect();
                numbers.sort_unstable();
                numbers.into_iter().zip(*first..).all(|(number, wanted)| number == Some(wanted))
            })
        }
        Rule::OnePerParent { link, value } => {
            tried(format!("{name} is {value} in exactly one row"), (link, &[]), None, &|rows| {
                rows.iter().filter(|row| Value::is_same(&row[id], value)).count() == 1
            })
        }
        _ => None,
    }
}
