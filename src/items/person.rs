//! A made-up person.

use compact_str::CompactString;

use super::locale::{Locale, compose};
use crate::core::random::Stream;

#[derive(Debug)]
pub struct Name {
    pub native: String,
    /// In lower-case ASCII letters, as in an email address.
    ascii: CompactString,
}

impl From<&str> for Name {
    fn from(entry: &str) -> Self {
        let (native, latin) = entry.split_once('/').unwrap_or((entry, entry));
        Self { native: native.into(), ascii: in_ascii(latin) }
    }
}

pub struct Person<'a> {
    pub given: &'a str,
    pub family: &'a str,
    pub is_woman: bool,
    /// The names that were drawn, which the row's own may have replaced.
    drawn: [&'static Name; 2],
    locale: &'static Locale,
}

impl Person<'_> {
    pub fn draw(locale: &'static Locale, gender: Option<&str>, stream: &mut Stream) -> Self {
        let (family, by_chance) = (stream.pick(&locale.families), stream.chance(0.5));
        let is_woman = match gender.and_then(|gender| gender.chars().next()) {
            Some('f' | 'F' | 'w' | 'W' | '女') => true,
            Some('m' | 'M' | 'h' | 'H' | '男') => false,
            _ => by_chance,
        };
        let given = stream.pick(if is_woman { &locale.women } else { &locale.men });
        Self { given: &given.native, family: &family.native, is_woman, drawn: [given, family], locale }
    }

    pub fn full(&self) -> CompactString {
        compose(&self.locale.full_name, &[("given", self.given), ("family", self.family)])
    }

    /// The given and the family name.
    pub fn in_ascii(&self) -> (CompactString, CompactString) {
        let spell = |name: &str, drawn: &Name| {
            if name == drawn.native {
                return drawn.ascii.clone();
            }
            let listed = self.locale.women.iter().chain(&*self.locale.men).find(|listed| listed.native == name);
            let own = listed.map_or_else(|| in_ascii(name), |listed| listed.ascii.clone());
            if own.is_empty() { drawn.ascii.clone() } else { own }
        };
        (spell(self.given, self.drawn[0]), spell(self.family, self.drawn[1]))
    }
}

fn in_ascii(name: &str) -> CompactString {
    let lower = name.to_lowercase().replace('ä', "ae").replace('ö', "oe").replace('ü', "ue");
    deunicode::deunicode(&lower)
        .chars()
        .filter(char::is_ascii_alphabetic)
        .map(|letter| letter.to_ascii_lowercase())
        .collect()
}
