//! The one error type, and what each kind means for the exit status and for retrying.

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a run failed. The message names the cause and the way past it, and never holds a password.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub(crate) kind: Kind,
    message: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The command itself is wrong.
    Usage,
    /// The connection or the transaction is lost, so nothing more can be tried.
    Fatal,
    /// One table cannot be filled; the others may be.
    Table,
    /// The database refused a row, and might take another one.
    Rejected,
    /// A standby cancelled the snapshot to replay its primary's changes, and a new one may last.
    Conflict,
    /// The schema changed after the snapshot began, and a new one will see the change whole.
    SchemaChanged,
    /// A bulk load failed and took the transaction with it. Row by row, the same run may succeed.
    BulkLoad,
    /// The run failed, and some of what it wrote cannot be taken back.
    Partial,
}

impl Error {
    pub(crate) fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(Kind::Usage, message)
    }

    pub(crate) fn fatal(message: impl Into<String>) -> Self {
        Self::new(Kind::Fatal, message)
    }

    pub(crate) fn table(message: impl Into<String>) -> Self {
        Self::new(Kind::Table, message)
    }

    /// Says what was being done when the error happened.
    pub(crate) fn during(self, action: impl std::fmt::Display) -> Self {
        Self { kind: self.kind, message: format!("{action}: {}", self.message) }
    }

    /// Adds the way past the error.
    pub(crate) fn advising(self, advice: impl std::fmt::Display) -> Self {
        Self { kind: self.kind, message: format!("{}. {advice}", self.message.trim_end_matches('.')) }
    }

    /// A failure of SQL that the user wrote is their mistake, unless a standby caused it.
    pub(crate) fn blamed(self, on_user: impl FnOnce(Self) -> Self) -> Self {
        if self.kind == Kind::Conflict { self } else { on_user(self) }
    }

    pub(crate) fn spares_other_tables(&self) -> bool {
        matches!(self.kind, Kind::Table | Kind::Rejected)
    }
}

/// Names for a message, with a long list cut short.
pub fn some_of(names: impl IntoIterator<Item = String>) -> String {
    const SHOWN: usize = 8;
    let names: Vec<_> = names.into_iter().collect();
    match names.len().checked_sub(SHOWN) {
        Some(more @ 2..) => format!("{} and {more} more", names[..SHOWN].join(", ")),
        _ => names.join(", "),
    }
}
