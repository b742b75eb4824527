//! Choosing a column's item by weighing the evidence for each.

use super::item::{CUES, Cue, Item, Suits};
use super::library::all;
use super::phrases::{self, Match, WHEN, is_in};
use super::words::is_english_word;
use crate::schema::names::{among, singular, words};
use crate::schema::{ColumnId, Table, Type};
use crate::solve::static_domain;

/// Last words that leave a column's meaning to the word before.
const QUALIFIERS: &str =
    "min max low high start end old new local utc override ci raw value two second x y usd eur avg sum";
const KEYS: &str = "id key uid xid fk pk ref";
const QUESTIONS: &str = "is has can";
/// What a comment says after one of these is about something else.
const ENDS_OF_SUBJECT: &str = "of for in to that which when if whether by from with";
const COMMENT_WORDS: usize = 8;

#[derive(Debug, Clone)]
pub struct Choice {
    pub item: &'static Item,
    /// From 0 to 1. It grows with the evidence, and falls where another item has nearly as much.
    pub confidence: f32,
    pub reasons: Vec<&'static str>,
}

#[derive(Clone, Copy)]
struct Clue {
    item: &'static Item,
    weight: f32,
    reason: &'static str,
}

/// For an array, the item of its elements.
pub fn choose(table: &Table, column: ColumnId) -> Option<&'static Item> {
    weigh(table, column).map(|choice| choice.item)
}

pub fn weigh(table: &Table, id: ColumnId) -> Option<Choice> {
    let column = &table.columns[id];
    let (mut own, context) = (words(&column.name), phrases::context(table));
    let ty = match &column.ty {
        Type::Array(element) => {
            own = own.iter().map(|word| singular(word)).collect();
            element
        }
        other => other,
    };
    own.extend(column.name.ends_with(['2', '3']).then(|| "two".into()));
    own.extend((column.name.ends_with('4') && own.last().is_some_and(|word| word == "last")).then(|| "four".into()));
    // The numbered lines of an address are its street, its flat, its district and its town.
    if own.first().is_some_and(|word| word == "line")
        && table.columns.iter().any(|other| {
            words(&other.name).concat().contains("postcode")
                || words(&other.name).iter().any(|word| among(word, "zip postal"))
        })
    {
        own = words(match column.name.chars().next_back() {
            Some('2' | '3') => "address two",
            Some('4') => "town",
            _ => "street",
        });
    }
    // A form asks for Mr or Ms just before the name, and for a job's title after it.
    let is_given_name = |name: &str| among(&words(name).concat(), "firstname givenname forename");
    if own == ["title"] && table.columns.get(id + 1).is_some_and(|next| is_given_name(&next.name)) {
        own = words("honorific");
    }
    let own: Vec<_> = own.iter().map(String::as_str).collect();
    let is_question = own.len() > 1 && among(own[0], QUESTIONS) && !ty.is_text() && !ty.is_moment();
    let comment = column.comment.as_deref().map(words).unwrap_or_default();
    let comment = comment.iter().take_while(|word| !among(word, ENDS_OF_SUBJECT));
    let comment: Vec<_> = comment.take(COMMENT_WORDS).map(String::as_str).collect();
    let of_comment =
        (1..=comment.len()).flat_map(|end| clues(phrases::ending(table, &[], &comment[..end]), 0.4, "its comment"));
    let mut sources = [by_name(table, &context, &own, ty), of_comment.collect(), by_checks(table, id), by_type(ty)];
    for source in &mut sources {
        source.retain(|clue| clue.item.suits(ty) && (!is_question || clue.item.suits == Suits::Flag));
    }
    // Each source of evidence counts once for an item, with its best clue.
    let best = |item: &Item| {
        sources.each_ref().map(|source| {
            let own = source.iter().filter(|clue| std::ptr::eq(clue.item, item));
            own.copied().reduce(|best, clue| if clue.weight > best.weight { clue } else { best })
        })
    };
    let is_named = |item: &&Item| sources.iter().flatten().any(|clue| std::ptr::eq(clue.item, *item));
    let mut ranked: Vec<_> = all()
        .filter(is_named)
        .map(|item| (item, best(item).iter().flatten().map(|clue| clue.weight).sum::<f32>()))
        .collect();
    ranked.sort_by(|left, right| right.1.total_cmp(&left.1));
    let ((item, weight), rival) = (*ranked.first()?, ranked.get(1).map_or(0.0, |(_, weight)| *weight));
    let reasons = best(item).iter().flatten().map(|clue| clue.reason).collect();
    Some(Choice { item, confidence: weight.powi(2) / (weight.powi(2) + 0.5 * rival.powi(2) + 0.8), reasons })
}

fn clues(matches: impl IntoIterator<Item = Match>, trust: f32, reason: &'static str) -> impl Iterator<Item = Clue> {
    matches.into_iter().map(move |found| Clue {
        item: found.item,
        weight: found.weight * trust,
        reason: if found.uses_table { "its name and its table" } else { reason },
    })
}

fn by_name(table: &Table, context: &[String], own: &[&str], ty: &Type) -> Vec<Clue> {
    let first = own.first().filter(|_| own.len() > 1).into_iter();
    let mut found: Vec<_> = first.flat_map(|first| clues(phrases::starting(first), 1.0, "its name")).collect();
    found.extend(by_grammar(context, own).filter(|_| ty.is_whole_number()));
    let mut trust = 1.0;
    // The last word says what a column is, but may be only a qualifier, as in `phone_home`.
    for (before, last) in (0..own.len()).rev().take(3).map(|end| (&own[..end], own[end])) {
        let mut read = |ending: &[&str], doubt: f32, reason| {
            let matches = phrases::ending(table, context, &[before, ending].concat());
            found.extend(clues(matches, trust * doubt, reason));
        };
        read(&[last], 1.0, "its name");
        if ty.is_moment() && !is_in(WHEN, last) {
            read(&[last, "at"], 0.6, "its name");
        }
        if ty.is_text() && last.ends_with('s') {
            read(&[&singular(last)], 0.8, "its name");
        }
        for (head, tail) in phrases::splits(last) {
            let is_compound = head.len() >= 3 && tail.len() >= 4 && !is_english_word(last);
            let matches = phrases::ending(table, context, &[before, &[head, tail]].concat());
            found.extend(clues(
                matches.into_iter().filter(|found| is_compound || found.weight >= 4.0),
                trust * 0.8,
                "its name",
            ));
        }
        if let Some(word) = phrases::corrected(last) {
            found.extend(clues(
                phrases::ending(table, context, &[before, &[word]].concat()),
                trust * 0.7,
                "its name, misspelt",
            ));
        }
        trust *= match ty {
            _ if among(last, QUALIFIERS) => 0.9,
            Type::Text(_) | Type::Bool => 0.45,
            // `price_id` is no price.
            _ if ty.is_number() && !among(last, KEYS) => 0.3,
            _ => break,
        };
    }
    found
}

/// What the form of the words says of a whole number: `retries` is a count, and `synced` a flag.
fn by_grammar(context: &[String], own: &[&str]) -> Option<Clue> {
    let (first, last) = (*own.first()?, *own.last().filter(|last| !among(last, KEYS))?);
    let is_past = last.ends_with("ed") && last.len() > 4;
    let name = match context.last() {
        _ if is_past && among(first, "last date") => "happened",
        Some(subject) if among(subject, "limit quota") => "limit",
        _ if own.iter().any(|word| word.len() > 3 && singular(word) != *word && is_english_word(word)) => "count",
        _ if is_past || last.ends_with("able") => "flag",
        _ => return None,
    };
    Some(Clue {
        item: super::named(name)?,
        weight: if name == "limit" { 2.1 } else { 1.0 },
        reason: "the form of its name",
    })
}

fn by_checks(table: &Table, id: ColumnId) -> Vec<Clue> {
    if !table.checks.iter().any(|check| check.expr.columns() == [id]) {
        return Vec::new();
    }
    let domain = static_domain(table, id, 0);
    let ends = table.columns[id].ty.grid().and_then(|grid| {
        let end = |tick| grid.value(tick).to_int();
        domain.ticks.first().and_then(end).zip(domain.ticks.last().and_then(end))
    });
    let is_told = |text| domain.pattern().is_some_and(|pattern| pattern.matches(text) && !pattern.matches("example"));
    let clue = |item: &'static Item| {
        let weight = if item.telltale.is_some_and(is_told) { 3.0 } else { 1.2 };
        (weight > 2.0 || (ends.is_some() && item.limits == ends)).then_some(Clue { item, weight, reason: "its CHECK" })
    };
    all().filter_map(clue).collect()
}

fn by_type(ty: &Type) -> Vec<Clue> {
    let clue = |item: &'static Item| {
        let reason = match ty {
            Type::Text(text) if text.padded && text.max.is_some_and(|max| item.lengths.contains(&max)) => "its length",
            Type::Text(text) if item.name == "code" && text.max.is_some_and(|max| max <= 6) => "its length",
            Type::Date | Type::Timestamp { .. } if item.name == "happened" => "its type",
            Type::Bool if item.name == "flag" => "its type",
            _ => return None,
        };
        Some(Clue { item, weight: if item.lengths.is_empty() { 0.05 } else { 1.0 }, reason })
    };
    all().filter_map(clue).collect()
}

/// For each cue that the column's item reads, the column that gives it.
pub fn cues(
    table: &Table,
    column: ColumnId,
    item_of: impl Fn(ColumnId) -> Option<&'static Item>,
) -> [Option<ColumnId>; CUES] {
    // `billing_city` goes with `billing_country`.
    let prefix = |id: ColumnId| words(&table.columns[id].name).into_iter().next();
    let gives = |id: ColumnId| item_of(id).filter(|_| id != column && !table.is_linked(id))?.gives;
    let mut found = [None; CUES];
    for cue in item_of(column).filter(|_| !table.is_linked(column)).map_or(&[][..], |item| item.reads) {
        let givers = (0..table.columns.len()).filter(|id| gives(*id) == Some(*cue));
        found[*cue as usize] = givers.min_by_key(|id| prefix(*id) != prefix(column));
    }
    found
}

/// The columns that hold the country, the region and the city that this one lies in.
pub fn surroundings(table: &Table, column: ColumnId) -> [Option<ColumnId>; 3] {
    let found = cues(table, column, |id| choose(table, id));
    [Cue::Country, Cue::Region, Cue::City].map(|cue| found[cue as usize])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::{Column, TableName};

    fn table(name: &str, columns: &[&str], ty: Type) -> Table {
        Table {
            columns: columns.iter().map(|name| Column::new(*name, ty.clone(), "")).collect(),
            ..Table::named(TableName::bare(name))
        }
    }

    fn item(name: &str, column: &str, ty: Type) -> &'static str {
        choose(&table(name, &[column], ty), 0).map_or("", |item| item.name)
    }

    #[test]
    fn the_table_decides_what_a_name_is() {
        assert_eq!(item("customers", "name", Type::TEXT), "full_name");
        assert_eq!(item("products", "name", Type::TEXT), "product");
        assert_eq!(item("Companies", "Name", Type::TEXT), "company");
        assert_eq!(item("customers", "company_name", Type::TEXT), "company");
    }

    #[test]
    fn case_style_qualifiers_and_slips_do_not_matter() {
        for name in ["FirstName", "first_name", "firstname", "billing_first_name"] {
            assert_eq!(item("t", name, Type::TEXT), "first_name", "{name}");
        }
        assert_eq!(item("t", "phone_home", Type::TEXT), "phone");
        assert_eq!(item("t", "email_address", Type::TEXT), "email");
        assert_eq!(item("t", "descripton", Type::TEXT), "text");
        assert_eq!(item("t", "listprice", Type::NUMBER), "price");
    }

    #[test]
    fn the_type_must_suit() {
        assert_eq!(item("t", "email", Type::Bool), "flag");
        assert_eq!(item("t", "created_at", Type::BIGINT), "created");
    }

    #[test]
    fn the_other_columns_decide_the_structure() {
        let chosen = |columns| choose(&table("t", columns, Type::TEXT), 0).unwrap().name;
        assert_eq!(
            [chosen(&["address"]), chosen(&["address", "city"]), chosen(&["address2", "city"])],
            ["address", "street", "address_line_2"]
        );
        assert_eq!([chosen(&["Title", "FirstName"]), chosen(&["title", "body"])], ["honorific", "title"]);
    }

    #[test]
    fn more_evidence_gives_more_confidence() {
        let mut table = table("t", &["c1", "phone"], Type::TEXT);
        table.columns[0].comment = Some("The phone of the owner".into());
        let [weak, strong] = [0, 1].map(|id| weigh(&table, id).unwrap());
        assert_eq!((weak.item.name, &weak.reasons[..]), ("phone", &["its comment"][..]));
        assert!(weak.confidence < 0.5 && strong.confidence > 0.8);
    }
}
