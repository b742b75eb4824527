//! When a table's rows came to be, and how long after their parents.

use serde::{Deserialize, Serialize};

use super::{Content, TermId, Tree};
use crate::schema::Expr;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TimelineModel {
    /// It holds each row's creation time.
    pub column: String,
    /// Keys, and the order on disk, rise with it.
    pub is_ordered: bool,
    /// One for each link whose parent is always the older.
    pub links: Vec<DelayModel>,
}

/// How long after its parent a row comes to be.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DelayModel {
    pub link: String,
    /// A formula for the parent's creation time.
    pub since: Expr,
    pub first: Delay,
    /// For the children after the first, if they differ from it.
    pub later: Option<LaterDelay>,
    /// The delays of the newest rows alone.
    pub recent: Content,
    /// Of a polymorphic key: this parent explains a row's time better than that of the first link does.
    pub leads: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LaterDelay {
    pub delay: Delay,
    /// It counts from the child before, and not from the parent.
    pub is_after_sibling: bool,
}

/// In seconds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Delay {
    pub gaps: Content,
    /// It reads the parent, and in a history the row's own state.
    pub tree: Option<Tree>,
}

impl TimelineModel {
    pub fn terms(&self) -> Vec<TermId> {
        let of_link = |link: &DelayModel| {
            let delays = [&link.first].into_iter().chain(link.later.iter().map(|later| &later.delay));
            delays.flat_map(|delay| &delay.tree).flat_map(Tree::terms).chain(link.since.columns()).collect::<Vec<_>>()
        };
        self.links.iter().flat_map(of_link).collect()
    }
}
