//! What `--create-all` adds to the tables: views, routines, triggers, rules and policies.

use serde::{Deserialize, Serialize};

/// A database's schema objects other than its tables. Their text may hold a secret.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Objects {
    pub list: Vec<Object>,
    /// What the database has, or may have, beyond the list.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Object {
    /// In lower case, as in `materialized view`.
    pub kind: String,
    pub name: String,
    pub schema: Option<String>,
    pub step: Step,
    /// A schema, a type or the like, which is here only because another object needs it.
    pub is_prerequisite: bool,
    /// A query whose first cell is not NULL in a database that has the object.
    pub probe: String,
    pub statements: Vec<String>,
}

/// The objects of one step are all created before any of the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Define,
    /// Filling a materialized view, which no trigger or policy should have a part in.
    Refresh,
    Enforce,
}

impl Object {
    pub fn new(kind: &str, name: &str, probe: String, statements: Vec<String>) -> Self {
        Self {
            kind: kind.into(),
            name: name.into(),
            schema: None,
            step: Step::Define,
            is_prerequisite: false,
            probe,
            statements,
        }
    }
}

impl Objects {
    pub fn omit(&mut self, kind: &str, name: &str, reason: impl std::fmt::Display) {
        self.warnings.push(left_out(kind, name, reason));
    }

    /// As (kind, name), once for each object that is wanted for its own sake.
    pub fn names(&self) -> impl Iterator<Item = (String, String)> {
        self.list
            .iter()
            .filter(|own| own.step != Step::Refresh && !own.is_prerequisite)
            .map(|own| (own.kind.clone(), own.name.clone()))
    }
}

pub fn left_out(kind: &str, name: &str, reason: impl std::fmt::Display) -> String {
    format!("--create-all leaves out the {kind} {name}: {reason}")
}
