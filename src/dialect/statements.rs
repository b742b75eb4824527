//! SQL that every engine shares, built by pure functions.

use crate::core::value::{Record, Row, Value};
use crate::dialect::{Engine, mysql};
use crate::schema::{Column, ColumnId, ForeignKey, Schema, Table, TableName};

/// Well below the smallest default limit on a statement, which is MySQL's 4 MB.
pub const STATEMENT_BYTES: usize = 1 << 20;

impl Engine {
    pub fn select_all(self, view: &str) -> String {
        format!("SELECT * FROM {}", view.split('.').map(|part| self.quote(part)).collect::<Vec<_>>().join("."))
    }

    /// Gives a column one value in every row.
    pub fn overwrite(self, table: &Table, column: ColumnId, value: &Value) -> String {
        let (name, column) = (self.quote_table(&table.name), self.quote_columns(table, &[column]));
        format!("UPDATE {name} SET {column} = {}", self.literal(value))
    }

    pub fn is_above(self, table: &Table, column: ColumnId, value: &Value) -> String {
        format!("{} > {}", self.quote_columns(table, &[column]), self.literal(value))
    }

    pub fn has_null(self, table: &Table, columns: &[ColumnId]) -> String {
        let tests = columns.iter().map(|id| format!("{} IS NULL", self.quote_columns(table, &[*id])));
        format!("({})", tests.collect::<Vec<_>>().join(" OR "))
    }

    pub fn has_label(self, table: &Table, column: ColumnId, label: &str) -> String {
        format!("{} = {}", self.quote_columns(table, &[column]), self.string(label))
    }

    /// The condition that a row comes after `row` in the order of `key`.
    pub fn is_after(self, table: &Table, key: &[ColumnId], row: &Row) -> String {
        let values: Vec<_> = key.iter().map(|id| self.literal(&row[*id])).collect();
        // The first column is also named alone, which every planner takes to an index.
        let first = format!("{} >= {}", self.quote_columns(table, &key[..1]), values[0]);
        format!("{first} AND ({}) > ({})", self.quote_columns(table, key), values.join(", "))
    }

    pub fn quote(self, name: &str) -> String {
        let mark = if self == Self::MySql { "`" } else { "\"" };
        format!("{mark}{}{mark}", name.replace(mark, &mark.repeat(2)))
    }

    pub fn quote_table(self, name: &TableName) -> String {
        name.schema.iter().chain([&name.name]).map(|part| self.quote(part)).collect::<Vec<_>>().join(".")
    }

    pub fn quote_columns(self, table: &Table, columns: &[ColumnId]) -> String {
        columns.iter().map(|id| self.quote(&table.columns[*id].name)).collect::<Vec<_>>().join(", ")
    }

    pub fn last_key(self, column: &Column) -> String {
        format!("{}({})", if column.counts_down() { "min" } else { "max" }, self.quote(&column.name))
    }

    pub fn string(self, text: &str) -> String {
        let escaped = text.replace('\'', "''");
        match self {
            Self::MySql => format!("'{}'", escaped.replace('\\', "\\\\").replace('\r', "\\r").replace('\0', "\\0")),
            // The sqlite3 shell drops a carriage return at the end of a line, and a literal has no escapes.
            Self::Sqlite if text.contains('\r') => {
                let marked = escaped.replace('~', "~t").replace('\r', "~r");
                format!("replace(replace('{marked}', '~r', char(13)), '~t', '~')")
            }
            _ => format!("'{escaped}'"),
        }
    }

    pub fn literal(self, value: &Value) -> String {
        match (self, value) {
            (_, Value::Null | Value::Unset) => value.to_string(),
            // An untyped string takes the type of whatever it meets.
            (Self::Postgres, _) => self.string(&value.to_string()),
            (_, Value::Bool(flag)) => u8::from(*flag).to_string(),
            (_, Value::Int(_) | Value::Decimal(_)) => value.to_string(),
            (_, Value::Float(number)) => format!("{number:?}"),
            (_, Value::Bytes(bytes)) => format!("X'{}'", hex::encode(bytes)),
            _ => self.string(&value.to_string()),
        }
    }

    /// `terms` of the table's own rows, in the order of `sorted_by`.
    pub fn select(self, table: &Table, terms: &str, sorted_by: &[ColumnId], limit: Option<u64>) -> String {
        // With the table's name, since a term may go by the column's.
        let column =
            |id: &ColumnId| format!("{}.{}", self.quote(&table.name.name), self.quote(&table.columns[*id].name));
        let order = clause("ORDER BY", sorted_by.iter().map(column), ", ");
        self.own_rows(table, terms, None) + &order + &clause("LIMIT", limit.map(|limit| limit.to_string()), "")
    }

    /// `terms` of the rows whose `columns` hold one of `keys`.
    pub fn select_matching(
        self,
        table: &Table,
        terms: &str,
        columns: &[ColumnId],
        keys: &[&Row],
        limit: u64,
    ) -> String {
        let condition = |width: usize| self.is_among(table, &columns[..width], keys);
        // The first column is also named alone, which every planner takes to an index.
        let widths = std::iter::once(1).chain(Some(columns.len()).filter(|width| *width > 1));
        format!("{} LIMIT {limit}", self.own_rows(table, terms, widths.map(condition)))
    }

    pub fn delete_matching(self, table: &Table, columns: &[ColumnId], keys: &[Row]) -> String {
        format!("{} WHERE {}", self.delete_all(table), self.is_among(table, columns, &Vec::from_iter(keys)))
    }

    /// A key may have more values than there are `columns`.
    fn is_among(self, table: &Table, columns: &[ColumnId], keys: &[&Row]) -> String {
        if let Some(condition) = (self == Self::MySql).then(|| mysql::sample::is_among(table, columns, keys)).flatten()
        {
            return condition;
        }
        let tuple =
            |key: &&Row| key[..columns.len()].iter().map(|value| self.literal(value)).collect::<Vec<_>>().join(", ");
        let tuples: Vec<_> =
            keys.iter().map(tuple).map(|own| if columns.len() > 1 { format!("({own})") } else { own }).collect();
        format!("({}) IN ({})", self.quote_columns(table, columns), tuples.join(", "))
    }

    /// The number of different keys whose parent is missing. Each is looked up once, however many rows have it.
    pub fn orphans(self, schema: &Schema, table: &Table, key: &ForeignKey) -> String {
        let keys = self.own_rows(table, &format!("DISTINCT {}", self.quote_columns(table, &key.columns)), None);
        self.without_parents(schema, table, key, &keys)
    }

    pub fn orphaned_rows(self, schema: &Schema, table: &Table, key: &ForeignKey) -> String {
        let tagged =
            key.tag.iter().map(|(id, tag)| format!("{} = {}", self.quote_columns(table, &[*id]), self.string(tag)));
        let keys = self.own_rows(table, &self.quote_columns(table, &key.columns), tagged);
        self.without_parents(schema, table, key, &keys)
    }

    fn without_parents(self, schema: &Schema, table: &Table, key: &ForeignKey, keys: &str) -> String {
        let parent = &schema.tables[key.parent];
        let own = key.columns.iter().map(|id| format!("child.{}", self.quote_columns(table, &[*id])));
        let join = |(own, id): (String, &ColumnId)| format!("parent.{} = {own}", self.quote_columns(parent, &[*id]));
        let joined = clause("WHERE", own.clone().zip(&key.parent_columns).map(join), " AND ");
        let missing = format!("NOT EXISTS (SELECT 1 FROM {} AS parent{joined})", self.quote_table(&parent.name));
        let conditions = clause("WHERE", own.map(|own| own + " IS NOT NULL").chain([missing]), " AND ");
        format!("SELECT count(*) FROM ({keys}) AS child{conditions}")
    }

    fn own_rows(self, table: &Table, terms: &str, conditions: impl IntoIterator<Item = String>) -> String {
        let name = self.quote_table(&table.name);
        let is_own = table.storage.has_heirs.then(|| format!("tableoid = {}::regclass", self.string(&name)));
        let conditions = table.storage.filter.iter().cloned().chain(is_own).chain(conditions);
        format!("SELECT {terms} FROM {name}{}", clause("WHERE", conditions, " AND "))
    }
}

/// Empty without any part.
fn clause(keyword: &str, parts: impl IntoIterator<Item = String>, joint: &str) -> String {
    let parts = Vec::from_iter(parts);
    if parts.is_empty() { String::new() } else { format!(" {keyword} {}", parts.join(joint)) }
}

pub fn tuple(row: &impl Record, columns: &[ColumnId], literal: impl Fn(ColumnId, &Value) -> String) -> String {
    format!("({})", columns.iter().map(|id| literal(*id, &row.cell(*id))).collect::<Vec<_>>().join(","))
}

/// `head` followed by as many tuples as fit, as many times as it takes.
pub fn multi_row(head: &str, tuples: impl Iterator<Item = String>) -> Vec<String> {
    let mut statements: Vec<String> = Vec::new();
    for tuple in tuples {
        match statements.last_mut().filter(|statement| statement.len() + tuple.len() < STATEMENT_BYTES) {
            Some(statement) => statement.extend([",", &tuple]),
            None => statements.push(format!("{head} VALUES {tuple}")),
        }
    }
    statements
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_text_cannot_break_out_of_their_quotes() {
        assert_eq!(Engine::Postgres.quote("a\"b"), r#""a""b""#);
        assert_eq!(Engine::MySql.quote("a`b"), "`a``b`");
        assert_eq!(Engine::MySql.literal(&Value::text(r"it's \")), r"'it''s \\'");
        assert_eq!(Engine::Sqlite.literal(&Value::text(r"it's \")), r"'it''s \'");
    }

    #[test]
    fn a_long_insert_is_split() {
        let statements = multi_row("INSERT INTO t", std::iter::repeat_n(format!("('{}')", "x".repeat(400_000)), 5));
        assert_eq!(statements.iter().map(|statement| statement.matches('(').count()).collect::<Vec<_>>(), [2, 2, 1]);
    }
}
