//! What a slice does with a real column. Only what is known to be harmless passes as it is.

use std::collections::HashSet;

use super::policy::{ColumnPolicy, may_keep_key};
use crate::core::value::Value;
use crate::items::{self, Privacy};
use crate::schema::Type;
use crate::schema::names::{among, words};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Keep,
    /// A birth date, a coordinate or a salary moves a little.
    Shift,
    /// Unless a group shares the value.
    Replace,
}

impl ColumnPolicy<'_> {
    /// `is_key` says that the column alone is its table's primary key.
    pub fn treatment(&self, is_key: bool) -> Treatment {
        let (marks, mut ty) = (self.subject.marks, self.subject.ty.base());
        while let Type::Array(element) = ty {
            ty = element.base();
        }
        let privacy = self.subject.item.map_or(Privacy::Plain, |item| item.privacy);
        let is_of_birth = words(self.subject.name).iter().any(|word| among(word, "birth born dob birthday birthdate"));
        let is_named_secret = self.subject.item.is_some_and(|item| item.name != "uuid" && privacy == Privacy::Personal);
        let is_uuid = *ty == Type::Uuid
            || self.resembles.is_some_and(|item| item.name == "uuid")
            || ty.max_length() == Some(16) && !ty.is_text();
        let is_measure = ty.is_number() || ty.is_moment();
        match ty {
            _ if marks.is_public => Treatment::Keep,
            _ if marks.is_personal => Treatment::Replace,
            _ if is_key && !is_named_secret && (ty.is_whole_number() || is_uuid) => Treatment::Keep,
            _ if privacy == Privacy::Smoothed || (is_of_birth && is_measure) => Treatment::Shift,
            _ if is_measure => {
                if self.may_measure() {
                    Treatment::Keep
                } else {
                    Treatment::Replace
                }
            }
            Type::Bool | Type::Enum(_) | Type::Set(_) | Type::Time | Type::LongTime | Type::Interval => Treatment::Keep,
            Type::Range(_) | Type::Multirange(_) | Type::Written(crate::schema::Notation::Bits { .. }) => {
                Treatment::Keep
            }
            _ => Treatment::Replace,
        }
    }
}

/// Whether a key of a JSON object may pass. `shared` are those that a group has.
pub fn is_structural_key(key: &str, shared: &HashSet<String>) -> bool {
    let is_plain = || {
        words(key).iter().all(|word| word.len() <= 3 || items::is_english_word(word) && !items::is_person_name(word))
    };
    shared.contains(key) || (may_keep_key(key) && is_plain())
}

/// Whether a text tells nothing of anyone, as a blank or a time does.
pub fn is_impersonal_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim().is_empty()) || value.micros().is_some()
}
