//! The formats of a column of codes.

use std::collections::BTreeMap;

use super::{Group, rows_of};
use crate::core::value::Value;
use crate::learn::people::Voices;
use crate::learn::privacy::{GROUP, Treatment};
use crate::model::{Mask, Shape};

const LONGEST_CODE: usize = 40;
const SHORTEST_HEXADECIMAL: usize = 16;
/// A prefix is part of the format when at least one code in this many has it.
const PREFIX_RARITY: usize = 20;

/// None unless most values are codes. A format that few share might single one out, and is dropped.
pub fn shape(treatment: &Treatment, groups: &[&Group], voices: &Voices) -> Option<Shape> {
    let code = |value: &Value| match value {
        Value::Text(text) => is_code(text, treatment.is_identifier).then(|| text.to_string()),
        number => number.to_int().filter(|_| treatment.is_identifier).map(|number| number.to_string()),
    };
    let codes: Vec<_> =
        groups.iter().filter(|_| treatment.may_mask()).filter_map(|group| Some((code(group.value)?, *group))).collect();
    let mut prefixes = tally(codes.iter().map(|(code, group)| (prefix(code), *group)), voices);
    prefixes.retain(|prefix, count| *count >= codes.len() / PREFIX_RARITY && treatment.may_keep_prefix(prefix));
    let is_number = groups.first().is_some_and(|group| group.value.as_str().is_none());
    let mask = |code: &String| {
        if let Some(digit) = hexadecimal(code).filter(|_| !is_number) {
            return Mask { prefix: String::new(), pattern: digit.repeat(code.len()) };
        }
        let prefix = Some(prefix(code)).filter(|prefix| prefixes.contains_key(prefix)).unwrap_or_default();
        let pattern: String = code[prefix.len()..].chars().map(symbol).collect();
        Mask { prefix: prefix.into(), pattern: if is_number { pattern.replacen('9', "N", 1) } else { pattern } }
    };
    let masked: Vec<_> = codes.iter().map(|(code, group)| (mask(code), *group)).collect();
    let counts = tally(masked.iter().cloned(), voices);
    // A large owner's own format is dropped too, but still shows that the column holds codes.
    let mut common: BTreeMap<&Mask, usize> = BTreeMap::new();
    masked.iter().for_each(|(mask, _)| *common.entry(mask).or_default() += 1);
    let regular: usize = common.into_values().filter(|count| *count >= GROUP).sum();
    let needed = if treatment.is_identifier { 5 } else { 7 };
    let odds = counts.values().zip(0..).flat_map(|(count, place)| std::iter::repeat_n(place, *count)).collect();
    (!counts.is_empty() && regular * 10 >= groups.len() * needed)
        .then(|| Shape::Codes { masks: counts.into_keys().collect(), odds })
}

fn is_code(text: &str, is_identifier: bool) -> bool {
    let is_upper = !text.bytes().any(|byte| byte.is_ascii_lowercase());
    let has_digit = text.bytes().any(|byte| byte.is_ascii_digit());
    let is_wordless = if text.contains(' ') {
        is_upper && has_digit
    } else {
        is_identifier || has_digit || text.len() <= 3 || (text.len() <= 6 && is_upper)
    };
    text.is_ascii() && text.len() <= LONGEST_CODE && is_wordless
}

/// The mask's symbol for each digit of a code such as a UUID without its dashes.
fn hexadecimal(code: &str) -> Option<&'static str> {
    let is_long = code.len() >= SHORTEST_HEXADECIMAL && code.contains(char::is_alphabetic);
    let is_among = |digits: &str| is_long && code.chars().all(|symbol| digits.contains(symbol));
    [("0123456789abcdef", "x"), ("0123456789ABCDEF", "X")]
        .into_iter()
        .find(|(digits, _)| is_among(digits))
        .map(|(_, symbol)| symbol)
}

/// The letters and punctuation before a code's first digit, or up to its first separator.
fn prefix(code: &str) -> &str {
    let separated = code.find(['-', '_', '/', ':']).map(|end| end + 1);
    &code[..[code.find(|symbol: char| symbol.is_ascii_digit()), separated].into_iter().flatten().min().unwrap_or(0)]
}

fn symbol(symbol: char) -> char {
    match symbol {
        '0'..='9' => '9',
        'A'..='Z' => 'A',
        'a'..='z' => 'a',
        other => other,
    }
}

/// How many codes have each trait, of the traits that a group shares.
fn tally<'g, T: Ord>(codes: impl Iterator<Item = (T, &'g Group<'g>)>, voices: &Voices) -> BTreeMap<T, usize> {
    let mut holders: BTreeMap<T, Vec<_>> = BTreeMap::new();
    codes.for_each(|(own, group)| holders.entry(own).or_default().push(group));
    holders.retain(|_, groups| groups.len() >= GROUP && voices.is_group(rows_of(groups.iter().copied())));
    holders.into_iter().map(|(own, groups)| (own, groups.len())).collect()
}
