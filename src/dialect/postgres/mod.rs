//! PostgreSQL's SQL and COPY formats.

pub mod binary;
pub mod create;
pub mod geometry;
pub mod load;
pub mod sample;
pub mod text;
pub mod types;

use sqlparser::dialect::PostgreSqlDialect;

use super::Engine;
use crate::schema::{Function, Syntax};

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
