//! What one column holds, or one place inside an array or a document.

use serde::{Deserialize, Serialize};

use super::{Histogram, Scale, position};
use crate::core::value::Value;
use crate::items::Hashing;
use crate::privacy::Public;
use crate::schema::Type;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Content {
    /// Those that have no order come first.
    pub levels: Vec<Level>,
    pub odds: Histogram,
    /// For numbers and times.
    pub scale: Option<Scale>,
    pub rhythm: Option<Rhythm>,
    /// How [`Level::Other`] is made.
    pub rest: Shape,
    /// How many different values the rest has, if they repeat a lot.
    pub variety: Option<u64>,
    /// For a column of password hashes.
    pub hashing: Option<Hashing>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Null,
    /// Any value that no other level covers.
    Other,
    /// A source value, word for word.
    Kept(Public),
    /// A made-up value in the place of a common one that may not be kept.
    StandIn(Public),
    /// Points between two means of neighbouring values.
    Between(f64, f64),
}

/// How likely each hour of the day and each weekday is, relative to the likeliest. Empty where all are alike.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rhythm {
    pub hours: Vec<f64>,
    pub weekdays: Vec<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    MadeUp {
        /// The item that the values look like, whatever their column is called.
        item: Option<String>,
        lengths: Option<Histogram>,
    },
    Codes {
        masks: Vec<Mask>,
        odds: Histogram,
    },
    Array {
        lengths: Histogram,
        element: Box<Content>,
        has_repeats: bool,
    },
    Document(Document),
}

/// A code's format, such as `INV-` and `9999`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mask {
    pub prefix: Public<String>,
    pub pattern: String,
}

/// The kinds of JSON value found in one place.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Document {
    pub parts: Vec<Part>,
    pub odds: Histogram,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Null,
    Leaf {
        ty: Type,
        item: Option<String>,
        content: Box<Content>,
    },
    List {
        lengths: Histogram,
        element: Document,
    },
    Object {
        members: Vec<Member>,
        /// How many keys are made up, and what they hold.
        others: Option<(Histogram, Document)>,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Member {
    pub key: Public<String>,
    pub share: f64,
    pub value: Document,
}

impl Level {
    pub fn value(&self) -> Option<&Value> {
        match self {
            Self::Null => Some(&Value::Null),
            Self::Kept(value) | Self::StandIn(value) => Some(value),
            Self::Other | Self::Between(..) => None,
        }
    }

    pub fn public(&self) -> Option<Public> {
        match self {
            Self::Kept(value) | Self::StandIn(value) => Some(value.clone()),
            other => other.value().map(|_| Public::NULL),
        }
    }

    /// Its lowest and highest point.
    pub fn span(&self) -> Option<(f64, f64)> {
        match self {
            Self::Kept(value) => position(value).map(|point| (point, point)),
            Self::Between(low, high) => Some((*low, *high)),
            _ => None,
        }
    }
}

impl Content {
    /// A source's value, if the privacy filter has let it into this column.
    pub fn kept(&self, value: &Value) -> Option<Public> {
        self.levels.iter().find(|level| !matches!(level, Level::StandIn(_)) && level.value() == Some(value))?.public()
    }

    /// Whether the column is mostly a few listed texts, and this is one of them.
    pub fn has_label(&self, value: &Value) -> bool {
        value.as_str().is_some()
            && self.levels.iter().any(|level| level.value() == Some(value))
            && self.share(|level| *level == Level::Other) <= 0.5
    }

    pub fn share(&self, test: impl Fn(&Level) -> bool) -> f64 {
        self.odds.share(|level| test(&self.levels[level as usize]))
    }

    /// The point at a quantile, if the level there has points.
    pub fn point_at(&self, quantile: f64) -> Option<f64> {
        let (level, within) = self.odds.locate(quantile)?;
        self.levels[level as usize].span().map(|(low, high)| low + within * (high - low))
    }

    /// The share of the cells above `low` and up to `high`.
    pub fn share_between(&self, (low, high): (f64, f64)) -> f64 {
        let part = |(from, to): (f64, f64)| match to - from {
            0.0 => f64::from(low < from && from <= high),
            width => (to.min(high) - from.max(low)).max(0.0) / width,
        };
        let cells =
            |(level, count): (u32, u32)| self.levels[level as usize].span().map_or(0.0, part) * f64::from(count);
        self.odds.counts().map(cells).sum::<f64>() / f64::from(self.odds.total().max(1))
    }

    /// The lowest and the highest point of any level.
    pub fn span(&self) -> Option<(f64, f64)> {
        self.scale?;
        // The levels are sorted by their middles, and ranges do not overlap, so each end is that of a kept value or a range.
        let is_range = |level: &&Level| matches!(level, Level::Between(..));
        let ends = [self.levels.iter().find_map(Level::span), self.levels.iter().rev().find_map(Level::span)];
        let ranges = [self.levels.iter().find(is_range), self.levels.iter().rfind(is_range)].map(|range| range?.span());
        ends.into_iter().chain(ranges).flatten().reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))
    }
}

impl Rhythm {
    /// The hour and the weekday of a moment, in seconds since 1970.
    pub fn phase(moment: f64) -> (usize, usize) {
        let hours = (moment / 3600.0).floor() as i64;
        (hours.rem_euclid(24) as usize, (hours.div_euclid(24) + 3).rem_euclid(7) as usize)
    }

    pub fn likelihood(&self, moment: f64) -> f64 {
        let (hour, weekday) = Self::phase(moment);
        self.hours.get(hour).unwrap_or(&1.0) * self.weekdays.get(weekday).unwrap_or(&1.0)
    }
}
