//! Running a factory's statements on seedbed's own connection.

use super::{Outcome, StatementRunner};
use crate::core::error::Result;
use crate::core::value::{Row, Value};
use crate::db::Reader;
use crate::dialect::bound::Statement;

pub struct OwnConnection<'a> {
    pub session: &'a mut dyn Reader,
    /// Each with its columns' names.
    pub kept: Vec<(Vec<String>, Row)>,
}

impl StatementRunner for OwnConnection<'_> {
    fn run(&mut self, statements: &[Statement]) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        for statement in statements {
            let (names, rows) = match self.session.records(&statement.sql, usize::MAX) {
                Err(error) if error.spares_other_tables() => {
                    return Ok(Outcome { error: Some(error.to_string()), ..outcome });
                }
                other => other?,
            };
            let keep = |mut row: Row| {
                let cells = row.pop().as_ref().map(Value::to_string).unwrap_or_default();
                self.kept.push((names.clone(), row));
                cells
            };
            outcome.rows.push(rows.into_iter().map(keep).collect());
        }
        Ok(outcome)
    }
}
