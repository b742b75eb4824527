//! How many rows each table gets.

use super::{Program, Room, RowRequest, Selection, per};
use crate::core::error::{Error, Result};
use crate::profile::MOST_ROWS;
use crate::schema::{TableId, graph};

/// Sizes for a table that nothing else gives one.
const LOOKUP_ROWS: u64 = 12;
const ROOT_ROWS: u64 = 100;
pub(super) const CHILDREN_PER_PARENT: u64 = 3;
const MOST_UNASKED_ROWS: u64 = 2000;

#[derive(Debug, Clone, Default)]
pub struct Sizing {
    pub selection: Selection,
    /// `--rows N`.
    pub each: Option<u64>,
    /// `--rows TABLE=N`.
    pub exact: Vec<(TableId, u64)>,
    /// So many rows, or as many as fit.
    pub wished: Vec<(TableId, u64)>,
    pub scale: Option<f64>,
    /// `--advance`, in microseconds.
    pub advance: Option<i64>,
    /// The model is of another database than the target.
    pub has_source: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Count {
    pub rows: u64,
    /// Fewer is an error.
    pub is_exact: bool,
    /// The user named the number, if only for all tables at once.
    pub is_asked: bool,
    /// The rows are the source's own, of a lookup or a migration table.
    pub is_copy: bool,
    /// Why there are fewer rows than were asked for.
    pub limit: Option<String>,
    /// The count before a limit cut it, unless that was only a default.
    pub cut_from: Option<u64>,
}

/// Sets every count, and returns the tables that the run is about.
pub fn decide(program: &mut Program, sizing: &Sizing) -> Result<Vec<TableId>> {
    let filled = with_required_parents(program, sizing)?;
    let order = graph::phases(&program.schema, &filled).concat();
    for id in &order {
        program.tables[*id].count = wanted(program, sizing, *id)?;
    }
    per::size_parents(program, sizing, &order);
    order.iter().for_each(|id| super::history::size_parent(program, sizing, *id));
    for id in order.iter().rev() {
        make_room(program, sizing, *id, &filled);
    }
    // A limit can pass round a cycle, so the tables are gone over until none changes.
    while order.iter().try_fold(false, |changed, id| {
        Ok::<_, Error>(per::apply(program, *id)? | apply_limit(program, *id)? | changed)
    })? {}
    Ok(filled)
}

fn with_required_parents(program: &mut Program, sizing: &Sizing) -> Result<Vec<TableId>> {
    let schema = program.schema.clone();
    let is_copied = |id: TableId| {
        sizing.has_source
            && program.tables[id].existing == 0
            && program.tables[id].learned.as_ref().is_some_and(|model| model.rows > 0)
    };
    let is_fillable =
        |id: TableId| !schema.tables[id].is_foreign && (!schema.tables[id].is_migration_table() || is_copied(id));
    if let Some((id, _)) = sizing.exact.iter().find(|(id, _)| schema.tables[*id].is_migration_table()) {
        return Err(Error::usage(format!(
            "{} belongs to a migration tool or a framework, and is never generated",
            schema.list([*id])
        )));
    }
    let mut filled: Vec<_> = sizing.selection.chosen.iter().copied().filter(|id| is_fillable(*id)).collect();
    let has_copies = |id: &TableId| program.tables[*id].requests.extra.first().is_some_and(RowRequest::is_verbatim);
    filled.extend((0..schema.tables.len()).filter(|id| has_copies(id) && !sizing.selection.chosen.contains(id)));
    let mut next = 0;
    while let Some(&child) = filled.get(next) {
        let table = &schema.tables[child];
        let is_unwanted = sizing.exact.contains(&(child, 0));
        for parent in table.foreign_keys.iter().filter(|key| !is_unwanted && table.requires(key)).map(|key| key.parent)
        {
            if program.tables[parent].existing > 0 || filled.contains(&parent) || !is_fillable(parent) {
                continue;
            }
            let (child, parent_name) = (&table.name, &schema.tables[parent].name);
            if sizing.selection.skipped.contains(&parent) {
                return Err(Error::usage(format!(
                    "{child} needs rows in {parent_name}, which is empty and skipped. Fill {parent_name} too, or add --skip {child}"
                )));
            }
            program.warnings.push(format!("{parent_name} is filled too, because it is empty and {child} needs it"));
            filled.push(parent);
        }
        next += 1;
    }
    filled.sort_unstable();
    Ok(filled)
}

fn wanted(program: &Program, sizing: &Sizing, id: TableId) -> Result<Count> {
    let (table, rows) = (&program.tables[id], |rows| Count { rows, ..Count::default() });
    let has_learned = program
        .tables
        .iter()
        .filter_map(|table| table.learned.as_ref())
        .any(|table| table.rows > 0 && !table.is_copied);
    let source = table.learned.as_ref().filter(|_| has_learned && (sizing.has_source || sizing.scale.is_some()));
    let copied = table.learned.as_ref().filter(|model| model.is_copied && sizing.has_source && table.existing == 0);
    let parents_are_copies =
        table.links.iter().all(|link| link.key.parent == id || program.tables[link.key.parent].count.is_copy);
    let scaled = |rows: u64| ((rows as f64 * sizing.scale.unwrap_or(1.0)).round() as u64).max(rows.min(1));
    let given = table.requests.extra.len() as u64;
    let is_only_needed =
        !sizing.selection.chosen.contains(&id) && table.requests.extra.first().is_some_and(RowRequest::is_verbatim);
    let (wished, walked) = (
        sizing.wished.iter().find(|(wished, _)| *wished == id).map(|(_, rows)| *rows),
        super::history::usual_rows(program, id),
    );
    let mut count = match (sizing.exact.iter().rfind(|(exact, _)| *exact == id), sizing.each, copied) {
        (.., Some(model)) if table.table.is_migration_table() => Count { is_copy: true, ..rows(model.rows) },
        (Some((_, exact)), ..) => Count { is_exact: true, ..rows(*exact) },
        _ if table.requests.is_whole || is_only_needed => Count { is_copy: true, ..rows(given) },
        _ if let Some(period) = program.advance.filter(|_| copied.is_none()) => {
            super::advance::count(program, id, period, sizing.scale.unwrap_or(1.0))
        }
        _ if wished.is_some() => rows(wished.unwrap_or(0) + given),
        _ if walked.is_some() => {
            Count { limit: sizing.each.map(|_| "one walk for each parent".into()), ..rows(walked.unwrap_or(0)) }
        }
        (_, Some(each), _) => rows(each),
        _ if source.is_none() && table.profile.tree.is_some() => {
            rows(table.profile.tree.as_ref().map_or(0, |tree| scaled(tree.size.into())) + given)
        }
        _ if source.is_none() && !table.profile.per.is_empty() => rows(per::usual(program, id)),
        (.., Some(model)) => Count { is_copy: parents_are_copies && given == 0, ..rows(model.rows) },
        _ if program.schema.is_vocabulary(id) && (1..=crate::model::LARGEST_LOOKUP).contains(&table.existing) => {
            Count { limit: Some("it is a lookup that has its rows; --rows adds more".into()), ..rows(0) }
        }
        _ => rows(match source {
            Some(model) => scaled(model.rows),
            None if program.schema.is_vocabulary(id) => LOOKUP_ROWS,
            None => by_parents(program, id, scaled(ROOT_ROWS), scaled(MOST_UNASKED_ROWS)),
        }),
    };
    let last = table.requests.extra.last().and_then(RowRequest::origin);
    if let Some(line) = last.filter(|_| count.is_exact && count.rows < given) {
        let (name, rows) = (&table.table.name, count.rows);
        return Err(Error::usage(format!("{line}: {name} is to get {rows} rows, but {given} are kept or fixed")));
    }
    (count.rows, count.is_asked) = (count.rows.max(given), count.is_exact || sizing.each.is_some());
    if count.rows > MOST_ROWS {
        return Err(Error::usage(format!(
            "{} would get {} rows, and the most in one run is {MOST_ROWS}",
            table.table.name, count.rows
        )));
    }
    Ok(count)
}

fn by_parents(program: &Program, id: TableId, least: u64, most: u64) -> u64 {
    let parents = program.tables[id]
        .links
        .iter()
        .filter(|link| link.nulls == 0.0 && !program.schema.is_vocabulary(link.key.parent));
    let largest = parents.map(|link| program.tables[link.key.parent].count.rows).max().unwrap_or(0);
    largest.saturating_mul(CHILDREN_PER_PARENT).clamp(least, most)
}

pub(super) fn limit(program: &Program, id: TableId) -> Option<(u64, String)> {
    let parents = |parent: TableId| program.tables[parent].existing + program.tables[parent].count.rows;
    let room = Room { plan: &program.tables[id], parents: &parents };
    room.limit(&|parent| program.schema.list([parent])).filter(|(most, _)| *most < program.tables[id].count.rows)
}

/// Grows the parents whose size was only a default, until a count that was asked for fits.
fn make_room(program: &mut Program, sizing: &Sizing, id: TableId, filled: &[TableId]) {
    let wanted = program.tables[id].count.rows;
    if sizing.each.is_some() || !is_needed(program, id, 8) {
        return;
    }
    let table = &program.schema.tables[id];
    let in_keys =
        |columns: &[usize]| table.keys.iter().any(|key| key.columns().iter().any(|column| columns.contains(column)));
    let parents =
        table.foreign_keys.iter().filter(|key| table.requires(key) && in_keys(&key.columns)).map(|key| key.parent);
    let is_flexible = |parent: &TableId| {
        filled.contains(parent) && !program.tables[*parent].count.is_exact && !program.tables[*parent].count.is_copy
    };
    let flexible: Vec<_> = parents.filter(is_flexible).collect();
    while limit(program, id).is_some() && flexible.iter().any(|parent| program.tables[*parent].count.rows < wanted) {
        for parent in &flexible {
            let count = &mut program.tables[*parent].count;
            *count = Count { rows: (count.rows * 2).clamp(1, wanted.max(count.rows)), ..Count::default() };
        }
    }
}

/// Whether the table, or one that descends from it, has an exact count.
fn is_needed(program: &Program, id: TableId, depth: u8) -> bool {
    let mut children = program
        .schema
        .referrers(id)
        .filter(|(child, key)| *child != id && program.schema.tables[*child].is_unique(&key.columns));
    program.tables[id].count.is_exact || (depth > 0 && children.any(|(child, _)| is_needed(program, child, depth - 1)))
}

/// Returns whether the count changed.
fn apply_limit(program: &mut Program, id: TableId) -> Result<bool> {
    let Some((most, reason)) = limit(program, id) else { return Ok(false) };
    let table = &mut program.tables[id];
    let (name, rows) = (&table.table.name, table.count.rows);
    let requested = table.requests.extra.get(most as usize).and_then(RowRequest::origin).map(str::to_owned);
    let stated = table.profile.rows.as_ref().filter(|(stated, _)| *stated == rows && table.count.is_exact);
    if let Some(line) = requested.or(stated.map(|(_, line)| line.to_string())) {
        return Err(Error::usage(format!("{line}: {name} cannot take {rows} new rows: {reason}. At most {most} fit")));
    }
    if table.count.is_exact {
        return Err(Error::table(format!(
            "{name} cannot take {rows} new rows: {reason}. At most {most} fit; try --rows {name}={most}"
        )));
    }
    table.count.cut_from = table.count.cut_from.or(table.count.is_asked.then_some(rows));
    (table.count.rows, table.count.limit) = (most, Some(reason));
    Ok(true)
}
