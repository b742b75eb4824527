//! What differs between languages and countries. A locale's file is read when it is first used.

use std::sync::OnceLock;

use compact_str::CompactString;
use serde::Deserialize;

use super::countries::{City, Country};
use super::person::Name;
use super::places;
use crate::core::random::Address;

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../data/locales/", $name, ".toml")))),*] };
}

const FILES: [(&str, &str); 9] = files!["en", "en_US", "en_GB", "de_DE", "fr_FR", "pt_BR", "ja_JP", "zh_CN", "ar_SA"];
static LOADED: [OnceLock<Locale>; FILES.len()] = [const { OnceLock::new() }; FILES.len()];

/// A field that is not a list and has `{parts}` is a pattern for [`compose`].
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Locale {
    #[serde(skip)]
    pub name: &'static str,
    /// In its own language; empty for a locale that ranges over all countries.
    pub country: String,
    #[serde(skip)]
    home: Option<&'static Country>,
    /// In its own language; empty to use the English names.
    pub cities: List<City>,
    pub currency: String,
    pub time_zones: List,
    /// The latitudes and the longitudes of its heartland.
    pub extent: [[f64; 2]; 2],
    pub full_name: String,
    pub women: List<Name>,
    pub men: List<Name>,
    pub families: List<Name>,
    /// A woman's and a man's.
    pub honorifics: List,
    pub jobs: List,
    pub street: String,
    pub usual_house_number: f64,
    pub streets: List,
    pub street_kinds: List,
    pub address: String,
    pub company: String,
    pub brands: List,
    pub trades: List,
    pub legal_forms: List,
    pub product: String,
    pub qualities: List,
    pub goods: List,
    pub praise: List,
    pub title: String,
    pub scopes: List,
    pub topics: List,
    pub space: String,
    pub full_stop: String,
    /// Any subject and any outcome make a sentence, and so does a remark.
    pub subjects: List,
    pub outcomes: List,
    pub remarks: List,
    /// Common words that give the language away.
    pub signs: List,
}

#[derive(Debug, Deserialize)]
#[serde(from = "String", bound = "T: for<'a> From<&'a str>")]
pub struct List<T = String>(Vec<T>);

impl<T: for<'a> From<&'a str>> From<String> for List<T> {
    fn from(text: String) -> Self {
        Self(text.split(',').filter(|_| !text.is_empty()).map(|entry| entry.trim().into()).collect())
    }
}

impl<T> std::ops::Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl Locale {
    pub fn home(&self) -> Option<&'static Country> {
        self.home
    }

    pub(super) fn numbered(index: usize) -> &'static Self {
        LOADED[index].get_or_init(|| {
            let (name, own) = FILES[index];
            let parse = |text: &str| text.parse::<toml::Table>().expect("a test reads every locale");
            let mut fields = parse(FILES[0].1);
            fields.extend(parse(own));
            let locale: Self = fields.try_into().expect("a test reads every locale");
            Self { name, home: name.split_once('_').and_then(|(_, code)| places::named(code)), ..locale }
        })
    }
}

pub fn locale_names() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|(name, _)| *name)
}

/// A mix of locales, of which each row has one. The default is international English alone.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Locales(Vec<(usize, f64)>);

impl Locales {
    /// From names with percentages.
    pub fn mixed(shares: &[(String, u8)]) -> Self {
        let mut mixed = Self::default();
        shares.iter().for_each(|(name, share)| _ = mixed.add(name, f64::from(*share)));
        mixed
    }

    pub const ENGLISH: &'static Self = &Self(Vec::new());

    /// Adds a locale, whose name may be a language alone. Returns false if there is no such locale.
    pub fn add(&mut self, name: &str, weight: f64) -> bool {
        let wanted = name.trim().replace('-', "_");
        let found = locale_names()
            .position(|name| name.eq_ignore_ascii_case(&wanted) || name[..2].eq_ignore_ascii_case(&wanted));
        self.0.extend(found.map(|index| (index, weight)));
        found.is_some()
    }

    pub fn weights(&self) -> impl Iterator<Item = (&'static str, f64)> {
        self.0.iter().map(|(index, weight)| (FILES[*index].0, *weight))
    }

    pub(super) fn of_row(&self, row: Address) -> &'static Locale {
        let chosen = if self.0.len() > 1 {
            let mut left = row.named("locale").stream().unit() * self.0.iter().map(|(_, weight)| weight).sum::<f64>();
            self.0.iter().find(|(_, weight)| {
                left -= weight;
                left < 0.0
            })
        } else {
            self.0.first()
        };
        Locale::numbered(chosen.map_or(0, |(index, _)| *index))
    }
}

/// `pattern` with each `{name}` replaced by that part.
pub fn compose(pattern: &str, parts: &[(&str, &str)]) -> CompactString {
    let mut text = CompactString::default();
    for (place, piece) in pattern.split(['{', '}']).enumerate() {
        let part = parts.iter().find(|(name, _)| place % 2 == 1 && *name == piece);
        text.push_str(part.map_or(piece, |(_, part)| part));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::items::{Maker, all};

    #[test]
    fn every_item_is_made_in_every_locale() {
        for (name, item) in locale_names().flat_map(|name| all().map(move |item| (name, item))) {
            let (mut locales, ty) = (Locales::default(), item.usual_type());
            assert!(locales.add(name, 1.0));
            for row in (0..50).map(Address::root) {
                let value = (item.make)(&mut Maker { locales: &locales, ..Maker::new(&mut row.stream(), row, &ty, 0) });
                let text = ty.store(&value).unwrap().to_string();
                assert!(
                    !text.is_empty() && (item.name == "document" || !text.contains('{')),
                    "{name} {}: {text}",
                    item.name
                );
            }
        }
    }
}
