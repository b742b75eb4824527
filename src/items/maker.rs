//! What an item knows of the cell that it is making.

use compact_str::CompactString;

use super::locale::{Locale, Locales};
use super::person::Person;
use super::places::{self, Place};
use super::{CUES, Cue};
use crate::core::random::{Address, Stream};
use crate::core::value::Value;
use crate::core::value::calendar::{DAY, HOUR, SECOND, start_of_day};
use crate::schema::Type;

/// What the row's other columns already say, by [`Cue`].
#[derive(Clone, Copy, Default)]
pub struct Cues<'a>(pub [Option<&'a str>; CUES]);

pub struct Maker<'a> {
    pub stream: &'a mut Stream,
    /// Shared by a row's cells, so that they describe one person in one place.
    pub row: Address,
    pub ty: &'a Type,
    pub now: i64,
    pub locales: &'a Locales,
    pub cues: Cues<'a>,
    /// The row's place in its table, for a column whose labels should not repeat.
    pub serial: Option<u64>,
    /// About how many characters a text should have.
    pub length: Option<usize>,
}

impl<'a> Maker<'a> {
    pub fn new(stream: &'a mut Stream, row: Address, ty: &'a Type, now: i64) -> Self {
        Self { stream, row, ty, now, locales: Locales::ENGLISH, cues: Cues::default(), serial: None, length: None }
    }

    pub fn cue(&self, cue: Cue) -> Option<&'a str> {
        self.cues.0[cue as usize]
    }

    pub(super) fn locale(&self) -> &'static Locale {
        self.locales.of_row(self.row)
    }

    pub(super) fn word<'w>(&mut self, list: &'w [impl AsRef<str>]) -> &'w str {
        self.stream.pick(list).as_ref()
    }

    /// One of a few labels, separated by commas. One that the column would cut short gives way to the next that fits.
    pub(super) fn label(&mut self, list: &str) -> Value {
        let (labels, most) = (list.split(',').map(str::trim), self.ty.max_length().filter(|_| self.serial.is_none()));
        let count = labels.clone().count();
        let mut onwards = labels.cycle().skip(self.turn(count)).take(count);
        let drawn = onwards.clone().next().unwrap_or_default();
        Value::text(onwards.find(|label| most.is_none_or(|most| label.chars().count() <= most)).unwrap_or(drawn))
    }

    pub(super) fn label_of(&mut self, list: &[String]) -> Value {
        Value::text(&*list[self.turn(list.len())])
    }

    fn turn(&mut self, labels: usize) -> usize {
        self.serial.map_or_else(|| self.stream.skewed(labels), |serial| serial as usize % labels)
    }

    /// The one that the row is about, under the names that the row already has.
    pub(super) fn person(&self) -> Person<'a> {
        let mut person = Person::draw(self.locale(), self.cue(Cue::Gender), &mut self.row.named("person").stream());
        let is_drawn = |name: &str| name.contains(person.family);
        let whole = match self.cue(Cue::FullName) {
            Some(name) if is_drawn(name) => {
                let given = name.strip_prefix(person.family).or(name.split(person.family).next());
                given.map(|given| (given.trim(), person.family))
            }
            name => name.and_then(|name| Some((name.split(' ').next()?, name.rsplit(' ').next()?))),
        };
        person.given = self.cue(Cue::Given).or(whole.map(|(given, _)| given)).unwrap_or(person.given);
        person.family = self.cue(Cue::Family).or(whole.map(|(_, family)| family)).unwrap_or(person.family);
        person
    }

    pub(super) fn stranger(&mut self) -> Person<'static> {
        Person::draw(self.locale(), self.cue(Cue::Gender), self.stream)
    }

    pub(super) fn place(&self) -> Place {
        places::pick(self)
    }

    /// The first spelling that fits the column, or else the last.
    pub fn fitting(&self, spellings: &[&str]) -> Value {
        let fits = |text: &&&str| self.ty.max_length().is_none_or(|max| text.chars().count() <= max);
        Value::text(spellings.iter().find(fits).or(spellings.last()).copied().unwrap_or_default())
    }

    /// `9` becomes a digit, `N` one from 1 to 9, `A` and `a` a letter, and `x` and `X` a hexadecimal digit.
    pub fn masked(&mut self, mask: &str) -> CompactString {
        let fill = |symbol| {
            let alphabet: &[u8] = match symbol {
                '9' => b"0123456789",
                'N' => b"123456789",
                'A' => b"ABCDEFGHIJKLMNOPQRSTUVWXYZ",
                'a' => b"abcdefghijklmnopqrstuvwxyz",
                'x' => b"0123456789abcdef",
                'X' => b"0123456789ABCDEF",
                other => return other,
            };
            char::from(*self.stream.pick(alphabet))
        };
        mask.chars().map(fill).collect()
    }

    /// A masked code, or only its digits for a numeric column.
    pub fn code(&mut self, mask: &str) -> Value {
        let code = self.masked(mask);
        Value::Text(code.chars().filter(|symbol| !self.ty.is_number() || symbol.is_ascii_digit()).collect())
    }

    pub fn whole(&mut self, low: i64, high: i64) -> Value {
        Value::Int(self.stream.between(low, high))
    }

    pub fn amount(&mut self, median: f64, spread: f64, places: u32) -> Value {
        Value::rounded(self.stream.log_normal(median, spread), places)
    }

    /// A moment between two numbers of days ago, mostly in the daytime.
    pub fn days_ago(&mut self, least: i64, most: i64) -> Value {
        let day = start_of_day(self.now) - self.stream.between(least, most) * DAY;
        let hour = if self.stream.chance(0.85) { self.stream.between(8, 19) } else { self.stream.between(0, 23) };
        let second = self.stream.between(0, 3599);
        self.moment(day + hour * HOUR + second * SECOND)
    }

    /// A moment as the column holds it: an integer column counts seconds since 1970.
    pub fn moment(&self, micros: i64) -> Value {
        match self.ty {
            Type::Date => Value::Date(micros.div_euclid(DAY)),
            ty if ty.is_number() => Value::Int(micros / SECOND),
            _ => Value::Timestamp(micros),
        }
    }
}

#[cfg(test)]
#[test]
fn a_label_is_not_cut_short_while_another_fits() {
    let (row, mut ty) = (Address::root(1), Type::TEXT);
    if let Type::Text(text) = &mut ty {
        text.max = Some(4);
    }
    let stream = &mut row.stream();
    let mut maker = Maker::new(stream, row, &ty, 0);
    assert!((0..50).all(|_| maker.label("longer, fits, longest") == Value::text("fits")));
    assert_eq!(maker.label("longer"), Value::text("longer"));
}
