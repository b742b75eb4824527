//! One engine's tables as another's: the statements that create them, and the schema that those give.
//!
//! Each engine's folder has its own part, in `create.rs`.

mod clauses;
mod columns;
mod constraints;
mod expression;
mod names;

use std::collections::BTreeMap;

use self::clauses::Clauses;
use self::names::Names;
use super::{Engine, mysql, postgres, sqlite};
use crate::core::error::Result;
use crate::schema::{Column, ColumnId, Schema, Sequence, Storage, Table, TableId, Type};

/// How an engine declares a table, where engines disagree.
pub struct Ddl {
    /// Takes the table, and the columns of each of its unique and foreign keys.
    pub column_types: fn(&Table, &[Vec<ColumnId>]) -> Vec<ColumnType>,
    /// None where the column cannot count by itself. Takes a quoted name that a sequence may have.
    pub auto_increment: fn(&Table, ColumnId, &str) -> Option<AutoIncrement>,
    /// The default that reads the clock.
    pub now: fn(&Type) -> Option<&'static str>,
    /// Whether the column takes a literal default only as an expression.
    pub brackets_default: fn(&Column) -> bool,
    /// The length to which an index of so many parts cuts the column. None if it cannot hold the column at all.
    pub index_prefix: fn(&Column, usize) -> Option<Option<usize>>,
    pub concat: fn(&[String]) -> String,
    /// The function that counts characters.
    pub length: &'static str,
    pub table_options: &'static str,
    pub default_schema: Option<&'static str>,
    pub is_name_too_long: fn(&str) -> bool,
    /// Partial indexes too.
    pub has_expression_indexes: bool,
    /// `DEFERRABLE` and `SET DEFAULT`.
    pub has_standard_foreign_keys: bool,
    /// A foreign key may name a table that is created later.
    pub refers_ahead: bool,
    /// A foreign key needs the very type and collation of its parent.
    pub refers_to_same_type: bool,
    /// A CHECK or a formula may read a column that a counter or a foreign key's action writes.
    pub reads_written_columns: bool,
    pub has_required_generated_columns: bool,
    pub is_loosely_typed: bool,
}

pub struct ColumnType {
    pub declared: String,
    /// The values that are made for it. It is the source's where that says more, as of a UUID that is held as text.
    pub ty: Type,
    pub collation: Option<&'static str>,
    /// It holds less than the source's type, or holds it as another kind of value.
    pub is_approximate: bool,
}

pub struct AutoIncrement {
    /// Takes the place of the column's own type.
    pub declared: Option<&'static str>,
    pub clause: String,
    /// An index that the table needs for it.
    pub index: Option<String>,
    pub sequence: Sequence,
}

/// A table that is to be created, as the source has it.
pub struct Original<'a> {
    /// Its place in the target's schema.
    pub id: TableId,
    pub table: &'a Table,
    /// Those that create it on the source's engine.
    pub statements: Vec<&'a str>,
}

pub struct Translation {
    pub schema: Schema,
    pub statements: Vec<String>,
    pub warnings: Vec<String>,
}

struct Translator<'a> {
    source: Engine,
    target: Engine,
    ddl: &'static Ddl,
    /// The target's, with the new ones still as the source has them.
    given: &'a Schema,
    /// The target's, as they will be.
    tables: Vec<Table>,
    created: Vec<TableId>,
    names: Names,
    /// By what was done to them.
    losses: BTreeMap<&'static str, Vec<String>>,
}

/// One table's SQL.
#[derive(Default)]
struct Draft {
    /// Each column's, after its name and type.
    columns: Vec<Vec<String>>,
    constraints: Vec<String>,
    indexes: Vec<String>,
    foreign_keys: Vec<String>,
}

impl ColumnType {
    pub fn exact(declared: impl Into<String>, ty: Type) -> Self {
        Self { declared: declared.into(), ty, collation: None, is_approximate: false }
    }

    pub fn approximate(declared: impl Into<String>, ty: Type) -> Self {
        Self { is_approximate: true, ..Self::exact(declared, ty) }
    }
}

impl Engine {
    fn ddl(self) -> &'static Ddl {
        match self {
            Self::Postgres => &postgres::create::DDL,
            Self::MySql => &mysql::create::DDL,
            Self::Sqlite => &sqlite::create::DDL,
        }
    }
}

/// `schema` is the target's, with each of `originals` added in the source's terms. Every id keeps its meaning.
pub fn translate(source: Engine, target: Engine, schema: &Schema, originals: &[Original]) -> Result<Translation> {
    let mut translator = Translator {
        source,
        target,
        ddl: target.ddl(),
        given: schema,
        tables: schema.tables.to_vec(),
        created: originals.iter().map(|original| original.id).collect(),
        names: Names::default(),
        losses: BTreeMap::new(),
    };
    translator.name_tables()?;
    let mut drafts = Vec::new();
    for original in originals {
        let clauses = Clauses::read(source, original);
        translator.reset(original.id, &clauses);
        let mut draft = translator.columns(original.id, &clauses);
        translator.checks(original.id, &clauses, &mut draft);
        translator.unique_keys(original.id, &mut draft);
        translator.indexes(original.id, &clauses, &mut draft);
        drafts.push((clauses, draft));
    }
    // A foreign key depends on what became of its parent.
    let (mut statements, mut later) = (Vec::new(), Vec::new());
    for (original, (clauses, mut draft)) in originals.iter().zip(drafts) {
        translator.foreign_keys(original, &clauses, &mut draft);
        let table = &translator.tables[original.id];
        if !translator.ddl.refers_ahead {
            let name = target.quote_table(&table.name);
            later.extend(draft.foreign_keys.drain(..).map(|key| format!("ALTER TABLE {name} ADD {key}")));
        }
        statements.push(create_table(target, table, &draft));
        statements.extend(draft.indexes);
    }
    statements.extend(later);
    let warning =
        |(what, names): (_, Vec<_>)| format!("from {source} to {target}, --create {what}: {}", names.join(", "));
    let warnings = translator.losses.into_iter().map(warning).collect();
    Ok(Translation { schema: schema.with_tables(translator.tables), statements, warnings })
}

fn create_table(engine: Engine, table: &Table, draft: &Draft) -> String {
    let column = |(column, clauses): (&Column, &Vec<String>)| {
        [&[engine.quote(&column.name), column.declared.clone()], &clauses[..]].concat().join(" ")
    };
    let columns = table.columns.iter().zip(&draft.columns).map(column);
    let items: Vec<_> = columns.chain(draft.constraints.iter().chain(&draft.foreign_keys).cloned()).collect();
    let (name, options) = (engine.quote_table(&table.name), engine.ddl().table_options);
    format!("CREATE TABLE {name} (\n  {}\n){options}", items.join(",\n  "))
}

impl Translator<'_> {
    /// Takes from the table all that has yet to be translated.
    fn reset(&mut self, id: TableId, clauses: &Clauses) {
        let Table { name, columns, .. } = std::mem::take(&mut self.tables[id]);
        let storage = Storage { is_loosely_typed: self.ddl.is_loosely_typed, ..Storage::default() };
        self.tables[id] = Table { columns, storage, ..Table::named(name) };
        if clauses.is_partitioned || clauses.inherits {
            let name = self.given.list([id]);
            self.losses.entry("leaves out the partitions or the inheritance of").or_default().push(name);
        }
    }

    /// `part` is a column or a constraint of the table.
    fn lose(&mut self, what: &'static str, table: TableId, part: &str) {
        self.losses.entry(what).or_default().push(format!("{}.{part}", self.given.tables[table].name));
    }
}
