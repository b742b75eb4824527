//! Who is watching a run: they see its progress, and may be asked a question or interrupt it.

use super::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Counted in tables.
    Learning,
    /// Counted in tables.
    Comparing,
    /// Counted in rows.
    Writing,
}

pub trait Watcher: Sync {
    fn begin(&self, _stage: Stage, _total: u64) {}
    fn advance(&self, _table: &str, _done: u64) {}
    /// Something that the user must know before anything is written.
    fn caution(&self, _message: &str) {}

    fn can_ask(&self) -> bool {
        false
    }

    fn agrees(&self, _question: &str) -> bool {
        false
    }

    fn has_interrupted(&self) -> bool {
        false
    }

    fn check_interruption(&self) -> Result<()> {
        if self.has_interrupted() { Err(Error::fatal("interrupted")) } else { Ok(()) }
    }
}

pub struct Unwatched;

impl Watcher for Unwatched {}
