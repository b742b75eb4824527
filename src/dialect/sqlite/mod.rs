//! SQLite's SQL.

pub mod bound;
pub mod create;
pub mod load;
pub mod sample;
pub mod types;

use sqlparser::dialect::SQLiteDialect;

use super::Engine;
use crate::schema::{Function, Syntax};

pub const ENGINE: Engine = Engine::Sqlite;

pub const SYNTAX: Syntax = Syntax {
    dialect: &SQLiteDialect {},
    cast_type: types::cast_type,
    like_ignores_case: true,
    like_escape: None,
    divide: Function::Divide,
    length: Function::Length,
    skips_nulls: false,
    has_decimals: false,
};
