//! The SQL of MySQL and MariaDB.

pub mod bound;
pub mod create;
pub mod load;
pub mod portable;
pub mod precedence;
pub mod sample;
pub mod types;

use self::precedence::PrintedByServer;
use super::Engine;
use crate::schema::{Function, Syntax};

pub const ENGINE: Engine = Engine::MySql;

pub const SYNTAX: Syntax = Syntax {
    dialect: &PrintedByServer,
    cast_type: types::cast_type,
    like_ignores_case: false,
    like_escape: Some('\\'),
    divide: Function::DivideExactly,
    length: Function::ByteLength,
    skips_nulls: false,
    has_decimals: true,
};
