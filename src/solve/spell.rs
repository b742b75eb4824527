//! Making text that a pattern matches: at random, or the nth of all such texts.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use crate::core::random::Stream;

/// Longer repeats than this are made only when the pattern or a length demands them.
const USUAL_REPEATS: u32 = 7;
const MOST_COPIES: u64 = 500;

/// The most characters, and the most steps, that spelling a pattern may take.
pub const LONGEST: u64 = 100_000;

pub struct Speller<'a> {
    pub stream: &'a mut Stream,
    /// A realistic text, used for the first open-ended stretch that can hold it.
    pub filler: Option<&'a str>,
    /// About how long the text should be.
    pub length: Option<usize>,
}

impl Speller<'_> {
    pub fn spell(&mut self, tree: &Hir) -> String {
        let mut text = String::new();
        self.append(tree, &mut text, 1);
        let is_open_ended = !tree.properties().look_set_suffix_any().contains(Look::End);
        text.extend(self.filler.filter(|_| is_open_ended));
        text
    }

    /// `copies` is how often the repeats around it have it spelt.
    fn append(&mut self, tree: &Hir, text: &mut String, copies: u64) {
        match tree.kind() {
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
            HirKind::Class(class) => {
                let mut symbols = members(class);
                if symbols.iter().any(char::is_ascii_alphanumeric) {
                    symbols.retain(char::is_ascii_alphanumeric);
                }
                text.extend(symbols.get(self.stream.below(symbols.len())));
            }
            HirKind::Capture(group) => self.append(&group.sub, text, copies),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.append(part, text, copies)),
            HirKind::Alternation(branches) => {
                let branch = self.stream.pick(branches);
                self.append(branch, text, copies);
            }
            HirKind::Repetition(repeat) => {
                let max = repeat.max.unwrap_or(u32::MAX);
                if let Some(stretch) = self.fill(&repeat.sub, repeat.min, max) {
                    return text.push_str(&stretch);
                }
                let missing = self.length.map(|length| length.saturating_sub(text.len()) as u32);
                let (low, high) =
                    missing.map_or((repeat.min, repeat.min + USUAL_REPEATS), |missing| (missing / 2, missing));
                // A CHECK with repeats inside repeats is met as well by a short text.
                let max = if copies > MOST_COPIES { repeat.min } else { max.min(repeat.min.max(LONGEST as u32)) };
                let times = self.stream.between(low.clamp(repeat.min, max).into(), high.clamp(repeat.min, max).into());
                (0..times).for_each(|_| self.append(&repeat.sub, text, copies.saturating_mul(times as u64)));
            }
        }
    }

    /// The filler, reduced to the symbols that the stretch allows.
    fn fill(&mut self, unit: &Hir, min: u32, max: u32) -> Option<String> {
        let HirKind::Class(class) = unit.kind() else { return None };
        let allowed = members(class);
        let variants = |symbol: char| [symbol, symbol.to_ascii_lowercase(), symbol.to_ascii_uppercase()];
        let convert = |symbol| {
            let options = if symbol == ' ' { [' ', '-', '_'] } else { variants(symbol) };
            options.into_iter().find(|option| allowed.contains(option))
        };
        let stretch: String = self.filler?.chars().filter_map(convert).take(max as usize).collect();
        let is_usable = min < max && stretch.len() >= min.max(3) as usize;
        is_usable.then(|| self.filler.take()).map(|_| stretch)
    }
}

/// The most that [`Speller`] makes of it where no length is asked for, with an empty part counted as a character.
pub fn longest(tree: &Hir) -> u64 {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(_) => 1,
        HirKind::Literal(literal) => literal.0.len() as u64,
        HirKind::Capture(group) => longest(&group.sub),
        HirKind::Concat(parts) => parts.iter().map(longest).fold(0, u64::saturating_add),
        HirKind::Alternation(branches) => branches.iter().map(longest).max().unwrap_or(0),
        HirKind::Repetition(repeat) => {
            let times = repeat.min.saturating_add(USUAL_REPEATS).min(repeat.max.unwrap_or(u32::MAX));
            longest(&repeat.sub).saturating_mul(times.into())
        }
    }
}

/// How many texts the pattern spells; `u64::MAX` if there is no end to them.
pub fn count(tree: &Hir) -> u64 {
    let anchors = tree.properties();
    let is_whole = anchors.look_set_prefix().contains(Look::Start) && anchors.look_set_suffix().contains(Look::End);
    if is_whole { ways(tree) } else { u64::MAX }
}

fn ways(tree: &Hir) -> u64 {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Literal(_) => 1,
        HirKind::Class(class) => members(class).len() as u64,
        HirKind::Capture(group) => ways(&group.sub),
        HirKind::Concat(parts) => parts.iter().map(ways).fold(1, u64::saturating_mul),
        HirKind::Alternation(branches) => branches.iter().map(ways).fold(0, u64::saturating_add),
        HirKind::Repetition(repeat) => repeat.max.map_or(u64::MAX, |max| {
            let each = ways(&repeat.sub);
            (repeat.min..=max).map(|times| each.saturating_pow(times)).fold(0, u64::saturating_add)
        }),
    }
}

pub fn nth(tree: &Hir, mut index: u64) -> String {
    let in_sequence = |parts: &mut dyn Iterator<Item = &Hir>, mut index: u64| {
        let spell_part = |part| {
            let base = ways(part).max(1);
            let digit = index % base;
            index /= base;
            nth(part, digit)
        };
        parts.map(spell_part).collect()
    };
    // Skips whole blocks of texts until the index falls inside one.
    let mut lands_in = |size: u64| index.checked_sub(size).map(|rest| index = rest).is_none();
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => String::new(),
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Class(class) => members(class).get(index as usize).into_iter().collect(),
        HirKind::Capture(group) => nth(&group.sub, index),
        HirKind::Concat(parts) => in_sequence(&mut parts.iter(), index),
        HirKind::Alternation(branches) => {
            branches.iter().find(|branch| lands_in(ways(branch))).map(|branch| nth(branch, index)).unwrap_or_default()
        }
        HirKind::Repetition(repeat) => {
            let each = ways(&repeat.sub);
            let times =
                (repeat.min..=repeat.max.unwrap_or(repeat.min)).find(|times| lands_in(each.saturating_pow(*times)));
            in_sequence(&mut std::iter::repeat_n(&*repeat.sub, times.unwrap_or(0) as usize), index)
        }
    }
}

/// The printable ASCII members of a class, or its first few members if it has none.
fn members(class: &Class) -> Vec<char> {
    let ranges: Vec<(char, char)> = match class {
        Class::Unicode(class) => class.iter().take(64).map(|range| (range.start(), range.end())).collect(),
        Class::Bytes(class) => class.iter().map(|range| (range.start().into(), range.end().into())).collect(),
    };
    let printable: Vec<char> = ranges.iter().flat_map(|(low, high)| *low.max(&' ')..=*high.min(&'~')).collect();
    if printable.is_empty() { ranges.iter().flat_map(|(low, high)| *low..=*high).take(64).collect() } else { printable }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::core::random::Address;
    use crate::schema::Pattern;

    #[test]
    fn counting_spells_every_match_once() {
        let pattern = Pattern::regex("^(ab|[x-z])-[0-2]{1,2}$", false).unwrap();
        let texts: HashSet<_> = (0..count(&pattern.tree)).map(|index| nth(&pattern.tree, index)).collect();
        assert_eq!(texts.len(), 4 * 12);
        assert!(texts.iter().all(|text| pattern.matches(text)));
    }

    #[test]
    fn a_realistic_text_fills_an_open_stretch() {
        let pattern = Pattern::regex("^x_[a-z_]+$", false).unwrap();
        let mut speller = Speller { stream: &mut Address::root(1).stream(), filler: Some("Oak Table"), length: None };
        assert_eq!(speller.spell(&pattern.tree), "x_oak_table");
    }
}
