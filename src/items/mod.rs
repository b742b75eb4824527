//! The library of meaningful items, such as an email or a price, and choosing one for a column.

mod check_digits;
mod choose;
mod countries;
mod item;
mod library;
mod locale;
mod locale_detector;
mod maker;
mod notations;
mod password;
mod person;
mod phrases;
mod places;
mod plain;
mod words;

pub use choose::{choose, cues, surroundings, weigh};
pub use countries::COUNTRIES;
use item::Suits;
pub use item::{CUES, Cue, Item, Privacy, Role};
pub use library::commerce::category_at;
pub use library::web::slug_of;
pub use library::{GROUPS, all};
pub use locale::{Locales, locale_names};
pub use locale_detector::LocaleDetector;
pub use maker::{Cues, Maker};
pub use password::{Hashing, salted_sha1};
pub use phrases::PEOPLE;
pub use places::is_same_place;
pub use plain::by_type;
pub use words::{is_english_word, is_person_name};

use crate::core::random::{Address, Stream};
use crate::core::value::Value;
use crate::schema::Type;

pub fn named(name: &str) -> Option<&'static Item> {
    all().find(|item| item.name == name)
}

/// Some value of a type, or NULL if it has none.
pub fn any_of(ty: &Type, now: i64, stream: &mut Stream) -> Value {
    let row = Address::root(stream.bits());
    by_type(&mut Maker::new(stream, row, ty, now)).unwrap_or(Value::Null)
}
