//! Finding the model's terms and totals in the target's schema. What has drifted away is left unresolved.

use super::{Program, Step, TablePlan};
use crate::model::{self, ColumnModel, Rule, Term, family_name, link_name};
use crate::schema::{ColumnId, Expr, ForeignKey, TableId};
use crate::solve::Fold;

/// The way from a row to one of its terms.
#[derive(Debug, Clone)]
pub struct ColumnPath {
    pub hops: Vec<ForeignKey>,
    pub field: Field,
}

#[derive(Debug, Clone, Copy)]
pub enum Field {
    Column(ColumnId),
    /// A family's place in the model of its parent.
    Children(usize),
}

/// Who reads a term.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    OfRow,
    /// It is read from what is kept of a row, after the row itself has gone.
    OfKeptRow,
    /// The profile does, so it is worth the risk that a cycle fails.
    Stated,
}

/// A column of the parent that sums up this table's rows.
#[derive(Clone)]
pub struct ChildAggregate {
    /// From this table to the parent.
    pub key: ForeignKey,
    pub total: ColumnId,
    pub fold: Fold,
    /// Over a row of this table.
    pub expr: Expr,
    /// It is a profile's, and so a promise.
    pub is_stated: bool,
}

pub fn plan(program: &mut Program) {
    let filled: Vec<_> = program.filled().collect();
    let parents = filled.iter().flat_map(|id| &program.tables[*id].links).map(|link| link.key.parent);
    let mut readers: Vec<_> = parents.chain(filled.clone()).collect();
    readers.sort_unstable();
    readers.dedup();
    for id in readers {
        let Some(learned) = &program.tables[id].learned else { continue };
        let mut paths = vec![None; learned.terms.keys().last().map_or(0, |last| last + 1)];
        for (term, path) in
            learned.terms.iter().filter_map(|(number, term)| Some((*number, resolve(program, id, term)?)))
        {
            paths[term] = Some(path);
        }
        // Family sizes are drawn from what is kept of a row, and the rest from the row itself.
        let of_families: Vec<_> = learned.families.iter().flat_map(|family| family.terms()).collect();
        for (term, path) in paths.iter_mut().enumerate() {
            let reader = if of_families.contains(&term) { Reader::OfKeptRow } else { Reader::OfRow };
            path.take_if(|path| !keep(program, id, path, reader));
        }
        program.tables[id].terms = paths;
    }
    for id in filled {
        note_reads(&mut program.tables[id]);
        note_totals(program, id);
    }
}

fn resolve(program: &Program, mut id: TableId, term: &Term) -> Option<ColumnPath> {
    let mut hops = Vec::new();
    for name in &term.via {
        let table = &program.schema.tables[id];
        let key = model::find(&table.foreign_keys, name, |key| link_name(&program.schema, table, key))?;
        hops.push(key.clone());
        id = key.parent;
    }
    let field = match &term.field {
        model::Field::Column(name) => Field::Column(model::column_of(&program.schema.tables[id], name)?),
        model::Field::Children(name) => Field::Children(program.tables[id].learned.as_ref()?.family(name)?),
    };
    Some(ColumnPath { hops, field })
}

/// Has every table on the way keep what the path reads of it. Returns false if one cannot.
pub(super) fn keep(program: &mut Program, id: TableId, path: &ColumnPath, reader: Reader) -> bool {
    let from_kept = reader == Reader::OfKeptRow;
    let tables = || std::iter::once(id).chain(path.hops.iter().map(|key| key.parent));
    let last = if let Field::Column(column) = path.field { vec![column] } else { Vec::new() };
    let read =
        tables().zip(path.hops.iter().map(|key| key.written().collect()).chain([last])).skip(usize::from(!from_kept));
    let read: Vec<_> =
        read.flat_map(|(table, columns)| columns.into_iter().map(move |column| (table, column))).collect();
    let is_over = |table: TableId| !program.phases.iter().any(|phase| phase.contains(&table) && phase.contains(&id));
    let (kept, recorded): (Vec<_>, Vec<_>) =
        read.into_iter().partition(|(table, column)| may_keep(program, *table, *column, reader));
    if !recorded
        .iter()
        .all(|(table, column)| is_over(*table) && program.tables[*table].columns[*column].step != Step::Database)
    {
        return false;
    }
    kept.into_iter().for_each(|(table, column)| program.tables[table].keep(column));
    recorded.into_iter().for_each(|(table, column)| add_once(&mut program.tables[table].recorded, column));
    path.hops.iter().for_each(|key| program.keep_index(id, key));
    true
}

/// In a cycle, what is kept is fixed before the other tables have rows, so it must be free to take any value.
fn may_keep(program: &Program, id: TableId, column: ColumnId, reader: Reader) -> bool {
    let table = &program.tables[id];
    let is_constrained = table.checks.iter().any(|group| group.columns.len() > 1 && group.columns.contains(&column))
        || table.table.keys.iter().any(|key| key.columns().contains(&column));
    let is_bound = table.table.is_linked(column) || (is_constrained && reader != Reader::Stated);

    table.referenced.contains(&column)
        || !(table.columns[column].step == Step::Database || program.is_in_cycle(id) && is_bound)
}

fn note_reads(table: &mut TablePlan) {
    let own_columns = |terms: Vec<model::TermId>| {
        let mut columns = Vec::new();
        for path in terms.into_iter().filter_map(|term| table.terms.get(term)?.as_ref()) {
            match (path.hops.first(), path.field) {
                (Some(key), _) => key.columns.iter().for_each(|column| add_once(&mut columns, *column)),
                (None, Field::Column(column)) => add_once(&mut columns, column),
                (None, Field::Children(_)) => {}
            }
        }
        columns
    };
    for column in &mut table.columns {
        column.reads.extend(own_columns(column.learned.as_ref().map(|learned| learned.terms()).unwrap_or_default()));
    }
    for link in &mut table.links {
        let rule = link.learned.as_ref().and_then(|learned| learned.rule.as_ref());
        link.reads = own_columns(rule.map(|rule| rule.terms()).unwrap_or_default());
        link.reads.retain(|column| !link.key.columns.contains(column));
    }
}

fn note_totals(program: &mut Program, id: TableId) {
    let schema = program.schema.clone();
    for total in 0..program.tables[id].columns.len() {
        let rule = program.tables[id].columns[total].learned.as_ref().and_then(|learned| learned.rule.as_ref());
        let Some(Rule::Totals { family, aggregate, .. }) = rule else { continue };
        let referrers: Vec<_> = schema
            .referrers(id)
            .filter(|(child, _)| program.tables[*child].count.rows > 0 || program.advance.is_some())
            .collect();
        let Some((child, key)) =
            model::find(&referrers, family, |(child, key)| family_name(&schema, &schema.tables[*child], key))
        else {
            continue;
        };
        let Some(expr) = aggregate.over(&schema.tables[*child]) else { continue };
        let aggregate = ChildAggregate { key: (*key).clone(), total, fold: aggregate.fold, expr, is_stated: false };
        let planned = &mut program.tables[id].columns[total];
        planned.reads.extend(&key.parent_columns);
        planned.total = Some(aggregate.clone());
        program.tables[*child].aggregates.push(aggregate);
    }
}

fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

impl TablePlan {
    pub(super) fn keep(&mut self, column: ColumnId) {
        add_once(&mut self.referenced, column);
    }
}

impl Program {
    /// Lets the rows of `reader` find the parent that `key` names.
    pub(super) fn keep_index(&mut self, reader: TableId, key: &ForeignKey) {
        key.parent_columns.iter().for_each(|column| self.tables[key.parent].keep(*column));
        add_once(&mut self.tables[key.parent].indexed, key.parent_columns.clone());
        add_once(&mut self.tables[reader].reached, key.parent);
    }

    /// Whether a learned total must be added up again from the rows in the database: an old parent may have new
    /// children, and a trigger may have counted them a second time.
    pub fn is_recounted(&self, aggregate: &ChildAggregate) -> bool {
        !aggregate.is_stated && (self.advance.is_some() || self.tables[aggregate.key.id.table].table.has_triggers)
    }

    /// The total that a column holds, whether it is learned or the profile's.
    pub fn aggregate(&self, id: TableId, column: ColumnId) -> Option<&ChildAggregate> {
        self.tables.iter().flat_map(|child| &child.aggregates).find(|own| own.key.parent == id && own.total == column)
    }

    /// How many times the totals must be worked out, since a total may add up other totals.
    pub fn totals_passes(&self) -> usize {
        let longest =
            |tables: &mut dyn Iterator<Item = TableId>| tables.map(|id| self.totals_through(id, 6)).max().unwrap_or(0);
        // A child that copies its parent's total is added up only once that is known.
        let copies_total = |id: &TableId| {
            let is_copy = |own: &ColumnModel| own.is_late && matches!(own.rule, Some(Rule::Copies { .. }));
            self.tables[*id].columns.iter().any(|own| own.learned.as_ref().is_some_and(is_copy))
        };
        longest(&mut self.filled()) + longest(&mut self.filled().filter(copies_total))
    }

    fn totals_through(&self, id: TableId, most: usize) -> usize {
        let is_late = |id: TableId, column: &ColumnId| {
            self.tables[id].columns[*column].learned.as_ref().is_some_and(|learned| learned.is_late)
        };
        let above = |own: &ChildAggregate| {
            let parent = own.key.parent;
            let reads_it = |next: &ChildAggregate| {
                own.is_stated || next.is_stated || next.expr.columns().iter().any(|column| is_late(parent, column))
            };
            1 + if most > 1 && self.tables[parent].aggregates.iter().any(reads_it) {
                self.totals_through(parent, most - 1)
            } else {
                0
            }
        };
        self.tables[id].aggregates.iter().map(above).max().unwrap_or(0)
    }
}
