//! What a table's statements say and its schema does not: defaults, plain indexes, and the actions of foreign keys.
//!
//! A model file holds the statements too, so they serve for either kind of source.

use super::Original;
use crate::dialect::Engine;
use crate::dialect::tokens::Clause;
use crate::schema::{ColumnId, ForeignKey, Table};

const AFTER_DEFAULT: [&str; 11] =
    ["not", "null", "primary", "unique", "check", "references", "collate", "constraint", "on", "comment", "invisible"];
const ACTIONS: [&str; 4] = ["CASCADE", "RESTRICT", "SET NULL", "SET DEFAULT"];

#[derive(Default)]
pub struct Clauses {
    /// In the source's SQL.
    pub defaults: Vec<(ColumnId, String)>,
    /// The columns that have MySQL's `ON UPDATE`.
    pub touched: Vec<ColumnId>,
    pub indexes: Vec<Index>,
    references: Vec<Reference>,
    pub is_partitioned: bool,
    pub inherits: bool,
}

/// One that is not unique.
pub struct Index {
    pub name: String,
    pub is_tree: bool,
    /// In the source's SQL, each with whether it descends.
    pub parts: Vec<(String, bool)>,
    pub filter: Option<String>,
}

struct Reference {
    columns: Vec<ColumnId>,
    /// Such as `ON DELETE CASCADE`.
    options: Vec<String>,
}

impl Clauses {
    pub fn read(engine: Engine, original: &Original) -> Self {
        let (mut clauses, table) = (Self::default(), original.table);
        for statement in original.statements.iter().map(|sql| Clause::new(engine.syntax().dialect, sql)) {
            let Some((at, list)) = (1..statement.len()).find_map(|at| Some((at, statement.bracketed(at)?))) else {
                clauses.inherits |= statement.find("inherit").is_some();
                continue;
            };
            // A partition's statements come with its root's.
            let is_own = |at: usize| statement.name(at).is_some_and(|name| name.eq_ignore_ascii_case(&table.name.name));
            let method = statement.find("using").filter(|using| *using < at);
            if statement.is_keyword(0, "alter") {
                clauses.references.extend(reference(table, &statement));
            } else if statement.is_keyword(1, "index") && is_own(method.unwrap_or(at) - 1) {
                let is_tree = method
                    .is_none_or(|at| ["btree", "hash", "brin"].iter().any(|own| statement.is_keyword(at + 1, own)));
                let filter = statement.after("where").map(|filter| filter.text());
                let name = statement.find("on").and_then(|on| statement.name(on - 1)).unwrap_or_default();
                clauses.indexes.push(Index { name, is_tree, parts: parts(table, list), filter });
            } else if statement.find("table").is_some_and(|word| word < at) && is_own(at - 1) {
                clauses.is_partitioned |= statement.after("partition").is_some_and(|rest| rest.is_keyword(0, "by"));
                list.split_at_commas().iter().for_each(|item| clauses.add_item(engine, table, item));
            }
        }
        clauses
    }

    pub fn options(&self, key: &ForeignKey) -> &[String] {
        self.references.iter().find(|own| own.columns == key.columns).map_or(&[], |own| &own.options)
    }

    /// Whether a change to a parent row writes to the column.
    pub fn is_written_by_key(&self, column: ColumnId) -> bool {
        let writes = |option: &String| option == "ON UPDATE CASCADE" || option.ends_with("SET NULL");
        self.references.iter().any(|own| own.columns.contains(&column) && own.options.iter().any(writes))
    }

    fn add_item(&mut self, engine: Engine, table: &Table, item: &Clause) {
        self.references.extend(reference(table, item));
        // Only MySQL lists indexes with the columns, whose names it always quotes.
        let is_index = engine == Engine::MySql
            && ["key", "fulltext", "spatial", "vector"].iter().any(|word| item.is_keyword(0, word));
        if let Some(list) = item.brackets().next().filter(|_| is_index) {
            let is_tree = item.is_keyword(0, "key");
            let name = item.name(if is_tree { 1 } else { 2 }).unwrap_or_default();
            self.indexes.push(Index { name, is_tree, parts: parts(table, list), filter: None });
        } else if let Some(id) = item.name(0).and_then(|name| table.column(&name)) {
            let is_default = |at: &usize| item.is_keyword(*at, "default") && !item.is_keyword(at - 1, "set");
            if let Some(start) = (1..item.len()).find(is_default).map(|at| at + 1) {
                let is_end = |at: &usize| AFTER_DEFAULT.iter().any(|word| item.is_keyword(*at, word));
                let end = (start + 1..item.len()).find(is_end).unwrap_or(item.len());
                self.defaults.push((id, item.slice(start..end).text()));
            }
            let own = item.before("references");
            self.touched.extend(own.after("on").filter(|rest| rest.is_keyword(0, "update")).map(|_| id));
        }
    }
}

fn parts(table: &Table, list: &Clause) -> Vec<(String, bool)> {
    let part = |part: &Clause| {
        // A column may be followed by a length, a collation or an operator class.
        let is_call = part.bracketed(1).is_some_and(|inner| inner.text().parse::<u32>().is_err());
        let is_column = part.name(0).is_some_and(|name| table.column(&name).is_some())
            && !is_call
            && (part.len() == 1 || part.name(1).is_some() || part.bracketed(1).is_some());
        let term = if is_column { part.slice(0..1) } else { part.before("desc").before("asc") };
        (term.text(), part.find("desc").is_some())
    };
    list.split_at_commas().iter().map(part).collect()
}

fn reference(table: &Table, item: &Clause) -> Option<Reference> {
    let rest = item.after("references")?.text().to_uppercase();
    let names = match item.after("foreign") {
        Some(own) => own.brackets().next()?.names(),
        None => vec![item.name(0)?],
    };
    let actions =
        ["DELETE", "UPDATE"].into_iter().flat_map(|event| ACTIONS.map(|action| format!("ON {event} {action}")));
    let mut options: Vec<_> = actions.filter(|action| rest.contains(action)).collect();
    if rest.contains(" DEFERRABLE") && !rest.contains("NOT DEFERRABLE") {
        let start = if rest.contains("INITIALLY DEFERRED") { "DEFERRED" } else { "IMMEDIATE" };
        options.push(format!("DEFERRABLE INITIALLY {start}"));
    }
    Some(Reference { columns: names.iter().map(|name| table.column(name)).collect::<Option<_>>()?, options })
}
