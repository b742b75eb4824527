//! The description of one item.

use super::Maker;
use crate::core::value::Value;
use crate::schema::Type;

#[derive(Debug)]
pub struct Item {
    pub name: &'static str,
    pub about: &'static str,
    /// The names that it goes by, in the notation of [`super::phrases`].
    pub(super) phrases: &'static str,
    pub(super) suits: Suits,
    /// Limits that, in a CHECK, point to this item.
    pub(super) limits: Option<(i64, i64)>,
    /// Fixed widths that point to it.
    pub(super) lengths: &'static [usize],
    /// A value that a CHECK's pattern would let through only if the column held this item.
    pub(super) telltale: Option<&'static str>,
    pub privacy: Privacy,
    /// The share of NULLs, where the column allows them.
    pub nulls: f64,
    pub role: Role,
    /// What its value tells the row's other columns, and what it wants to be told.
    pub gives: Option<Cue>,
    pub reads: &'static [Cue],
    pub make: fn(&mut Maker) -> Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Suits {
    Text,
    /// One line of text, or a JSON object of its parts.
    Structured,
    Number,
    /// Text or a number.
    Code,
    Moment,
    Flag,
}

/// Something about a row that several of its columns must agree on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cue {
    Country,
    Region,
    City,
    Gender,
    Given,
    Family,
    FullName,
    Title,
}

pub const CUES: usize = Cue::Title as usize + 1;

/// What may be kept of a source column that holds the item, from the most to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Privacy {
    /// Common values, whatever they look like.
    Category,
    /// Common values that cannot be taken for a person's name.
    Plain,
    /// Common values; the others are made up to suit the row's country.
    Place,
    /// Its distribution, but no value however common.
    Smoothed,
    /// Nothing but its length.
    Prose,
    /// Nothing.
    Personal,
}

/// How a number or a moment relates to other columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Free,
    /// When the row came to be.
    Start,
    /// After the start, and not in the future.
    Later,
    /// After the start, and perhaps in the future.
    Deadline,
    /// Copies the price of a parent that has one.
    Price,
    /// Counts from 1 within a family.
    Ordinal,
}

impl Item {
    /// Whether it is made from the row's one person, so that the email follows the name.
    pub fn is_of_the_person(&self) -> bool {
        matches!(self.gives, Some(Cue::Given | Cue::Family)) || self.reads.contains(&Cue::Family)
    }

    pub fn is_place(&self) -> bool {
        matches!(self.gives, Some(Cue::Country | Cue::Region | Cue::City))
    }

    pub fn is_code(&self) -> bool {
        self.suits == Suits::Code
    }

    /// The type that it takes where nothing gives it one, as in a document.
    pub fn usual_type(&self) -> Type {
        match self.suits {
            Suits::Text | Suits::Structured | Suits::Code => Type::TEXT,
            Suits::Number => Type::NUMBER,
            Suits::Moment => Type::TIMESTAMP,
            Suits::Flag => Type::Bool,
        }
    }

    pub(super) fn suits(&self, ty: &Type) -> bool {
        let holds_epoch = matches!(ty, Type::Int { max, .. } if *max >= i32::MAX.into());
        match self.suits {
            Suits::Text => ty.is_text(),
            Suits::Structured => ty.is_text() || *ty == Type::Json,
            Suits::Number => ty.is_number(),
            Suits::Code => ty.is_text() || ty.is_number(),
            Suits::Moment => {
                ty.is_moment() || holds_epoch || (ty.is_text() && ty.max_length().is_none_or(|max| max >= 10))
            }
            Suits::Flag => *ty == Type::Bool || ty.is_whole_number(),
        }
    }

    pub(super) const fn new(
        name: &'static str,
        about: &'static str,
        suits: Suits,
        make: fn(&mut Maker) -> Value,
    ) -> Self {
        Self {
            name,
            about,
            phrases: "",
            suits,
            limits: None,
            lengths: &[],
            telltale: None,
            privacy: Privacy::Plain,
            nulls: 0.05,
            role: Role::Free,
            gives: None,
            reads: &[],
            make,
        }
    }

    pub(super) const fn called(self, phrases: &'static str) -> Self {
        Self { phrases, ..self }
    }

    pub(super) const fn between(self, least: i64, most: i64) -> Self {
        Self { limits: Some((least, most)), ..self }
    }

    pub(super) const fn of_length(self, lengths: &'static [usize]) -> Self {
        Self { lengths, ..self }
    }

    pub(super) const fn matching(self, telltale: &'static str) -> Self {
        Self { telltale: Some(telltale), ..self }
    }

    pub(super) const fn privacy(self, privacy: Privacy) -> Self {
        Self { privacy, ..self }
    }

    pub(super) const fn personal(self) -> Self {
        self.privacy(Privacy::Personal)
    }

    pub(super) const fn category(self) -> Self {
        self.privacy(Privacy::Category)
    }

    pub(super) const fn nulls(self, nulls: f64) -> Self {
        Self { nulls, ..self }
    }

    pub(super) const fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub(super) const fn gives(self, cue: Cue) -> Self {
        Self { gives: Some(cue), ..self }
    }

    pub(super) const fn reads(self, reads: &'static [Cue]) -> Self {
        Self { reads, ..self }
    }
}
