//! Guessing a source's locales from its text.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::locale::{Locale, locale_names};
use super::words::NAMES_BY_LOCALE;
use super::{Item, Privacy, choose};
use crate::core::value::Row;
use crate::schema::Table;
use crate::schema::names::among;

const TELLING: &str = "first_name last_name full_name other_person street address title product";
const ROWS_HEARD: usize = 100;
const FEWEST_VOTES: u32 = 10;
/// Any source has a few foreign names.
const LEAST_SHARE: f64 = 0.25;
/// Chinese characters alone, which Japanese also uses.
const HAN: &str = "han";

/// The words and names that only one locale has.
static SIGNS: LazyLock<HashMap<String, Option<&str>>> = LazyLock::new(|| {
    let mut signs = HashMap::new();
    let mut add = |word: &str, name: &'static str| {
        let name = if name.starts_with("en") { "en" } else { name };
        signs.entry(word.to_lowercase()).or_insert(Some(name)).take_if(|known| *known != name);
    };
    for locale in (0..locale_names().count()).map(Locale::numbered) {
        let names = locale.women.iter().chain(&*locale.men).chain(&*locale.families).map(|name| &name.native);
        names.chain(&*locale.signs).for_each(|word| add(word, locale.name));
    }
    NAMES_BY_LOCALE
        .iter()
        .for_each(|(locale, lists)| lists.iter().copied().flatten().for_each(|name| add(name, locale)));
    signs
});

#[derive(Default)]
pub struct LocaleDetector(HashMap<&'static str, u32>);

impl LocaleDetector {
    /// Only names and prose count, since a program's own labels are English everywhere.
    ///
    /// A language counts only where `is_group` says so of the rows that have it.
    pub fn listen(&mut self, table: &Table, rows: &[Row], is_group: impl Fn(&[u32]) -> bool) {
        let is_telling = |item: &Item| item.privacy == Privacy::Prose || among(item.name, TELLING);
        let mut voters: HashMap<_, Vec<u32>> = HashMap::new();
        for id in (0..table.columns.len())
            .filter(|id| table.columns[*id].ty.is_text() && choose(table, *id).is_none_or(is_telling))
        {
            let votes = rows
                .iter()
                .take(ROWS_HEARD)
                .zip(0..)
                .filter_map(|(row, place)| Some((Self::vote(row[id].as_str()?)?, place)));
            votes.for_each(|(locale, place)| voters.entry(locale).or_default().push(place));
        }
        for (locale, rows) in voters.into_iter().filter(|(_, rows)| is_group(rows)) {
            *self.0.entry(locale).or_default() += rows.len() as u32;
        }
    }

    /// Each text has one vote, or none.
    fn vote(text: &str) -> Option<&'static str> {
        let has = |letters: std::ops::RangeInclusive<char>| text.chars().any(|letter| letters.contains(&letter));
        let by_words = || {
            let lower = text.to_lowercase();
            let mut votes: Vec<_> =
                lower.split([' ', ',', '.']).take(40).filter_map(|word| *SIGNS.get(word)?).collect();
            votes.sort_unstable();
            votes.chunk_by(|left, right| left == right).max_by_key(|run| (run.len(), run[0] == "en")).map(|run| run[0])
        };
        match () {
            () if has('\u{3040}'..='\u{30FF}') => Some("ja_JP"),
            () if has('\u{0600}'..='\u{06FF}') => Some("ar_SA"),
            () if has('\u{4E00}'..='\u{9FFF}') => by_words().or(Some(HAN)),
            () => by_words(),
        }
    }

    /// Each locale with its percentage; none where the source is English or says too little.
    pub fn guess(mut self) -> Vec<(String, u8)> {
        let han = self.0.remove(HAN).unwrap_or(0);
        let is_japanese = self.0.get("ja_JP").is_some_and(|votes| votes * 10 >= han);
        *self.0.entry(if is_japanese { "ja_JP" } else { "zh_CN" }).or_default() += han;
        let all = f64::from(self.0.values().sum::<u32>());
        let share = |name: &str| {
            let votes = f64::from(*self.0.get(name).filter(|votes| **votes >= FEWEST_VOTES)?);
            (votes >= LEAST_SHARE * all).then(|| (name.to_owned(), (100.0 * votes / all).round() as u8))
        };
        let shares: Vec<_> = locale_names().filter_map(share).collect();
        if shares.iter().all(|(name, _)| name == "en") { Vec::new() } else { shares }
    }
}
