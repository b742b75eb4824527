//! Which kinds of value are known to be harmless. In doubt, a value is not.

use super::Public;
use super::signs::{self, is_label, looks_like, may_be_name};
use crate::core::random::Address;
use crate::core::value::Value;
use crate::items::{self, Item, Maker, Privacy};
use crate::schema::names::{among, words};
use crate::schema::{ColumnId, Marks, Table, Type};

/// A column of codes with more different values than this names things rather than kinds.
const MOST_CODED_KINDS: usize = 50;
const LONGEST_TAG: usize = 12;
const LOOKED_AT: usize = 2000;
/// Items whose format comes from the source. The others have ranges that are reserved for fiction.
const MASKED_ITEMS: &str = "username";

/// A column, or a place inside one.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub table: &'a Table,
    pub name: &'a str,
    pub ty: &'a Type,
    pub item: Option<&'static Item>,
    pub is_unique: bool,
    pub marks: Marks,
}

impl<'a> Subject<'a> {
    pub fn of(table: &'a Table, id: ColumnId) -> Self {
        let column = &table.columns[id];
        let (item, is_unique) = (items::choose(table, id), table.is_unique(&[id]));
        Self { table, name: &column.name, ty: &column.ty, item, is_unique, marks: column.marks }
    }
}

/// What may be learned of one column, judged by its name and by what it holds.
pub struct ColumnPolicy<'a> {
    pub(super) subject: Subject<'a>,
    privacy: Privacy,
    /// The item that the values look like, where the name does not say.
    pub resembles: Option<&'static Item>,
    pub item: Option<&'static Item>,
    /// Each value names one thing or person.
    pub is_identifier: bool,
    pub(super) is_of_people: bool,
    /// It has a few labels, and its name does not say that they are personal.
    is_categorical: bool,
    /// Its labels start with a capital, and few of them are spelt as a full name is.
    has_titles: bool,
}

impl<'a> ColumnPolicy<'a> {
    /// `distinct` has each of the column's values once, the commonest first.
    pub fn of(subject: &Subject<'a>, distinct: &[&Value]) -> Self {
        let values = || distinct.iter().copied().take(LOOKED_AT);
        let texts: Vec<_> = values().filter_map(Value::as_str).filter(|text| !text.trim().is_empty()).collect();
        let declared = subject.item.map_or(Privacy::Plain, |item| item.privacy);
        let is_doubted = |found: &&Item| match declared {
            Privacy::Plain => true,
            // Places and kinds are often named after people.
            Privacy::Category | Privacy::Place => !among(found.name, "first_name other_person"),
            _ => false,
        };
        let resembles = looks_like(&texts).filter(|_| subject.ty.is_text()).filter(is_doubted);
        let is_named_code =
            words(subject.name).last().is_some_and(|word| among(word, "id key code no number ref uid handle login"));
        let is_coded = texts.iter().filter(|text| signs::is_coded(text)).count() * 2 > texts.len();
        let is_dated = values().all(|value| value.micros().is_some());
        let is_identifier = match (subject.item, declared) {
            (Some(item), _) if among(item.name, MASKED_ITEMS) => true,
            _ if is_dated => false,
            (_, Privacy::Plain) if subject.ty.is_text() => {
                (is_named_code || is_coded) && (subject.is_unique || distinct.len() > MOST_CODED_KINDS)
            }
            (item, Privacy::Plain) => {
                // A name such as `digits` is taken for a count.
                item.is_none_or(|item| item.is_code() || item.name == "count")
                    && signs::are_serial_numbers(values(), is_named_code || subject.is_unique)
            }
            _ => false,
        };
        // A name such as `voted_by` only suggests a person.
        let is_guessed = subject.item.is_some_and(|item| item.name == "other_person");
        let is_categorical = (matches!(declared, Privacy::Plain | Privacy::Category) || is_guessed)
            && distinct.len() <= MOST_CODED_KINDS
            && resembles.is_none_or(|item| among(item.name, "first_name other_person"));
        let has_titles = texts.iter().all(|text| text.starts_with(char::is_uppercase))
            && texts.iter().filter(|text| signs::is_spelt_as_full_name(text)).count() * 2 < texts.len();
        Self {
            is_categorical,
            has_titles,
            privacy: match subject.marks {
                Marks { is_public: true, .. } => Privacy::Category,
                Marks { is_personal: true, .. } => Privacy::Personal,
                _ => resembles.map_or(declared, |_| Privacy::Personal),
            },
            subject: *subject,
            resembles,
            // Being called an id does not make it a UUID.
            item: resembles.or(subject.item.filter(|item| item.name != "uuid")),
            is_identifier: is_identifier && !subject.marks.is_public,
            is_of_people: describes_people(subject.table)
                || words(subject.name).iter().any(|word| among(word, items::PEOPLE)),
        }
    }

    /// Whether the distribution of its numbers or times may be learned, and so any rule that computes them.
    pub fn may_measure(&self) -> bool {
        self.privacy != Privacy::Personal && !self.is_identifier
    }

    pub fn may_mask(&self) -> bool {
        let is_masked_item = self.item.is_some_and(|item| among(item.name, MASKED_ITEMS));
        is_masked_item || (self.privacy == Privacy::Plain && (self.is_identifier || !self.subject.ty.is_number()))
    }

    /// A code that identifies a person keeps only its mask.
    pub(super) fn may_keep_prefix(&self, prefix: &str) -> bool {
        let letters = prefix.trim_end_matches(|symbol: char| !symbol.is_alphabetic());
        let is_tag = letters.len() <= 4 && (letters.len() < prefix.len() || letters == letters.to_uppercase());
        self.privacy == Privacy::Plain
            && (!self.is_of_people || is_tag)
            && letters.len() <= LONGEST_TAG
            && (letters.len() <= 3 || !items::is_person_name(letters))
    }

    /// Values to put in the place of a common one. They come from its rank and its rough length, never from the value.
    pub fn stand_ins(&self, value: &Value, rank: usize) -> impl Iterator<Item = Public> {
        let Subject { name, ty, .. } = self.subject;
        // A row's person and place are made together, so their parts cannot be fixed one by one.
        let is_free = !self.is_identifier && self.item.is_none_or(|item| !item.is_of_the_person() && !item.is_place());
        let length = value.as_str().filter(|_| is_free && ty.is_text()).map(|text| text.len().next_multiple_of(10));
        let make = move |attempt| {
            let row = Address::root(rank as u64).named(name).at(attempt);
            let stream = &mut row.stream();
            let maker = &mut Maker { length: Some(length?), ..Maker::new(stream, row, ty, 0) };
            ty.coerce_lossy(&self.item.map(|item| (item.make)(maker)).or_else(|| items::by_type(maker))?)
        };
        (0..20).filter_map(make).filter(move |made| made != value).map(Public)
    }

    /// Whether a text that might be a name may still be kept, if a crowd shares it.
    pub(super) fn may_be_category(&self, value: &Value) -> bool {
        let is_open = self.is_categorical && !self.is_identifier && !self.subject.marks.is_personal;
        value.as_str().filter(|_| is_open && self.subject.ty.is_text()).is_some_and(|text| {
            let may_be_surname =
                self.privacy == Privacy::Personal && self.resembles.is_none() && !signs::is_acronym_or_english(text);
            is_label(text)
                && !may_be_surname
                && !signs::is_personal_anywhere(text)
                && (self.has_titles || !signs::is_spelt_as_full_name(text))
        })
    }

    /// Whether a value that enough people share may be kept.
    pub fn may_keep(&self, value: &Value) -> bool {
        let Subject { ty, marks, .. } = self.subject;
        match (value, ty, self.privacy) {
            _ if marks.is_public || marks.is_personal => marks.is_public,
            // The schema itself lists these.
            (_, Type::Bool | Type::Enum(_) | Type::Set(_), _) => true,
            (Value::Text(text), ..) if text.trim().is_empty() => true,
            (Value::Bytes(bytes), ..) => bytes.is_empty(),
            (.., Privacy::Personal) => false,
            _ if self.is_identifier => false,
            (.., Privacy::Smoothed) => value.magnitude() == Some(0.0),
            (Value::Text(_), ..) if value.micros().is_some() => true,
            (Value::Text(text), Type::Text(_), Privacy::Category | Privacy::Place) => is_label(text),
            (Value::Text(text), Type::Text(_), Privacy::Plain) => is_label(text) && !may_be_name(text),
            (Value::Text(text), Type::Text(_), Privacy::Prose) => signs::is_abbreviation(text),
            // A long whole number identifies something, unless it is round.
            (Value::Int(number), ..) => number.unsigned_abs() < 10_000_000 || number % 10_000 == 0,
            (Value::Decimal(_) | Value::Float(_), ..) => {
                value.magnitude().is_some_and(|number| number.abs() < 1e7 || number % 1e4 == 0.0)
            }
            _ => value.is_temporal(),
        }
    }
}

pub fn describes_people(table: &Table) -> bool {
    let is_personal = |id| items::choose(table, id).is_some_and(Item::is_of_the_person);
    crate::schema::names::subject(&table.name.name).last().is_some_and(|word| among(word, items::PEOPLE))
        || (0..table.columns.len()).any(is_personal)
}

/// Whether a key of a JSON object is part of its structure, rather than data.
pub(super) fn may_keep_key(key: &str) -> bool {
    let parts = words(key);
    let is_name = signs::is_handle(key) || parts.len() > 1 && parts.iter().all(|part| items::is_person_name(part));
    let is_snake = key.chars().all(|symbol| symbol.is_ascii_alphanumeric() || "_-$".contains(symbol))
        && !key.starts_with(char::is_uppercase)
        && !signs::is_secret(key);
    is_label(key) && !is_name && (is_snake || !may_be_name(key)) && key.bytes().filter(u8::is_ascii_digit).count() < 4
}

/// Whether a column of a lookup table may be copied.
pub(super) fn may_list(table: &Table, column: ColumnId, item: Option<&Item>, values: &[&Value]) -> bool {
    let privacy = item.map_or(Privacy::Plain, |item| item.privacy);
    let texts: Vec<_> = values.iter().filter_map(|value| value.as_str()).collect();
    let is_key = table.is_linked(column) || table.primary_key().is_some_and(|key| key.contains(&column));
    let is_harmless = match table.columns[column].ty {
        Type::Uuid => is_key,
        Type::Text(_) => {
            // Places and the like are often named after people.
            let is_vocabulary = matches!(privacy, Privacy::Category | Privacy::Place);
            texts.iter().all(|text| is_label(text)) && (is_vocabulary || is_key || looks_like(&texts).is_none())
        }
        Type::Bool | Type::Enum(_) | Type::Set(_) => true,
        ref ty => ty.grid().is_some() && (is_key || !signs::are_serial_numbers(values.iter().copied(), true)),
    };
    let marks = table.columns[column].marks;
    marks.is_public
        || (!marks.is_personal && is_harmless && (is_key || !matches!(privacy, Privacy::Personal | Privacy::Prose)))
}
