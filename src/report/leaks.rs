//! Identifying values and whole rows that both sides have, beside what chance would give.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use statrs::distribution::{DiscreteCDF, Poisson};

use super::Subject;
use super::figures::Shared;
use super::side::Sample;
use crate::core::random::{Address, fingerprint};
use crate::core::value::{Row, Value};
use crate::generate::made_up_like;
use crate::items::{self, Item, Maker, Privacy};
use crate::model::{Content, Shape, column_of};
use crate::privacy::PrivacyFilter;
use crate::schema::names::among;
use crate::schema::{ColumnId, Type};
use crate::solve::static_domain;

/// Personal, but shared by too many people to single one out.
const COMMON_ITEMS: &str =
    "first_name last_name middle_name postcode house_number address_line_2 user_agent pin diagnosis";
const SHORTEST_IDENTIFIER: usize = 6;
/// One match of this length is a leak, where nothing that is made up ever matches.
const TELLING_LENGTH: usize = 11;
/// How many values are made up, to see how often they meet the source's.
const CONTROLS: std::ops::RangeInclusive<usize> = 20_000..=200_000;
const IMPROBABLE: f64 = 1e-6;

/// Columns that together may single someone out.
struct Identifier<'a> {
    parts: Vec<(ColumnId, &'a Content, Option<&'static Item>)>,
    /// What the privacy filter lets through.
    kept: HashSet<String>,
}

pub fn shared_values(subject: &Subject, source: &Sample, target: &Sample) -> Vec<Shared> {
    let table = target.table;
    let part = |id: ColumnId| {
        let (column, learned) = (&table.columns[id], subject.learned.column(&table.columns[id].name)?);
        let content = learned
            .content
            .as_ref()
            .filter(|content| content.scale.is_none() && learned.listed.is_none() && !table.is_linked(id))?;
        let resembled =
            if let Shape::MadeUp { item: Some(item), .. } = &content.rest { items::named(item) } else { None };
        let is_kept = column.ty.is_number() || column.ty == Type::Uuid && subject.has_real_numbers;
        let is_counted = column.sequence.is_some() || (is_kept && table.primary_key() == Some(vec![id]));
        // The schema itself may leave only a few values.
        (!is_counted && static_domain(table, id, 0).size(&column.ty) > 1_000_000).then_some((
            id,
            content,
            resembled.or(items::choose(table, id)),
        ))
    };
    let parts: Vec<_> = (0..table.columns.len()).filter_map(part).collect();
    let is_common =
        |item: &Item| among(item.name, COMMON_ITEMS) || matches!(item.privacy, Privacy::Category | Privacy::Place);
    let named = |name: &str| parts.iter().find(|(.., item)| item.is_some_and(|item| item.name == name)).copied();
    let alone = parts.iter().filter(|(.., item)| !item.is_some_and(is_common)).map(|part| vec![*part]);
    let kept = subject.learned.disclosures().into_iter().flat_map(|disclosure| disclosure.values);
    let kept: HashSet<_> = kept.map(|value| value.to_lowercase()).collect();
    let identifiers: Vec<_> =
        alone.chain(named("first_name").zip(named("last_name")).map(|(first, last)| vec![first, last])).collect();
    identifiers
        .into_par_iter()
        .filter_map(|parts| Identifier { parts, kept: kept.clone() }.compare(subject, source, target))
        .collect()
}

impl Identifier<'_> {
    fn compare(&self, subject: &Subject, source: &Sample, target: &Sample) -> Option<Shared> {
        let columns: Vec<_> = self.parts.iter().map(|(id, ..)| target.table.columns[*id].name.clone()).collect();
        let held = |sample: &Sample| {
            let ids: Vec<_> = columns.iter().map(|name| column_of(sample.table, name)).collect::<Option<_>>()?;
            let texts = |row: &Row| self.texts(&ids.iter().map(|id| &row[*id]).collect::<Vec<_>>());
            Some(sample.rows.iter().flat_map(texts).collect::<HashSet<_>>())
        };
        let (real, made) = (held(source).filter(|real| !real.is_empty())?, held(target)?);
        let matches: Vec<_> = made.intersection(&real).collect();
        let (hits, draws) = if matches.is_empty() { (HashMap::new(), 1) } else { self.control(subject, target, &real) };
        let chance = |hits: &u32| 1.0 - (1.0 - f64::from(*hits) / draws as f64).max(0.0).powf(target.rows.len() as f64);
        let by_chance: f64 =
            crate::core::stats::sorted(hits.values().map(chance)).iter().fold(0.0, |sum, chance| sum + chance);
        let is_real_contact = |text: &str| text.contains('@') && !text.contains(' ') && !text.contains("example");
        let is_telling = |text: &&String| is_real_contact(text) || (hits.is_empty() && text.len() >= TELLING_LENGTH);
        let is_approved = subject.has_copies || self.parts.iter().any(|(id, ..)| subject.lets_through(*id));
        let is_beyond_chance = is_improbable(
            matches.len(),
            by_chance + target.rows.len() as f64 / draws as f64,
            real.len().min(made.len()),
        ) || matches.iter().any(is_telling);
        Some(Shared::new(columns, (matches.len(), made.len()), by_chance, is_beyond_chance, is_approved))
    }

    /// How often each real value comes up among values that are made up as a lookalike's would be, and among how many.
    fn control(&self, subject: &Subject, target: &Sample, real: &HashSet<String>) -> (HashMap<String, u32>, usize) {
        let (draws, mut hits) = ((40 * target.rows.len()).clamp(*CONTROLS.start(), *CONTROLS.end()), HashMap::new());
        for draw in 0..draws as u64 {
            let row = Address::root(draw).named("control");
            let made = |(id, content, item): &(ColumnId, &Content, Option<&Item>)| {
                let (column, stream) = (&target.table.columns[*id], &mut row.at(*id as u64).stream());
                let serial = target.table.is_unique(&[*id]).then_some(draw % target.rows.len() as u64);
                let mut maker = Maker { locales: subject.locales, serial, ..Maker::new(stream, row, &column.ty, 0) };
                made_up_like(content, *item, row, &mut maker).and_then(|value| column.ty.fit(value)).unwrap_or_default()
            };
            let values: Vec<_> = self.parts.iter().map(made).collect();
            for text in self.texts(&values.iter().collect::<Vec<_>>()).into_iter().filter(|text| real.contains(text)) {
                *hits.entry(text).or_default() += 1;
            }
        }
        (hits, draws)
    }

    /// One for each leaf of an array or a document.
    fn texts(&self, values: &[&Value]) -> Vec<String> {
        let mut texts = Vec::new();
        match values {
            [value] => leaves(value, &mut texts),
            _ if values.iter().all(|value| value.is_present()) => {
                texts.push(values.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "))
            }
            _ => {}
        }
        let telling =
            texts.into_iter().filter(|text| text.len() >= SHORTEST_IDENTIFIER).map(|text| text.trim().to_lowercase());
        // A number is the same however it is spaced.
        let is_phone = self.parts[0].2.is_some_and(|item| item.name == "phone");
        let telling = telling.map(|text| {
            if is_phone && text.bytes().filter(u8::is_ascii_digit).count() >= SHORTEST_IDENTIFIER {
                text.replace(|symbol: char| !symbol.is_ascii_digit(), "")
            } else {
                text
            }
        });
        telling.filter(|text| !self.kept.contains(text)).collect()
    }
}

fn leaves(value: &Value, texts: &mut Vec<String>) {
    let parsed = value.as_str().filter(|text| text.starts_with(['{', '['])).and_then(|_| value.to_json());
    match (value, parsed) {
        (_, Some(json)) => leaves(&Value::json(json), texts),
        (Value::Array(items), _) => items.iter().for_each(|item| leaves(item, texts)),
        (Value::Json(json), _) => {
            let inner = json
                .as_array()
                .into_iter()
                .flatten()
                .chain(json.as_object().into_iter().flat_map(|object| object.values()));
            inner
                .map(Value::from_json_leaf)
                .filter(|inner| !matches!(inner, Value::Int(_)))
                .for_each(|inner| leaves(&inner, texts));
        }
        (Value::Text(_) | Value::Bytes(_) | Value::Int(1_000_000..), _) if value.micros().is_none() => {
            texts.push(value.to_string())
        }
        _ => {}
    }
}

/// The expectation is only an estimate, so it is given room, but never more than half way to the `most` that can match.
fn is_improbable(matches: usize, expected: f64, most: usize) -> bool {
    let generous = (2.0 * expected).min((expected + most as f64) / 2.0);
    matches > 0 && Poisson::new(generous).is_ok_and(|law| law.sf(matches as u64 - 1) < IMPROBABLE)
}

/// Rows that agree in every column but their keys.
pub fn copied_rows(subject: &Subject, source: &Sample, target: &Sample) -> Option<Shared> {
    let table = target.table;
    let is_content = |id: &ColumnId| {
        let column = &table.columns[*id];
        let is_surrogate = column.sequence.is_some()
            || (table.primary_key() == Some(vec![*id]) && (column.ty.is_number() || column.ty == Type::Uuid));
        !is_surrogate && !table.is_linked(*id) && column.generated.is_none()
    };
    let (own, theirs): (Vec<_>, Vec<_>) = (0..table.columns.len())
        .filter(is_content)
        .filter_map(|id| Some((id, column_of(source.table, &table.columns[id].name)?)))
        .unzip();
    if own.is_empty() || subject.learned.is_copied || source.rows.is_empty() || target.rows.is_empty() {
        return None;
    }
    let (hash, mut real) = (
        |row: &Row, columns: &[ColumnId]| fingerprint(columns.iter().map(|id| &row[*id])),
        HashMap::<u64, usize>::new(),
    );
    source.rows.iter().for_each(|row| *real.entry(hash(row, &theirs)).or_default() += 1);
    let (rows, made) = (target.rows.len(), &target.rows);
    let matches = made.iter().filter(|row| real.contains_key(&hash(row, &own))).count();
    // Chance is how often a real row equals another, or how often the target's columns do when they are mixed up.
    let twins = real.values().filter(|count| **count > 1).sum::<usize>() as f64 / source.rows.len() as f64;
    let mixed = (0..rows)
        .filter(|row| {
            real.contains_key(&fingerprint(own.iter().enumerate().map(|(turn, id)| &made[(row + turn) % rows][*id])))
        })
        .count();
    let by_chance = (twins * rows as f64).max(mixed as f64);
    // A source that is too small to learn from gives a lookalike nothing, so any match in it is a copy.
    let is_unlearned = !PrivacyFilter::allows_count(source.rows.len())
        && source
            .rows
            .iter()
            .any(|row| theirs.iter().any(|id| row[*id].as_str().is_some_and(|text| text.len() >= TELLING_LENGTH)));
    // A row of nothing but common values describes no one, and a faithful lookalike is bound to repeat it.
    let is_particular = |(own, theirs): (&ColumnId, &ColumnId)| {
        let content = subject.learned.column(&table.columns[*own].name).and_then(|column| column.content.as_ref());
        let distinct: HashSet<_> = source.rows.iter().map(|row| fingerprint([&row[*theirs]])).collect();
        content.is_some_and(|content| content.share(|level| level.value().is_none()) > 0.5)
            && distinct.len() >= (source.rows.len() / 10).min(500)
    };
    let is_beyond_chance = if is_unlearned {
        matches > 0
    } else {
        own.len() > 2
            && own.iter().zip(&theirs).any(is_particular)
            && is_improbable(matches, by_chance + rows as f64 / source.rows.len() as f64, rows)
    };
    let is_approved = subject.has_copies;
    Some(Shared::new(table.column_names(&own), (matches, rows), by_chance, is_beyond_chance, is_approved))
}
