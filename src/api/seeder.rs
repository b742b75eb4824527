//! The library's builder.

use crate::commands::seed::{self, SeedOptions};
use crate::commands::{Summary, TargetOptions};
use crate::core::error::Error;
use crate::core::progress::Unwatched;

/// One run of `seedbed seed`. Each method is the command's option of the same name.
#[derive(Clone)]
#[must_use = "nothing is written until `run` is called"]
pub struct Seeder(SeedOptions);

impl Seeder {
    /// `target` is a database URL, or a path to an SQLite file.
    pub fn new(target: impl Into<String>) -> Self {
        let target = TargetOptions { address: target.into(), ..TargetOptions::default() };
        Self(SeedOptions { target, ..SeedOptions::default() })
    }

    /// Learns from another database, as `--from` does.
    pub fn source(mut self, source: impl Into<String>) -> Self {
        self.0.target.source = Some(source.into());
        self
    }

    /// First creates the source's tables that the target lacks.
    pub fn create(mut self) -> Self {
        self.0.target.create = true;
        self
    }

    /// As [`Self::create`], and after the load also the source's views, routines, triggers and policies.
    pub fn create_all(mut self) -> Self {
        self.0.target.create_all = true;
        self.create()
    }

    /// Adds this many rows to every table, or as many as fit.
    pub fn rows(mut self, rows: u64) -> Self {
        self.0.rows.each = Some(rows);
        self
    }

    /// Adds exactly this many rows to one table, or fails.
    pub fn table_rows(mut self, table: impl Into<String>, rows: u64) -> Self {
        self.0.rows.exact.push((table.into(), rows));
        self
    }

    /// Fills only the tables named by calls to this method, and the empty ones that they require. Takes a glob too.
    pub fn only(mut self, table: impl Into<String>) -> Self {
        self.0.read.only.push(table.into());
        self
    }

    /// Follows a profile. Unlike the command, the library reads none unless it is named here.
    pub fn profile(mut self, path: impl Into<std::path::PathBuf>) -> Self {
        self.0.read.profile = Some(path.into());
        self
    }

    /// Lets the profile run the commands that it names.
    pub fn allow_commands(mut self) -> Self {
        self.0.read.allows_commands = true;
        self
    }

    /// Makes the run repeatable on the same day.
    pub fn seed(mut self, seed: u64) -> Self {
        self.0.rows.seed = Some(seed);
        self
    }

    /// Writes the rows in one transaction. It blocks, and may be called from an async test.
    pub fn run(&self) -> Result<Summary, Error> {
        seed::run(&self.0, &Unwatched).map(Summary)
    }
}

/// Leaves out the URLs, which may hold passwords.
impl std::fmt::Debug for Seeder {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("Seeder").finish_non_exhaustive()
    }
}
