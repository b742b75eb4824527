//! SQL that every engine shares, built by pure functions.

use sea_query::{
    Alias, Expr, ExprTrait, IntoTableRef, MysqlQueryBuilder, Order, PostgresQueryBuilder, Query, SelectStatement,
    SqliteQueryBuilder, TableRef,
};

use crate::core::value::{Record, Row, Value};
use crate::dialect::Engine;
use crate::schema::{Column, ColumnId, ForeignKey, Schema, Table, TableName};

/// Well below the smallest default limit on a statement, which is MySQL's 4 MB.
pub const STATEMENT_BYTES: usize = 1 << 20;

impl Engine {
    pub fn select_all(self, view: &str) -> String {
        format!("SELECT * FROM {}", view.split('.').map(|part| self.quote(part)).collect::<Vec<_>>().join("."))
    }

    /// Gives a column one value in every row.
    pub fn overwrite(self, table: &Table, column: ColumnId, value: &Value) -> String {
        format!(
            "UPDATE {} SET {} = {}",
            self.quote_table(&table.name),
            self.quote_columns(table, &[column]),
            self.literal(value)
        )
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

    fn render(self, select: &SelectStatement) -> String {
        match self {
            Self::Postgres => select.to_string(PostgresQueryBuilder),
            Self::MySql => select.to_string(MysqlQueryBuilder),
            Self::Sqlite => select.to_string(SqliteQueryBuilder),
        }
    }

    /// `terms` of the table's own rows, in the order of `sorted_by`.
    pub fn select(self, table: &Table, terms: &str, sorted_by: &[ColumnId], limit: Option<u64>) -> String {
        let mut select = self.own_rows(table);
        select.expr(Expr::cust(terms.to_owned()));
        for id in sorted_by {
            select.order_by((Alias::new(&table.name.name), Alias::new(&table.columns[*id].name)), Order::Asc);
        }
        if let Some(limit) = limit {
            select.limit(limit);
        }
        self.render(&select)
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
        let mut select = self.own_rows(table);
        select.expr(Expr::cust(terms.to_owned())).limit(limit);
        // The first column is also named alone, which every planner takes to an index.
        for width in if columns.len() == 1 { vec![1] } else { vec![1, columns.len()] } {
            let tuple =
                |key: &&Row| key[..width].iter().map(|value| self.literal(value)).collect::<Vec<_>>().join(", ");
            let tuples = keys
                .iter()
                .map(tuple)
                .map(|tuple| if width > 1 { format!("({tuple})") } else { tuple })
                .collect::<Vec<_>>()
                .join(", ");
            select.and_where(Expr::cust(format!("({}) IN ({tuples})", self.quote_columns(table, &columns[..width]))));
        }
        self.render(&select)
    }

    /// The number of different keys whose parent is missing. Each is looked up once, however many rows have it.
    pub fn orphans(self, schema: &Schema, table: &Table, key: &ForeignKey) -> String {
        let mut keys = self.own_rows(table);
        keys.distinct().expr(Expr::cust(self.quote_columns(table, &key.columns)));
        self.without_parents(schema, table, key, keys)
    }

    pub fn orphaned_rows(self, schema: &Schema, table: &Table, key: &ForeignKey) -> String {
        let mut keys = self.own_rows(table);
        keys.expr(Expr::cust(self.quote_columns(table, &key.columns)));
        keys.and_where_option(key.tag.as_ref().map(|(tag, label)| {
            Expr::cust(format!("{} = {}", self.quote_columns(table, &[*tag]), self.string(label)))
        }));
        self.without_parents(schema, table, key, keys)
    }

    fn without_parents(self, schema: &Schema, table: &Table, key: &ForeignKey, keys: SelectStatement) -> String {
        let parent = &schema.tables[key.parent];
        let cell = |alias: &str, table: &Table, id: ColumnId| {
            Expr::col((Alias::new(alias), Alias::new(&table.columns[id].name)))
        };
        let (mut children, mut parents) = (Query::select(), Query::select());
        parents.expr(Expr::cust("1")).from_as(reference(parent), Alias::new("parent"));
        for (own, theirs) in key.columns.iter().zip(&key.parent_columns) {
            children.and_where(cell("child", table, *own).is_not_null());
            parents.and_where(cell("parent", parent, *theirs).eq(cell("child", table, *own)));
        }
        children.expr(Expr::cust("count(*)")).from_subquery(keys, Alias::new("child"));
        self.render(children.and_where(Expr::exists(parents).not()))
    }

    fn own_rows(self, table: &Table) -> SelectStatement {
        let mut select = Query::select();
        select.from(reference(table));
        select.and_where_option(table.storage.filter.clone().map(Expr::cust));
        if table.storage.has_heirs {
            select
                .and_where(Expr::cust(format!("tableoid = {}::regclass", self.string(&self.quote_table(&table.name)))));
        }
        select
    }
}

fn reference(table: &Table) -> TableRef {
    let name = Alias::new(&table.name.name);
    match &table.name.schema {
        Some(schema) => (Alias::new(schema), name).into_table_ref(),
        None => name.into_table_ref(),
    }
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
