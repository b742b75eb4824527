//! Column types, reduced to what decides which values fit.

use serde::{Deserialize, Serialize};

use super::Expr;
use crate::core::value::calendar::SECOND;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    Bool,
    Int {
        min: i64,
        max: i64,
    },
    /// `digits` is (precision, scale), where the type fixes them. A negative scale rounds to tens, hundreds and so on.
    Decimal {
        digits: Option<(u32, i32)>,
        unsigned: bool,
    },
    Float,
    Text(TextType),
    Bytes {
        max: Option<usize>,
        fixed: bool,
    },
    Date,
    Time,
    /// A time of day, or a length of time of up to 838 hours either way.
    LongTime,

    /// The limits are microseconds since 1970.
    Timestamp {
        min: i64,
        max: i64,
    },
    Interval,
    Uuid,
    Json,
    Enum(Vec<String>),
    /// Any subset of the labels, separated by commas.
    Set(Vec<String>),
    Array(Box<Type>),
    Range(Box<Type>),
    Multirange(Box<Type>),
    /// Named fields.
    Composite(Vec<(String, Type)>),
    /// An element or a field whose type has CHECKs, in which it is column 0. A whole column's are its table's.
    Domain {
        base: Box<Type>,
        checks: Vec<Expr>,
    },
    /// A type whose values are written in a notation of their own and never computed with.
    Written(Notation),
    Unknown,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TextType {
    /// In characters.
    pub max: Option<usize>,
    /// Trailing spaces mean nothing.
    pub padded: bool,
    /// The collation ignores case.
    pub folded: bool,
    /// The character set cannot hold all of Unicode.
    pub narrow: bool,
    /// The character set ends at U+FFFF, and so has no emoji.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_basic_plane: bool,
    /// Trailing spaces are stored, but not compared.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ignores_trailing_spaces: bool,
    /// Text that spells a number is stored as that number.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_numeric_affinity: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notation {
    Bits {
        length: usize,
    },
    Inet,
    Cidr,
    MacAddress {
        bytes: usize,
    },
    Xml,
    TextSearch,
    TextQuery,
    JsonPath,
    KeyValues,
    LabelPath,
    LogPosition,
    /// An EAN-13 whose digits before the check digit start and end so.
    ArticleNumber {
        start: String,
        end: String,
    },
    /// One of PostgreSQL's own plane figures, by type name.
    Figure(String),
    /// A spatial value in well-known text, such as `POINT` or `MULTIPOLYGONZ`.
    Geometry {
        shape: String,
        srid: u32,
    },
    Vector {
        dimensions: usize,
        sparse: bool,
    },
}

impl Type {
    pub const TEXT: Self = Self::Text(TextType {
        max: None,
        padded: false,
        folded: false,
        narrow: false,
        is_basic_plane: false,
        ignores_trailing_spaces: false,
        has_numeric_affinity: false,
    });
    pub const NUMBER: Self = Self::Decimal { digits: None, unsigned: false };
    pub const BIGINT: Self = Self::Int { min: i64::MIN, max: i64::MAX };
    pub const BLOB: Self = Self::Bytes { max: None, fixed: false };
    /// The years 1000 to 9999, which every engine holds.
    pub const TIMESTAMP: Self = Self::Timestamp { min: -30_610_224_000 * SECOND, max: 253_402_128_000 * SECOND };

    pub fn int(bits: u32, unsigned: bool) -> Self {
        let half = i64::MAX >> (64 - bits);
        if unsigned {
            Self::Int { min: 0, max: half.saturating_mul(2).saturating_add(1) }
        } else {
            Self::Int { min: -half - 1, max: half }
        }
    }

    pub fn varchar(max: Option<usize>) -> Self {
        Self::Text(TextType { max, ..TextType::default() })
    }

    /// Without its domain's CHECKs.
    pub fn base(&self) -> &Self {
        if let Self::Domain { base, .. } = self { base } else { self }
    }

    /// Whether a value of it can be made up.
    pub fn is_known(&self) -> bool {
        match self.base() {
            Self::Array(inner) | Self::Range(inner) | Self::Multirange(inner) => inner.is_known(),
            other => *other != Self::Unknown,
        }
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text(_))
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int { .. } | Self::Decimal { .. } | Self::Float)
    }

    pub fn is_whole_number(&self) -> bool {
        matches!(self, Self::Int { .. } | Self::Decimal { digits: Some((_, 0)), .. })
    }

    pub fn is_moment(&self) -> bool {
        matches!(self, Self::Date | Self::Timestamp { .. })
    }

    pub fn is_folded(&self) -> bool {
        matches!(self, Self::Text(text) if text.folded)
    }

    /// The most characters or bytes that a value may have.
    pub fn max_length(&self) -> Option<usize> {
        match self {
            Self::Text(TextType { max, .. }) | Self::Bytes { max, .. } => *max,
            _ => None,
        }
    }

    /// The numbers between the brackets of a declared type such as `numeric(8, 2)`.
    pub fn modifiers(declared: &str) -> Vec<i32> {
        let inner = declared.split_once('(').and_then(|(_, rest)| rest.split_once(')'));
        inner.into_iter().flat_map(|(inner, _)| inner.split(',')).filter_map(|part| part.trim().parse().ok()).collect()
    }

    pub fn decimal(modifiers: &[i32], unsigned: bool) -> Self {
        let digits =
            modifiers.first().map(|precision| (precision.unsigned_abs(), modifiers.get(1).copied().unwrap_or(0)));
        Self::Decimal { digits, unsigned }
    }
}
