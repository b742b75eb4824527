//! A connection that belongs to seedbed's caller, whose transaction must go on whatever happens here.

mod driver;
mod own;

use serde::Deserialize;

pub use self::driver::Connection;
pub use self::own::OwnConnection;
use crate::core::error::{Error, Kind, Result};
use crate::core::value::Row;
use crate::dialect::bound::{Placeholders, Statement, StatementBuilder};
use crate::dialect::{Engine, sqlite};
use crate::schema::{ColumnId, Table};

const SAVEPOINT: &str = "SAVEPOINT seedbed";
const RELEASE: &str = "RELEASE SAVEPOINT seedbed";

/// Runs statements in order, up to the first that fails. It keeps each row that they give, in the driver's own types.
pub trait StatementRunner {
    /// An error means that the caller has gone.
    fn run(&mut self, statements: &[Statement]) -> Result<Outcome>;
}

#[derive(Debug, Default, Deserialize)]
pub struct Outcome {
    /// For each statement that succeeded, what each of its rows holds in [`crate::dialect::bound::CELLS`].
    pub rows: Vec<Vec<String>>,
    /// Why the next one failed.
    pub error: Option<String>,
}

/// A row's place among all that the runner has kept in one call.
pub type RowHandle = usize;

pub struct Fetched {
    pub handle: RowHandle,
    cells: String,
}

/// As [`Outcome`].
pub struct Answers {
    pub rows: Vec<Vec<Fetched>>,
    pub refusal: Option<Error>,
}

/// An INSERT, before it is a statement.
pub struct NewRow<'a> {
    pub table: &'a Table,
    pub columns: Vec<ColumnId>,
    pub row: &'a Row,
}

pub struct CallerSession<'a> {
    runner: &'a mut dyn StatementRunner,
    pub engine: Engine,
    placeholders: Placeholders,
    /// They go with the first statements of each attempt.
    opening: Vec<Statement>,
    savepoint: Savepoint,
    rows_seen: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Savepoint {
    Due,
    Set,
    /// The connection is in no transaction, and commits each statement.
    Unavailable,
}

impl<'a> CallerSession<'a> {
    /// `written` is a table that the call is to add rows to, if any.
    pub fn new(
        runner: &'a mut dyn StatementRunner,
        engine: Engine,
        placeholders: Placeholders,
        written: Option<&Table>,
    ) -> Self {
        let opening = match (engine, written) {
            // Python's sqlite3 begins its transaction at the first INSERT. A savepoint before that would commit.
            (Engine::Sqlite, Some(table)) => {
                let insert = StatementBuilder::new(engine, placeholders).sql(&sqlite::bound::empty_insert(table));
                vec![insert.build(), Statement::plain(SAVEPOINT)]
            }
            // Outside a transaction MySQL takes a savepoint and forgets it, which only its release shows.
            (Engine::MySql, _) => [SAVEPOINT, RELEASE, SAVEPOINT].map(Statement::plain).into(),
            _ => vec![Statement::plain(SAVEPOINT)],
        };
        Self { runner, engine, placeholders, opening, savepoint: Savepoint::Due, rows_seen: 0 }
    }

    pub fn builder(&self) -> StatementBuilder {
        StatementBuilder::new(self.engine, self.placeholders)
    }

    pub fn query(&mut self, statement: Statement) -> Result<Vec<Fetched>> {
        let Answers { mut rows, refusal } = self.run(vec![statement])?;
        refusal.map_or_else(|| Ok(rows.pop().unwrap_or_default()), Err)
    }

    pub fn run(&mut self, statements: Vec<Statement>) -> Result<Answers> {
        self.send(statements, false)
    }

    /// If they all succeed, the attempt's work stays in the caller's transaction.
    pub fn finish(&mut self, statements: Vec<Statement>) -> Result<Answers> {
        if statements.is_empty() && self.savepoint != Savepoint::Set {
            return Ok(Answers { rows: Vec::new(), refusal: None });
        }
        self.send(statements, true)
    }

    fn send(&mut self, mut statements: Vec<Statement>, is_last: bool) -> Result<Answers> {
        let (own, opening) = (statements.len(), if self.savepoint == Savepoint::Due { self.opening.len() } else { 0 });
        statements.splice(0..0, self.opening[..opening].iter().cloned());
        statements.extend((is_last && self.savepoint != Savepoint::Unavailable).then(|| Statement::plain(RELEASE)));
        let Outcome { rows, error } = self.runner.run(&statements)?;
        if rows.len() < opening {
            if self.engine == Engine::Sqlite {
                return Err(Error::fatal(error.unwrap_or_default()));
            }
            self.savepoint = Savepoint::Unavailable;
            return self.send(statements.drain(opening..opening + own).collect(), is_last);
        }
        if self.savepoint != Savepoint::Unavailable {
            self.savepoint = if is_last && error.is_none() { Savepoint::Due } else { Savepoint::Set };
        }
        let mut fetched = |cells| {
            self.rows_seen += 1;
            Fetched { handle: self.rows_seen - 1, cells }
        };
        let rows = rows.into_iter().skip(opening).take(own).map(|rows| rows.into_iter().map(&mut fetched).collect());
        Ok(Answers { rows: rows.collect(), refusal: error.map(|error| Error::new(Kind::Rejected, error)) })
    }

    /// Inserts rows that refer to one another. Returns the refusal, if there is one.
    pub fn insert_cycle(&mut self, rows: &[NewRow]) -> Result<Option<Error>> {
        let insert = |builder: StatementBuilder, new: &NewRow| builder.insert(new.table, &new.columns, new.row);
        let each: Vec<_> = rows.iter().map(|new| insert(self.builder(), new).build()).collect();
        let (suspend, restore) = match self.engine {
            // Foreign keys are checked at the end of a statement.
            Engine::Postgres => {
                let part = |builder: StatementBuilder, (place, new): (usize, &NewRow)| {
                    insert(builder.sql(&format!("{} t{place} AS (", if place == 0 { "WITH" } else { "," })), new)
                        .sql(")")
                };
                let whole = rows.iter().enumerate().fold(self.builder(), part).sql(" SELECT 1 WHERE false");
                return Ok(self.run(vec![whole.build()])?.refusal);
            }
            Engine::MySql => (
                "SET @seedbed_checks = @@foreign_key_checks, foreign_key_checks = 0",
                "SET foreign_key_checks = @seedbed_checks",
            ),
            Engine::Sqlite => {
                let query = "SELECT '' AS _seedbed FROM pragma_defer_foreign_keys WHERE defer_foreign_keys";
                if !self.query(Statement::plain(query))?.is_empty() {
                    return Ok(self.run(each)?.refusal);
                }
                ("PRAGMA defer_foreign_keys = ON", "PRAGMA defer_foreign_keys = OFF")
            }
        };
        let refusal = self.run([vec![Statement::plain(suspend)], each].concat())?.refusal;
        self.query(Statement::plain(restore)).map(|_| refusal)
    }

    /// Takes back the attempt's work. Outside a transaction, that is done with `deletions`.
    pub fn undo(&mut self, deletions: impl FnOnce(&Self) -> Vec<Statement>) -> Result<()> {
        let statements = match self.savepoint {
            Savepoint::Due => Vec::new(),
            Savepoint::Set => vec![Statement::plain("ROLLBACK TO SAVEPOINT seedbed")],
            Savepoint::Unavailable => deletions(self),
        };
        self.finish(statements)?.refusal.map_or(Ok(()), Err)
    }
}

impl Fetched {
    /// Puts its cells into `row`. `read` are the columns that were asked for.
    pub fn decode_into(&self, engine: Engine, table: &Table, read: &[ColumnId], row: &mut Row) -> Result<()> {
        let texts: Vec<Option<String>> = serde_json::from_str(&self.cells)
            .map_err(|_| Error::fatal(format!("the connection gave a row of {} that cannot be read", table.name)))?;
        read.iter().zip(texts).for_each(|(id, text)| row[*id] = engine.decode_cell(&table.columns[*id], text));
        Ok(())
    }
}
