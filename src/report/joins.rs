//! A sample of join counts: the rows that pass one filter on a table and another on its parent.

use super::Subject;
use super::columns::showable;
use super::figures::{Join, Pair};
use super::side::View;
use super::spelling::identifier;
use crate::core::error::Result;
use crate::core::value::Value;
use crate::model::{Field, Level, TableModel, Term, column_of, link_name, position};
use crate::schema::Table;

/// For each filter, the rows that pass it. None where it cannot be evaluated.
type Passing = Vec<Option<Vec<bool>>>;

const MOST_FILTERS: usize = 12;
/// Chance decides a smaller count.
const FEWEST_ROWS: f64 = 100.0;

/// Its value is the model's, and so no single row's.
struct Filter {
    column: String,
    sign: &'static str,
    value: Value,
}

impl Filter {
    fn passes(&self, cell: &Value) -> bool {
        match self.sign {
            "=" => cell.is_same(&self.value),
            sign => position(cell).zip(position(&self.value)).is_some_and(|(own, cut)| (own <= cut) == (sign == "<=")),
        }
    }

    fn text(&self, table: &Table) -> String {
        let value = if self.value.as_str().is_some() || self.value.is_temporal() {
            format!("'{}'", self.value)
        } else {
            self.value.to_string()
        };
        format!("{}.{} {} {value}", identifier(&table.name.name), identifier(&self.column), self.sign)
    }
}

/// The lowest and the highest quarter of each number or time, and the two commonest of each category.
fn filters(table: &Table, model: &TableModel) -> Vec<Filter> {
    let of_column = |column: &crate::model::ColumnModel| {
        let id = column_of(table, &column.name).filter(|id| !table.is_linked(*id) && !table.is_unique(&[*id]))?;
        let (content, filter) =
            (column.content.as_ref()?, |sign, value| Filter { column: column.name.clone(), sign, value });
        let Some(scale) = content.scale else {
            return Some(
                showable(table, id, content).into_iter().take(2).map(|own| filter("=", own.clone())).collect(),
            );
        };
        let unordered = content.share(|level| level.span().is_none());
        let cut = |quantile: f64| match content
            .levels
            .get(content.odds.at(unordered + quantile * (1.0 - unordered)) as usize)?
        {
            Level::Between(low, _) => Some(scale.value(*low)),
            level => level.value().filter(|own| showable(table, id, content).contains(own)).cloned(),
        };
        Some(Vec::from_iter(
            [("<=", 0.25), (">", 0.75)].into_iter().filter_map(|(sign, at)| Some(filter(sign, cut(at)?))),
        ))
    };
    model.columns.iter().filter_map(of_column).flatten().take(MOST_FILTERS).collect()
}

pub fn compare(subject: &Subject, source: &mut View, target: &mut View) -> Result<Vec<Join>> {
    let (schema, table, mut joins) = (target.side.schema, target.table, Vec::new());
    let is_learned = |side: &View, id: usize, filter: &Filter| {
        let column = column_of(&schema.tables[id], &filter.column);
        side.side.lines.get(id).zip(column).is_none_or(|(lines, column)| !lines.has_generator(column))
    };
    let ours =
        Vec::from_iter(filters(table, subject.learned).into_iter().filter(|own| is_learned(target, subject.id, own)));
    for key in table.foreign_keys.iter().filter(|key| key.parent != subject.id) {
        let parent = &schema.tables[key.parent];
        let Some(model) = subject.model.table(&parent.name) else { continue };
        let theirs =
            Vec::from_iter(filters(parent, model).into_iter().filter(|own| is_learned(target, key.parent, own)));
        let passing = |view: &mut View, filters: &[Filter], via: &[String]| -> Result<Vec<Option<Vec<bool>>>> {
            let of_filter = |filter: &Filter| {
                let cells = view.term(&Term { via: via.to_vec(), field: Field::Column(filter.column.clone()) })?;
                Ok(cells.map(|cells| cells.iter().map(|cell| filter.passes(cell)).collect()))
            };
            filters.iter().map(of_filter).collect()
        };
        let via = [link_name(schema, table, key)];
        let real = (passing(source, &ours, &[])?, passing(source, &theirs, &via)?);
        let made = (passing(target, &ours, &[])?, passing(target, &theirs, &via)?);
        for (own, other) in (0..ours.len()).flat_map(|own| (0..theirs.len()).map(move |other| (own, other))) {
            let count = |(ours, theirs): &(Passing, Passing)| {
                let (ours, theirs) = (ours[own].as_ref()?, theirs[other].as_ref()?);
                Some((
                    ours.iter().zip(theirs).filter(|(ours, theirs)| **ours && **theirs).count() as f64,
                    ours.len() as f64,
                ))
            };
            let Some(((real, real_rows), (made, made_rows))) = count(&real).zip(count(&made)) else { continue };
            let share = Pair { source: real / real_rows, target: made / made_rows };
            if share.source.max(share.target) * real_rows.min(made_rows) >= FEWEST_ROWS {
                let filter = format!("{} AND {}", ours[own].text(table), theirs[other].text(parent));
                let likeness = share.source.min(share.target) / share.source.max(share.target);
                joins.push(Join {
                    columns: table.column_names(&key.columns),
                    filter,
                    share: share.map(|own| (own * 1e3).round() / 1e3),
                    likeness,
                });
            }
        }
    }
    joins.sort_by(|left, right| left.likeness.total_cmp(&right.likeness));
    Ok(joins)
}
