//! What a slice does with a real column. Only what is known to be harmless passes as it is.

use std::collections::HashSet;

use super::policy::{ColumnPolicy, may_keep_key};
use crate::core::value::Value;
use crate::core::value::calendar::DAY;
use crate::items::{self, Privacy};
use crate::schema::Type;
use crate::schema::names::{among, squashed, words};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Keep,
    /// It moves a little.
    Shift(Measure),
    /// Unless a group shares the value.
    Replace,
}

/// A number or a time that is personal, but of use only if it stays about the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Birth,
    Coordinate,
    Pay,
}

/// Parts of a name, in several languages.
const BIRTH: &str = "birth geburt geboor naissance nacimiento nascimento nascita urodz fodels foedsel narozen dogum";
const PAY: &str = "salary salaries wage wages income compensation gehalt lohn salaire salario stipendio";
/// Only in a table of people: elsewhere they are amounts that must add up.
const PAY_OF_PEOPLE: &str = "pay payrate comp bonus earnings hourly stipend";
const SECRET_NUMBERS: &str = "otp totp passcode iban routing nhs bsn aadhaar pesel dni msisdn imei";
const SECRET_PHRASES: &str = "last4 lastfour sortcode accountnumber accountno";
/// Dates of birth span decades.
const GENERATION: i64 = 20 * 365 * DAY;

/// What a name says that its numbers or times measure. It may be that of a JSON object that holds them.
pub fn personal_measure(name: &str) -> Option<Measure> {
    let (words, whole) = (words(name), squashed(&deunicode::deunicode(name)));
    let has = |list: &str| words.iter().any(|word| among(word, list));
    let is_of_birth = has("born dob bday bdate") || whole == "dob" || BIRTH.split(' ').any(|part| whole.contains(part));
    let is_coordinate = has("gps geo coord coords coordinate coordinates geolocation latlng latlon");
    [(is_of_birth, Measure::Birth), (is_coordinate, Measure::Coordinate), (has(PAY), Measure::Pay)]
        .into_iter()
        .find_map(|(is, measure)| is.then_some(measure))
}

impl ColumnPolicy<'_> {
    fn measure(&self, ty: &Type, samples: &[&Value]) -> Option<Measure> {
        let words = words(self.subject.name);
        let times = || samples.iter().filter_map(|value| value.micros());
        let may_be_births = || {
            let spread = times().max().zip(times().min()).map_or(0, |(last, first)| last.saturating_sub(first));
            spread > GENERATION && !words.iter().all(|word| items::is_english_word(word))
        };
        let measure = match self.subject.item.map(|item| item.name) {
            Some("birth_date") => return Some(Measure::Birth),
            Some("latitude" | "longitude") => return Some(Measure::Coordinate),
            Some("salary") => return Some(Measure::Pay),
            _ if let Some(named) = personal_measure(self.subject.name) => named,
            _ if self.is_of_people && words.iter().any(|word| among(word, PAY_OF_PEOPLE)) => Measure::Pay,
            _ if self.is_of_people && *ty == Type::Date && may_be_births() => Measure::Birth,
            _ => return None,
        };
        let is_key = words.last().is_some_and(|word| word == "id");
        let suits = match measure {
            Measure::Birth => ty.is_number() || ty.is_moment() || times().next().is_some(),
            Measure::Coordinate => ty.is_number() && !ty.is_whole_number(),
            Measure::Pay => ty.is_number(),
        };
        (suits && !is_key).then_some(measure)
    }

    fn is_named_secret(&self) -> bool {
        let (words, whole) = (words(self.subject.name), squashed(self.subject.name));
        self.subject.item.is_some_and(|item| item.name != "uuid" && item.privacy == Privacy::Personal)
            || words.iter().any(|word| among(word, SECRET_NUMBERS))
            || SECRET_PHRASES.split(' ').any(|part| whole.ends_with(part))
    }

    /// `is_key` says that the column alone is its table's primary key.
    pub fn treatment(&self, is_key: bool, samples: &[&Value]) -> Treatment {
        let (marks, mut ty) = (self.subject.marks, self.subject.ty.base());
        while let Type::Array(element) = ty {
            ty = element.base();
        }
        let is_named_secret = self.is_named_secret();
        let is_surrogate =
            !self.is_identifier || ["id", "key", "pk"].iter().any(|end| squashed(self.subject.name).ends_with(end));
        let is_uuid = *ty == Type::Uuid
            || self.resembles.is_some_and(|item| item.name == "uuid")
            || ty.max_length() == Some(16) && !ty.is_text();
        let is_measure = ty.is_number() || ty.is_moment();
        match ty {
            _ if marks.is_public => Treatment::Keep,
            _ if marks.is_personal => Treatment::Replace,
            _ if is_key && !is_named_secret && (ty.is_whole_number() && is_surrogate || is_uuid) => Treatment::Keep,
            _ if let Some(measure) = self.measure(ty, samples) => Treatment::Shift(measure),
            _ if is_measure => {
                if self.may_measure() && !(is_named_secret && ty.is_number()) {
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
