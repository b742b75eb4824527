//! Whether keys rise with time, and whether times stay in the past, where the source's do.

use super::Tried;
use crate::model::{ColumnModel, column_of, position};
use crate::report::Subject;
use crate::report::figures::RuleKind;
use crate::report::side::View;
use crate::report::spelling::identifier;

const DAY: f64 = 86_400.0;

pub(super) fn try_out(subject: &Subject, view: &View) -> Vec<Tried> {
    let (table, rows) = (view.table, view.sample().rows);
    let learned = |name: &String| column_of(table, name).filter(|_| !subject.is_stated(name));
    let ordered = || {
        let timeline = subject.learned.timeline.as_ref().filter(|own| own.is_ordered)?;
        let (time, key) = (learned(&timeline.column)?, table.primary_key().filter(|key| key.len() == 1)?[0]);
        let mut pairs: Vec<_> = rows.iter().filter_map(|row| row[key].to_int().zip(position(&row[time]))).collect();
        pairs.sort_unstable_by_key(|(key, _)| *key);
        let rule = format!("{} rises with {}", identifier(&table.columns[key].name), identifier(&timeline.column));
        let is_counted = table.columns[key].ty.is_whole_number();
        is_counted.then(|| {
            Tried::learned(rule, RuleKind::Time, pairs.windows(2).map(|own| Some(own[0].1 <= own[1].1)).collect())
        })
    };
    let tomorrow = view.side.clock as f64 / 1e6 + DAY;
    let past = |column: &ColumnModel| {
        let content = column.content.as_ref().filter(|own| own.scale.is_some_and(|scale| scale.unit.is_moment()))?;
        let id = learned(&column.name).filter(|_| content.span().is_some_and(|(_, latest)| latest < tomorrow))?;
        let tally = rows.iter().map(|row| Some(position(&row[id])? <= tomorrow)).collect();
        Some(Tried::learned(format!("{} is not in the future", identifier(&column.name)), RuleKind::Time, tally))
    };
    ordered().into_iter().chain(subject.learned.columns.iter().filter_map(past)).collect()
}
