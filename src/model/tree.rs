//! A decision tree: questions about a row and its ancestors, which end in the odds of an outcome.

use serde::{Deserialize, Serialize};

use super::{Histogram, TermId, position};
use crate::core::random::Stream;
use crate::core::value::Value;
use crate::privacy::Public;

/// The root comes first, and each question's "yes" straight after it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tree(pub Vec<Node>);

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Node {
    Ask {
        term: TermId,
        test: Test,
        /// The percentage of rows that pass, which decides when the term cannot be read.
        passing: u8,
        otherwise: usize,
    },
    Leaf(Histogram),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    /// NULL passes too.
    Below(f64),
    Among(Vec<Public>),
    Present,
}

/// A term's values in a few numbered classes. Class 0 is NULL.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Classes {
    /// Class 1 is below the first cut.
    Cuts(Vec<f64>),
    /// Class 1 is any other value.
    Values(Vec<Public>),
}

impl Tree {
    pub fn leaf(&self, read: impl Fn(TermId) -> Value, stream: &mut Stream) -> &Histogram {
        self.walk(read, stream).1
    }

    pub fn place_of_leaf(&self, read: impl Fn(TermId) -> Value, stream: &mut Stream) -> usize {
        self.walk(read, stream).0
    }

    fn walk(&self, read: impl Fn(TermId) -> Value, stream: &mut Stream) -> (usize, &Histogram) {
        let mut place = 0;
        loop {
            match &self.0[place] {
                Node::Leaf(odds) => return (place, odds),
                Node::Ask { term, test, passing, otherwise } => {
                    let value = read(*term);
                    let passes =
                        if value.is_unset() { stream.below(100) < usize::from(*passing) } else { test.passes(&value) };
                    place = if passes { place + 1 } else { *otherwise };
                }
            }
        }
    }

    pub fn terms(&self) -> impl Iterator<Item = TermId> {
        self.0.iter().filter_map(|node| if let Node::Ask { term, .. } = node { Some(*term) } else { None })
    }
}

impl Test {
    pub fn passes(&self, value: &Value) -> bool {
        match self {
            Self::Below(cut) => position(value).is_none_or(|point| point < *cut),
            Self::Among(values) => values.iter().any(|listed| listed.is_same(value)),
            Self::Present => value.is_present(),
        }
    }
}

impl Classes {
    pub fn of(&self, value: &Value) -> u8 {
        match self {
            _ if !value.is_present() => 0,
            Self::Cuts(cuts) => position(value).map_or(0, |point| 1 + cuts.partition_point(|cut| *cut <= point) as u8),
            Self::Values(values) => {
                values.iter().position(|listed| listed.is_same(value)).map_or(1, |place| 2 + place as u8)
            }
        }
    }
}
