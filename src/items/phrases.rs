//! The names that items go by, and matching words against them.
//!
//! Phrases are separated by commas, and each ends a column's name. `a|b c` is "a c" or "b c", and the first words may
//! come from the table's name. `WHEN` is any word for a moment. `^is` starts a column's name instead. A final `?city`
//! asks for a city among the table's columns, `?network` for a subnet or the like, `?cron` for a schedule's fields, `?person` for a table of people, `?alone` for a table
//! whose name is one word, and `?own` for no word of the table's.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::Item;
use super::library::all;
use super::words::is_english_word;
use crate::schema::Table;
use crate::schema::names::{among, subject, words};

pub const PEOPLE: &str = "user customer person employee member author patient student teacher staff player driver client \
    guest doctor candidate applicant passenger subscriber donor contact citizen resident";
pub const WHEN: &str = "at|on|date|time|ts|timestamp|datetime|dt";

/// A word of the column's own counts for twice as much as one of its table's.
const OWN_WORD: f32 = 2.0;
/// Just short of a last word, which says more.
const FIRST_WORD: f32 = 1.9;

struct Phrase {
    item: &'static Item,
    /// Before the last word.
    slots: Vec<&'static str>,
    needs: Option<&'static str>,
}

/// Phrases by their last word, or by their first for those that start a name.
#[derive(Default)]
struct Index {
    endings: HashMap<&'static str, Vec<Phrase>>,
    starts: HashMap<&'static str, Vec<&'static Item>>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index::default();
    for (item, phrase) in all().flat_map(|item| item.phrases.split(',').map(move |phrase| (item, phrase.trim()))) {
        if let Some(starts) = phrase.strip_prefix('^') {
            starts.split('|').for_each(|start| index.starts.entry(start).or_default().push(item));
            continue;
        }
        let (phrase, needs) = phrase.split_once('?').map_or((phrase, None), |(phrase, needs)| (phrase, Some(needs)));
        let mut slots: Vec<_> =
            phrase.split_whitespace().map(|slot| if slot == "WHEN" { WHEN } else { slot }).collect();
        for last in slots.pop().unwrap_or_default().split('|') {
            index.endings.entry(last).or_default().push(Phrase { item, slots: slots.clone(), needs });
        }
    }
    index
});

pub struct Match {
    pub item: &'static Item,
    pub weight: f32,
    pub uses_table: bool,
}

pub fn is_in(slot: &str, word: &str) -> bool {
    slot.split('|').any(|option| option == word)
}

/// The words of the table's name. Some frameworks run a model's words together, as in `shop_productreview`.
pub fn context(table: &Table) -> Vec<String> {
    let mut all = subject(&table.name.name);
    let is_word = |part: &str| part.len() > 3 && is_english_word(part);
    let last = all.last().filter(|last| !is_english_word(last)).cloned().unwrap_or_default();
    let mut cuts = last.char_indices().map(|(cut, _)| last.split_at(cut));
    if let Some((head, tail)) = cuts.find(|(head, tail)| is_word(head) && is_word(tail)) {
        all.splice(all.len() - 1.., [head.into(), tail.into()]);
    }
    all
}

/// The phrases that end `own`, which follows the words of the table's name.
pub fn ending(table: &Table, context: &[String], own: &[&str]) -> Vec<Match> {
    let Some((last, before)) = own.split_last() else { return Vec::new() };
    let fits = |phrase: &&Phrase| {
        let mut seen = before.iter().copied().rev().chain(context.iter().rev().map(String::as_str));
        phrase.slots.iter().rev().all(|slot| seen.next().is_some_and(|word| is_in(slot, word)))
            && phrase
                .needs
                .is_none_or(|needs| if needs == "own" { before.len() >= phrase.slots.len() } else { has(table, needs) })
    };
    let weigh = |phrase: &Phrase| {
        let borrowed = phrase.slots.len().saturating_sub(before.len());
        let weight = OWN_WORD * (1 + phrase.slots.len()) as f32 - borrowed as f32 + phrase.needs.map_or(0.0, |_| 0.5);
        Match {
            item: phrase.item,
            weight,
            uses_table: borrowed > 0 || phrase.needs.is_some_and(|needs| needs != "own"),
        }
    };
    INDEX.endings.get(last).into_iter().flatten().filter(fits).map(weigh).collect()
}

pub fn starting(word: &str) -> impl Iterator<Item = Match> {
    INDEX.starts.get(word).into_iter().flatten().map(|item| Match { item, weight: FIRST_WORD, uses_table: false })
}

/// Each way to read `word` as two that are run together, as in `listprice`, of which the second ends a phrase.
pub fn splits(word: &str) -> impl Iterator<Item = (&str, &str)> {
    let cuts = word.char_indices().skip(1).map(|(cut, _)| word.split_at(cut));
    cuts.filter(|(_, tail)| INDEX.endings.contains_key(tail))
}

/// The known word that `word` is a slip of the keyboard for, as `adress` is.
pub fn corrected(word: &str) -> Option<&'static str> {
    if word.len() < 5 || INDEX.endings.contains_key(word) {
        return None;
    }
    let is_alike = |known: &str| known.len().abs_diff(word.len()) <= 1 && known.get(..1) == word.get(..1);
    let is_near = |known: &&str| known.len() >= 5 && is_alike(known) && strsim::osa_distance(known, word) == 1;
    INDEX.endings.keys().copied().filter(is_near).min().filter(|_| !is_english_word(word))
}

fn has(table: &Table, needs: &str) -> bool {
    let has_column = |list| table.columns.iter().any(|column| words(&column.name).iter().any(|word| among(word, list)));
    match needs {
        "network" => has_column("subnet pool gateway netmask port hostname dns server") && !has(table, "city"),
        "cron" => table.name.name.to_lowercase().contains("cron") || (has_column("minute") && has_column("week")),
        "alone" => words(&table.name.name).len() == 1,
        "city" => has_column("city town zip zipcode postcode postal postalcode"),
        _ => {
            subject(&table.name.name).last().is_some_and(|word| among(word, PEOPLE))
                || (has_column("birth birthday dob gender firstname surname") || table.column("email").is_some())
        }
    }
}
