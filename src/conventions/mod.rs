//! What applications usually mean by their tables, guessed from names and keys alone.
//!
//! Each guess is an ordinary line of a profile. It is made only for a column that the user, the source and the constraints
//! have all left open.

mod accounts;
mod countries;
mod families;
mod frameworks;
mod generic;
mod models;
mod money;
mod trees;

pub use self::accounts::accounts;
pub use self::countries::borrow_countries;
pub use self::frameworks::{framework_advice, migrated_tables};
pub use self::generic::{content_types, generic_references};
pub use self::models::{Classes, class_columns, class_references};
use crate::core::error::Result;
use crate::core::value::Value;
use crate::model::Model;
use crate::profile::{Line, Node, Profile, Receiver, TableLines};
use crate::schema::names::{among, words};
use crate::schema::{ColumnId, Expr, ForeignKey, Schema, Syntax, Table, TableId, graph};

/// A table's own rows, if it has so many, say more of its usual values than a convention does.
const TELLING_ROWS: u64 = 20;

pub struct Evidence<'a> {
    pub schema: &'a Schema,
    pub model: &'a Model,
    /// The model is of another database.
    pub has_source: bool,
    /// The tables that are to get an exact number of rows.
    pub counted: &'a [TableId],

    pub clock: i64,
    pub syntax: &'static Syntax,
    pub classes: &'a [Classes],
    /// The tables that Django's content types name.
    pub typed_tables: &'a [String],
}

struct Guesser<'a> {
    evidence: &'a Evidence<'a>,
    schema: &'a Schema,
    lines: &'a mut [TableLines],
    is_on: Vec<bool>,
    is_in_cycle: Vec<bool>,
}

/// For each table, whether guesses may be made for it.
pub fn allowed(profile: &Profile, lines: &[TableLines], evidence: &Evidence) -> Result<Vec<bool>> {
    let everywhere = profile.get("conventions").map_or(Ok(true), Node::flag)?;
    let is_on = |(table, lines): (&Table, &TableLines)| {
        let is_learned = evidence.has_source && evidence.model.table(&table.name).is_some_and(|own| own.rows > 0);
        let is_ours = !is_learned && !table.is_foreign && !table.is_migration_table() && lines.get("keep").is_none();
        Ok(lines.get("conventions").map_or(Ok(everywhere), Node::flag)? && is_ours)
    };
    evidence.schema.tables.iter().zip(lines).map(is_on).collect()
}

pub fn add_lines(lines: &mut [TableLines], is_on: &[bool], evidence: &Evidence) {
    let (schema, mut is_in_cycle) = (evidence.schema, vec![false; lines.len()]);
    let cycles = graph::phases(schema, &Vec::from_iter(0..lines.len())).into_iter().filter(|phase| phase.len() > 1);
    cycles.flatten().for_each(|id| is_in_cycle[id] = true);
    let mut guesser = Guesser { evidence, schema, lines, is_on: is_on.into(), is_in_cycle };
    for id in (0..is_on.len()).filter(|id| is_on[*id]) {
        trees::guess(&mut guesser, id);
    }
    for id in (0..is_on.len()).filter(|id| is_on[*id]) {
        [families::guess, money::guess, countries::guess].iter().for_each(|guess| guess(&mut guesser, id));
        if guesser.has_few_rows(id) {
            [families::guess_statuses, accounts::guess, models::guess].iter().for_each(|guess| guess(&mut guesser, id));
        }
    }
}

/// A column's name in lower case, with `_` between its words.
fn plain_name(table: &Table, column: ColumnId) -> String {
    words(&table.columns[column].name).join("_")
}

/// As a profile's SQL names it.
fn identifier(name: &str) -> String {
    let is_plain = name.chars().all(|symbol| symbol.is_ascii_lowercase() || symbol == '_') && name.contains('_');
    if is_plain { name.into() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}

impl<'a> Guesser<'a> {
    fn table(&self, id: TableId) -> &'a Table {
        &self.schema.tables[id]
    }

    fn has_few_rows(&self, id: TableId) -> bool {
        self.evidence.model.table(&self.table(id).name).is_none_or(|own| own.rows < TELLING_ROWS)
    }

    /// The first column that has one of these names.
    fn named(&self, id: TableId, names: &str) -> Option<ColumnId> {
        (0..self.table(id).columns.len()).find(|own| among(&plain_name(self.table(id), *own), names))
    }

    fn sql_name(&self, id: TableId, column: ColumnId) -> String {
        identifier(&self.table(id).columns[column].name)
    }

    /// Whether nothing else has a say in the column, and its own constraints take each of `samples`.
    fn is_open(&self, id: TableId, column: ColumnId, samples: &[Value]) -> bool {
        let learned = self
            .evidence
            .model
            .table(&self.table(id).name)
            .and_then(|own| own.column(&self.table(id).columns[column].name));
        self.is_open_beside_keys(id, column, samples)
            && learned.is_none_or(|own| own.rule.is_none() || self.has_few_rows(id))
            && !self.table(id).keys.iter().any(|key| Expr::columns_of(&key.parts).contains(&column))
    }

    /// As [`Self::is_open`], for values that suit any unique key which the column is likely to be in.
    fn is_open_beside_keys(&self, id: TableId, column: ColumnId, samples: &[Value]) -> bool {
        self.is_open_among(id, column, samples, &[column])
    }

    /// As [`Self::is_open_beside_keys`], for values that suit any CHECK which reads only `partners`.
    fn is_open_among(&self, id: TableId, column: ColumnId, samples: &[Value], partners: &[ColumnId]) -> bool {
        let (table, own) = (self.table(id), &self.table(id).columns[column]);
        let mut checks = table.checks.iter().filter(|check| check.expr.columns().contains(&column));
        let is_stated = self.lines[id].has_generator(column)
            || self.lines[id]
                .columns
                .get(&column)
                .is_some_and(|own| own.get("nulls").is_some() && !own.line.is_guess());
        let rules = self.lines[id].get("rules").into_iter().flat_map(Node::each).filter(|rule| !rule.line.is_guess());
        let is_ruled = rules
            .filter_map(|rule| rule.text().ok())
            .any(|rule| rule.to_lowercase().contains(&own.name.to_lowercase()));
        let is_triggered = table.has_triggers && table.routines.iter().any(|routine| routine.body.contains(&own.name));
        self.is_on[id]
            && !(is_stated || is_ruled || is_triggered || table.is_linked(column))
            && own.generated.is_none()
            && own.sequence.is_none()
            && checks
                .all(|check| check.expr.columns().iter().all(|own| partners.contains(own)) && !check.expr.is_opaque())
            && samples.iter().all(|sample| Receiver::column(table, column, self.evidence.clock).admit(sample).is_ok())
    }

    /// The one key from `child` to `parent`, if the parent's columns may add up the rows under it.
    fn summable_key(&self, child: TableId, parent: TableId) -> Option<&'a ForeignKey> {
        let mut keys = self.table(child).foreign_keys.iter().filter(|key| key.parent == parent && key.tag.is_none());
        let is_plain =
            |id: TableId| !self.is_in_cycle[id] && !self.table(id).has_triggers && self.table(id).closed.is_none();
        let is_known = |key: &&ForeignKey| {
            key.parent_columns.iter().all(|own| self.table(parent).columns[*own].generated.is_none())
        };
        keys.next()
            .filter(is_known)
            .filter(|_| keys.next().is_none() && child != parent && is_plain(child) && is_plain(parent))
    }

    /// `settings` are the inside of the column's braces.
    fn state(&mut self, id: TableId, column: ColumnId, settings: &str, reason: &str) {
        let node =
            Node::parse(&self.table(id).columns[column].name, &format!("{{ {settings} }}"), &Line::guess(reason));
        node.into_iter().for_each(|node| self.lines[id].add_column(column, node));
    }

    fn compute(&mut self, id: TableId, column: ColumnId, sql: &str, reason: &str) {
        self.state(id, column, &format!("expr = {}", crate::profile::quoted(sql)), reason);
    }

    /// For a column that a formula reads.
    fn never_null(&mut self, id: TableId, column: ColumnId, reason: &str) {
        let is_said =
            self.lines[id].columns.get(&column).is_some_and(|own| own.get("nulls").is_some() || own.line.is_guess());
        let is_tied = self
            .table(id)
            .checks
            .iter()
            .any(|check| check.expr.columns().contains(&column) && check.expr.columns().len() > 1);
        if self.table(id).columns[column].nullable && !is_said && !is_tied {
            self.state(id, column, "nulls = 0", reason);
        }
    }
}

fn numbers(samples: &[i64]) -> Vec<Value> {
    samples.iter().copied().map(Value::Int).collect()
}
