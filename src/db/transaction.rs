//! Savepoints and the end of a transaction, which every engine spells alike.

use super::Reader;
use crate::core::error::Result;

pub trait Transaction: Reader {
    fn commit(&mut self) -> Result<()> {
        self.execute("COMMIT")
    }

    fn roll_back(&mut self) -> Result<()> {
        self.execute("ROLLBACK")
    }

    fn savepoint(&mut self, name: &str) -> Result<()> {
        self.execute(&format!("SAVEPOINT {name}"))
    }

    fn release(&mut self, savepoint: &str) -> Result<()> {
        self.execute(&format!("RELEASE SAVEPOINT {savepoint}"))
    }

    /// Also releases the savepoint.
    fn roll_back_to(&mut self, savepoint: &str) -> Result<()> {
        self.execute(&format!("ROLLBACK TO SAVEPOINT {savepoint}; RELEASE SAVEPOINT {savepoint}"))
    }

    /// After an error the transaction goes on, without any of the statements.
    fn all_or_none(&mut self, statements: &[String]) -> Result<()> {
        self.savepoint("statements")?;
        match statements.iter().try_for_each(|statement| self.execute(statement)) {
            Err(error) if error.spares_other_tables() => self.roll_back_to("statements").and(Err(error)),
            outcome => outcome.and_then(|()| self.release("statements")),
        }
    }

    /// Runs `work` under a savepoint. None, with the work undone, if the database refuses it.
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.savepoint("attempt")?;
        match work(self) {
            Ok(outcome) => self.release("attempt").map(|()| Some(outcome)),
            Err(error) => self.roll_back_to("attempt").map(|()| None).map_err(|_| error),
        }
    }
}

impl<T: Reader + ?Sized> Transaction for T {}
