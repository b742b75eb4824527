//! Running sqlx's futures from synchronous code, and wording its errors.

use std::sync::LazyLock;
use std::time::Duration;

use futures_util::{Stream, StreamExt, TryStreamExt};
use regex::Regex;
use sqlx::Column;
use sqlx::error::DatabaseError;
use tokio::runtime::{Builder, Runtime};

use crate::core::error::{Error, Kind, Result};
use crate::core::value::Row;
use crate::db::LOCK_WAIT;

const CONNECT_WAIT: Duration = Duration::from_secs(10);

/// What a server's error means for the run.
pub enum Cause {
    Row,
    Table,
    Lock,
    Timeout,
    /// On a standby, a conflict with recovery.
    Rollback,
    Fatal,
}

pub struct Wire {
    runtime: Runtime,
    classify: fn(&dyn DatabaseError) -> Cause,
    pub is_standby: bool,
}

impl Wire {
    pub fn new(classify: fn(&dyn DatabaseError) -> Cause) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build();
        Ok(Self { runtime: runtime.map_err(|error| Error::fatal(error.to_string()))?, classify, is_standby: false })
    }

    pub fn run<T>(&self, work: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
        self.runtime.block_on(work).map_err(|error| self.explain(error))
    }

    pub fn records<R: sqlx::Row>(
        &self,
        rows: impl Stream<Item = sqlx::Result<R>>,
        limit: usize,
        cells: fn(R) -> sqlx::Result<Row>,
    ) -> Result<(Vec<String>, Vec<Row>)> {
        let mut names = Vec::new();
        let read = |row: R| {
            if names.is_empty() {
                names.extend(row.columns().iter().map(|column| column.name().to_owned()));
            }
            std::future::ready(cells(row))
        };
        let rows = self.run(rows.take(limit).and_then(read).try_collect())?;
        Ok((names, rows))
    }

    pub fn connect<T>(&self, work: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
        match self.runtime.block_on(async { tokio::time::timeout(CONNECT_WAIT, work).await }) {
            Ok(Err(sqlx::Error::Configuration(cause))) => Err(Error::usage(format!("the URL is not valid: {cause}"))),
            Ok(Err(sqlx::Error::Io(cause))) => {
                Err(Error::fatal(cause.to_string()).advising("Check the host, the port and any certificate"))
            }
            Ok(outcome) => outcome.map_err(|error| Error::fatal(self.explain(error).to_string())),
            Err(_) => {
                Err(Error::fatal(format!("no answer within {} s. Check the host and the port", CONNECT_WAIT.as_secs())))
            }
        }
    }

    fn explain(&self, error: sqlx::Error) -> Error {
        // A standby ends a session that is idle when the conflict comes, and its last message may be lost.
        let lost = if self.is_standby { Kind::Conflict } else { Kind::Fatal };
        let error = match error {
            sqlx::Error::Database(error) => error,
            sqlx::Error::Io(_) => return Error::new(lost, error.to_string()),
            other => return Error::fatal(other.to_string()),
        };
        let message = without_values(error.message());
        match (self.classify)(&*error) {
            Cause::Row => Error::new(Kind::Rejected, message),
            Cause::Table => Error::table(message),
            Cause::Rollback => Error::new(lost, message),
            Cause::Fatal => Error::fatal(message),
            Cause::Timeout => Error::fatal(message).advising("If reading is slow, raise --source-timeout"),
            Cause::Lock => Error::fatal(format!(
                "another session has held a lock for over {} s. Try again when its transaction has ended",
                LOCK_WAIT.as_secs()
            )),
        }
    }
}

/// Servers quote the value that they refuse, which may have come from the source.
fn without_values(message: &str) -> String {
    static QUOTED: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"(?s)(entry|value:?) '.*'( for )|: ".*"$"#).ok());
    QUOTED.as_ref().map_or(message.into(), |quoted| quoted.replace(message, "$1$2").into_owned())
}
