//! PostgreSQL's SQL and COPY formats.

pub mod binary;
pub mod bound;
pub mod create;
pub mod geometry;
pub mod load;
pub mod sample;
pub mod text;
pub mod types;

use sqlparser::dialect::PostgreSqlDialect;

use super::Engine;
use crate::schema::{Function, Syntax, Table};

pub const ENGINE: Engine = Engine::Postgres;

pub const SYNTAX: Syntax = Syntax {
    dialect: &PostgreSqlDialect {},
    cast_type: types::named,
    like_ignores_case: false,
    like_escape: Some('\\'),
    divide: Function::Divide,
    length: Function::Length,
    skips_nulls: true,
    has_decimals: true,
};

/// The name of the function that one of a table's definitions creates.
pub fn created_function(statement: &str) -> Option<&str> {
    Some(statement.split_once("CREATE OR REPLACE FUNCTION ")?.1.split_once('(')?.0)
}

/// Gives a setting the value of an expression until the transaction ends, unless it has one.
pub fn set_unless_set(name: &str, value: &str) -> String {
    let name = ENGINE.string(name);
    format!("SELECT set_config({name}, {value}, true) WHERE coalesce(current_setting({name}, true), '') = ''")
}

/// A query for the role's own materialized views that read `tables` and have no rows, each after those that it reads.
pub fn empty_materialized_views(tables: &[&Table]) -> String {
    let names: Vec<_> = tables.iter().map(|table| ENGINE.string(&ENGINE.quote_table(&table.name))).collect();
    format!(
        "WITH RECURSIVE reader (oid, depth) AS (
            SELECT unnest(ARRAY[{}]::regclass[])::oid, 0
            UNION SELECT ev_class, depth + 1 FROM reader
            JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass AND refobjid = reader.oid
            JOIN pg_rewrite w ON w.oid = objid AND ev_type = '1' AND ev_class <> reader.oid WHERE depth < 50)
        SELECT c.oid::regclass::text FROM pg_class c JOIN reader ON reader.oid = c.oid
        WHERE CASE WHEN relkind = 'm' AND pg_has_role(relowner, 'USAGE') THEN pg_relation_size(c.oid) = 0 END
        GROUP BY c.oid ORDER BY max(depth), c.oid",
        names.join(", ")
    )
}
