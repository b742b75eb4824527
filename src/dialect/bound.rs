//! Statements with bound parameters, for a connection that belongs to someone else.
//!
//! Drivers differ in how they bind a date or a large number, so a parameter is only ever text or bytes, and the SQL casts it.

use serde::{Deserialize, Serialize};

use super::{Engine, mysql, postgres, sqlite};
use crate::core::value::{Row, Value};
use crate::schema::{Column, ColumnId, Table};

/// The further column in which a query gives seedbed some of a row's cells, as a JSON list of texts.
pub const CELLS: &str = "_seedbed";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Placeholders {
    /// `$1` in PostgreSQL, and `?` elsewhere.
    #[default]
    Native,
    /// `%s`, as most Python drivers have it.
    Format,
    /// The values are written into the text, for seedbed's own connection, whose settings are known.
    #[serde(skip)]
    Literal,
}

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Parameter {
    Text(String),
    Bytes { hex: String },
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Statement {
    pub sql: String,
    pub params: Vec<Parameter>,
}

/// A parameter, and the SQL on either side of it that makes it a value of its column.
pub struct Cast(pub &'static str, pub Parameter, pub String);

/// How a row is found again.
pub enum Locator<'a> {
    Columns(&'a [ColumnId], &'a Row),
    /// By the key that the column's counter gave last.
    LastInsert(Option<ColumnId>),
}

pub struct StatementBuilder {
    engine: Engine,
    placeholders: Placeholders,
    statement: Statement,
}

impl Statement {
    /// It must have no `%` in it.
    pub fn plain(sql: &str) -> Self {
        Self { sql: sql.into(), params: Vec::new() }
    }
}

impl Cast {
    pub fn plain(value: &Value) -> Self {
        let parameter = match value {
            Value::Bytes(bytes) => Parameter::Bytes { hex: hex::encode(bytes) },
            Value::Bool(flag) => Parameter::Text(u8::from(*flag).to_string()),
            other => Parameter::Text(other.to_string()),
        };
        Self("", parameter, String::new())
    }

    pub fn between(before: &'static str, value: &Value, after: &str) -> Self {
        Self(before, Self::plain(value).1, after.into())
    }
}

impl StatementBuilder {
    pub fn new(engine: Engine, placeholders: Placeholders) -> Self {
        Self { engine, placeholders, statement: Statement::default() }
    }

    pub fn build(self) -> Statement {
        self.statement
    }

    pub fn sql(mut self, sql: &str) -> Self {
        let is_escaped = self.placeholders == Placeholders::Format && sql.contains('%');
        self.statement.sql += &if is_escaped { sql.replace('%', "%%").into() } else { std::borrow::Cow::from(sql) };
        self
    }

    fn value(mut self, column: &Column, value: &Value) -> Self {
        let Cast(before, parameter, after) = match self.engine {
            _ if !value.is_present() => return self.sql("NULL"),
            Engine::Postgres => postgres::bound::cast(column, value),
            Engine::MySql => mysql::bound::cast(column, value),
            Engine::Sqlite => sqlite::bound::cast(value),
        };
        let placeholder = match (self.placeholders, &parameter) {
            (Placeholders::Literal, Parameter::Text(text)) => self.engine.string(text),
            (Placeholders::Literal, Parameter::Bytes { hex }) => format!("X'{hex}'"),
            (Placeholders::Format, _) => "%s".into(),
            _ if self.engine == Engine::Postgres => format!("${}", self.statement.params.len() + 1),
            _ => "?".into(),
        };
        self.statement.params.extend((self.placeholders != Placeholders::Literal).then_some(parameter));
        self.statement.sql.extend([before, &placeholder]);
        self.sql(&after)
    }

    /// `a = ?` for each column.
    fn equations(self, table: &Table, columns: &[ColumnId], row: &Row, joint: &str) -> Self {
        columns.iter().enumerate().fold(self, |builder, (place, id)| {
            let name = builder.engine.quote_columns(table, &[*id]);
            builder.sql(if place == 0 { "" } else { joint }).sql(&name).sql(" = ").value(&table.columns[*id], &row[*id])
        })
    }

    fn filter(self, table: &Table, locator: &Locator) -> Self {
        match *locator {
            Locator::Columns([], _) => self,
            Locator::Columns(columns, row) => self.sql(" WHERE ").equations(table, columns, row, " AND "),
            Locator::LastInsert(column) => {
                let name = column.map_or("_rowid_".into(), |id| self.engine.quote_columns(table, &[id]));
                let last = if self.engine == Engine::MySql { mysql::bound::LAST_KEY } else { sqlite::bound::LAST_KEY };
                self.sql(&format!(" WHERE {name} = {last}"))
            }
        }
    }

    fn cells(self, table: &Table, columns: &[ColumnId]) -> Self {
        let columns = columns.iter().map(|id| &table.columns[*id]);
        let list = match self.engine {
            _ if columns.len() == 0 => "'[]'".into(),
            Engine::Postgres => postgres::bound::cells(columns),
            Engine::MySql => mysql::bound::cells(columns),
            Engine::Sqlite => sqlite::bound::cells(columns),
        };
        self.sql(&list).sql(" AS ").sql(CELLS)
    }

    pub fn insert(self, table: &Table, columns: &[ColumnId], row: &Row) -> Self {
        let head = match self.engine {
            Engine::MySql => mysql::load::head(table, columns),
            engine if columns.is_empty() => {
                return self.sql(&format!("INSERT INTO {} DEFAULT VALUES", engine.quote_table(&table.name)));
            }
            Engine::Postgres => postgres::load::head(table, columns),
            Engine::Sqlite => sqlite::load::head(table, columns),
        };
        let value = |builder: Self, (place, id): (usize, &ColumnId)| {
            builder.sql(if place == 0 { "" } else { ", " }).value(&table.columns[*id], &row[*id])
        };
        columns.iter().enumerate().fold(self.sql(&head).sql(" VALUES ("), value).sql(")")
    }

    /// The whole row, and `read` in [`CELLS`].
    pub fn returning(self, table: &Table, read: &[ColumnId]) -> Self {
        self.sql(" RETURNING *, ").cells(table, read)
    }

    /// As [`Self::returning`] gives it.
    pub fn select_whole(self, table: &Table, read: &[ColumnId], locator: &Locator) -> Self {
        let name = self.engine.quote_table(&table.name);
        self.sql("SELECT *, ").cells(table, read).sql(" FROM ").sql(&name).filter(table, locator).sql(" LIMIT 1")
    }

    /// Only [`CELLS`], in the order of the primary key.
    pub fn select_cells(self, table: &Table, read: &[ColumnId], locator: &Locator, limit: usize) -> Self {
        let (name, key) = (self.engine.quote_table(&table.name), table.primary_key());
        let order = key.map(|key| format!(" ORDER BY {}", self.engine.quote_columns(table, &key))).unwrap_or_default();
        let rows = self.sql("SELECT ").cells(table, read).sql(" FROM ").sql(&name).filter(table, locator);
        rows.sql(&format!("{order} LIMIT {limit}"))
    }

    /// The column's highest value, in [`CELLS`].
    pub fn select_highest(self, table: &Table, column: ColumnId, locator: &Locator) -> Self {
        let (name, own) = (self.engine.quote_table(&table.name), self.engine.quote_columns(table, &[column]));
        let rows = self.sql("SELECT ").cells(table, &[column]).sql(" FROM ").sql(&name).filter(table, locator);
        rows.sql(&format!(" AND {own} IS NOT NULL ORDER BY {own} DESC LIMIT 1"))
    }

    pub fn update(self, table: &Table, columns: &[ColumnId], row: &Row, locator: &Locator) -> Self {
        let head = format!("UPDATE {} SET ", self.engine.quote_table(&table.name));
        self.sql(&head).equations(table, columns, row, ", ").filter(table, locator)
    }

    pub fn delete(self, table: &Table, locator: &Locator) -> Self {
        let head = format!("DELETE FROM {}", self.engine.quote_table(&table.name));
        self.sql(&head).filter(table, locator)
    }

    /// A query for a free key of a column that has a sequence. `taken` were asked for before, and are not yet written.
    pub fn next_key(self, table: &Table, column: &Column, taken: usize) -> Self {
        let query = match self.engine {
            Engine::Postgres => postgres::bound::next_key(column),
            Engine::MySql => mysql::bound::next_key(table, column, taken),
            Engine::Sqlite => sqlite::bound::next_key(table, column, taken),
        };
        self.sql(&query)
    }
}

impl Engine {
    /// The value of one text of [`CELLS`].
    pub fn decode_cell(self, column: &Column, text: Option<String>) -> Value {
        let raw = match (self, text) {
            (_, None) => Value::Null,
            (Self::Postgres, Some(text)) => Value::text(text),
            (Self::MySql, Some(text)) => mysql::bound::raw(column, text),
            (Self::Sqlite, Some(text)) => sqlite::bound::raw(&text),
        };
        self.decode(column, raw)
    }

    pub fn has_returning(self) -> bool {
        self == Self::Postgres
    }
}
