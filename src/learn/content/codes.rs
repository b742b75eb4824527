//! The formats of a column of codes.

use std::collections::BTreeMap;

use super::{Group, rows_of};
use crate::core::value::Value;
use crate::model::{Mask, Shape};
use crate::privacy::{ColumnPolicy, PrivacyFilter, Public};

const FEWEST_IN_FORMAT: usize = 5;
const LONGEST_CODE: usize = 40;
const SHORTEST_HEXADECIMAL: usize = 16;
/// A prefix is part of the format when at least one code in this many has it.
const PREFIX_RARITY: usize = 20;

/// None unless most values are codes. A format that few share might single one out, and is dropped.
pub fn shape(policy: &ColumnPolicy, groups: &[&Group], filter: &PrivacyFilter) -> Option<Shape> {
    let code = |value: &Value| match value {
        Value::Text(text) => is_code(text, policy.is_identifier).then(|| text.to_string()),
        number => number.to_int().filter(|_| policy.is_identifier).map(|number| number.to_string()),
    };
    let codes: Vec<_> =
        groups.iter().filter(|_| policy.may_mask()).filter_map(|group| Some((code(group.value)?, *group))).collect();
    let keep = |(prefix, groups): (&str, Vec<&Group>)| {
        let kept = filter.keep_prefix(policy, prefix, groups.len(), rows_of(groups.iter().copied()));
        kept.filter(|_| groups.len() >= codes.len() / PREFIX_RARITY)
    };
    let prefixes: Vec<_> =
        holders(codes.iter().map(|(code, group)| (prefix(code), *group))).into_iter().filter_map(keep).collect();
    let is_number = groups.first().is_some_and(|group| group.value.as_str().is_none());
    let mask = |code: &String| {
        if let Some(digit) = hexadecimal(code).filter(|_| !is_number) {
            return Mask { prefix: Public::default(), pattern: digit.repeat(code.len()) };
        }
        let prefix = prefixes.iter().find(|kept| ***kept == prefix(code)).cloned().unwrap_or_default();
        let pattern: String = code[prefix.len()..].chars().map(symbol).collect();
        Mask { prefix, pattern: if is_number { pattern.replacen('9', "N", 1) } else { pattern } }
    };
    let mut masks = holders(codes.iter().map(|(code, group)| (mask(code), *group)));
    // A large owner's own format is dropped too, but still shows that the column holds codes.
    let regular: usize = masks.values().map(Vec::len).filter(|count| *count >= FEWEST_IN_FORMAT).sum();
    masks.retain(|_, groups| {
        PrivacyFilter::allows_count(groups.len()) && filter.allows(rows_of(groups.iter().copied()))
    });
    let needed = if policy.is_identifier { 5 } else { 7 };
    let odds = masks.values().zip(0..).flat_map(|(groups, place)| std::iter::repeat_n(place, groups.len())).collect();
    (!masks.is_empty() && regular * 10 >= groups.len() * needed)
        .then(|| Shape::Codes { masks: masks.into_keys().collect(), odds })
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

/// The codes that have each trait.
fn holders<'g, T: Ord>(codes: impl Iterator<Item = (T, &'g Group<'g>)>) -> BTreeMap<T, Vec<&'g Group<'g>>> {
    let mut holders: BTreeMap<T, Vec<_>> = BTreeMap::new();
    codes.for_each(|(own, group)| holders.entry(own).or_default().push(group));
    holders
}
