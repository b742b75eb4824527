//! What may pass from a source into a model or a report. docs/privacy.md says the same for users.

mod filter;
mod parties;
mod policy;
mod signs;
mod smoothing;
mod treatment;

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

pub use self::filter::PrivacyFilter;
pub use self::parties::{Cell, Parties, Party, PartyKind};
pub use self::policy::{ColumnPolicy, Subject, describes_people};
pub use self::smoothing::{Point, sorted};
pub use self::treatment::{Measure, Treatment, is_structural_key, personal_measure};
use crate::core::value::Value;

/// A value that may be stored word for word. Only this module makes one out of a source's value.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Public<T = Value>(T);

impl Public {
    pub const NULL: Self = Self(Value::Null);
    pub const ZERO: Self = Self(Value::Int(0));

    pub fn array(items: Vec<Self>) -> Self {
        Self(Value::Array(items.into_iter().map(|item| item.0).collect()))
    }
}

impl<T: Clone> Public<T> {
    pub fn get(&self) -> T {
        self.0.clone()
    }
}

impl<T: fmt::Display> fmt::Display for Public<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl<T> Deref for Public<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
