//! Permutations, combinations and groups. Each is numbered, so that a unique column can use them all.

use super::literal::literal;
use super::{Data, Node};
use crate::core::error::Result;
use crate::core::random::Stream;
use crate::core::value::Value;
use crate::schema::Type;

const LONGEST: u64 = 1000;

pub struct Arrangement {
    /// One for each place if they are groups, and else the only one.
    sets: Vec<Vec<Value>>,
    length: usize,
    kind: Kind,
    separator: String,
    /// `u64::MAX` stands for plenty.
    pub size: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Groups,
    Permutation(Replacement),
    Combination(Replacement),
}

#[derive(Clone, Copy, PartialEq)]
enum Replacement {
    None,
    Full,
    /// No element follows itself.
    Partial,
}

impl Arrangement {
    pub(super) fn new(node: &Node, column: &Node) -> Result<Self> {
        let separator = node.get("separator").or(column.get("separator")).map_or(Ok(""), Node::text)?.into();
        if node.key == "groups" {
            let sets = node.list()?.iter().map(elements).collect::<Result<Vec<_>>>()?;
            let size = sets.iter().map(|set| set.len() as u64).fold(1, u64::saturating_mul);
            return Ok(Self { length: sets.len(), sets, kind: Kind::Groups, separator, size });
        }
        let set = elements(node.need("of")?)?;
        let (count, options) = (
            set.len() as u64,
            [("none", Replacement::None), ("full", Replacement::Full), ("partial", Replacement::Partial)],
        );
        let length = node.get("length").map_or(Ok(count), |length| length.count(LONGEST))?;
        let replacement =
            node.get("replacement").map_or(Ok(Replacement::None), |replacement| replacement.one_of(&options))?;
        let kind =
            if node.key == "permutation" { Kind::Permutation(replacement) } else { Kind::Combination(replacement) };
        let size = match kind {
            Kind::Combination(Replacement::Partial) => {
                return Err(node.error(r#"a combination has no order, so its replacement is "none" or "full""#));
            }
            Kind::Combination(Replacement::Full) => binomial(count + length - 1, length),
            Kind::Combination(_) => binomial(count, length),
            _ => (0..length).map(|place| options_at(replacement, count, place)).fold(1, u64::saturating_mul),
        };
        if size == 0 || length == 0 {
            return Err(node.error(format_args!("{count} elements have no {} of length {length}", node.key)));
        }
        Ok(Self { sets: vec![set], length: length as usize, kind, separator, size })
    }

    /// The one at `index`, or any if there is none: a list where the type holds one, and else a text.
    pub fn value(&self, index: Option<u64>, ty: Option<&Type>, stream: &mut Stream) -> Value {
        let elements = self.elements(index, stream).into_iter();
        match ty {
            Some(Type::Array(_) | Type::Json) => Value::Array(elements.cloned().collect()),
            _ => Value::text(elements.map(Value::to_string).collect::<Vec<_>>().join(&self.separator)),
        }
    }

    fn elements(&self, mut index: Option<u64>, stream: &mut Stream) -> Vec<&Value> {
        let (count, whole) = (self.sets[0].len(), index);
        let mut digit = |base: usize| match &mut index {
            Some(rest) => (std::mem::replace(rest, *rest / base as u64) % base as u64) as usize,
            None => stream.below(base),
        };
        let mut distinct = |count: usize| {
            let mut left: Vec<_> = (0..count).collect();
            (0..self.length).map(|_| left.remove(digit(left.len()))).collect::<Vec<_>>()
        };
        let places = match self.kind {
            Kind::Permutation(Replacement::None) => distinct(count),
            Kind::Combination(replacement) => {
                // A rising choice among more elements, with each pick moved down by its place, is one with repeats.
                let shift = usize::from(replacement == Replacement::Full);
                let count = count + shift * (self.length - 1);
                let mut rising = whole.map_or_else(|| distinct(count), |index| subset(count, self.length, index));
                rising.sort_unstable();
                rising.into_iter().enumerate().map(|(place, pick)| pick - shift * place).collect()
            }
            Kind::Permutation(Replacement::Partial) => {
                let first = digit(count);
                let next = |last: &usize| Some((last + 1 + digit(count.max(2) - 1)) % count);
                std::iter::successors(Some(first), next).take(self.length).collect()
            }
            Kind::Permutation(Replacement::Full) => (0..self.length).map(|_| digit(count)).collect(),
            Kind::Groups => self.sets.iter().map(|set| digit(set.len())).collect(),
        };
        places.into_iter().zip(self.sets.iter().cycle()).map(|(place, set)| &set[place]).collect()
    }
}

fn options_at(replacement: Replacement, count: u64, place: u64) -> u64 {
    match replacement {
        Replacement::None => count.saturating_sub(place),
        Replacement::Partial if place > 0 => count - 1,
        _ => count,
    }
}

/// A text's characters, or a list's values.
fn elements(node: &Node) -> Result<Vec<Value>> {
    let elements: Vec<_> = match &node.data {
        Data::Text(text) if !text.is_empty() => text.chars().map(|symbol| Value::text(symbol.to_string())).collect(),
        _ => node.list()?.iter().map(literal).collect(),
    };
    if elements.len() as u64 > LONGEST {
        return Err(node.error(format_args!("{} may have at most {LONGEST} elements", node.key)));
    }
    match elements.iter().enumerate().find(|(place, element)| elements[..*place].contains(element)) {
        Some((_, twice)) => Err(node.error(format_args!("{} has {twice} twice", node.key))),
        None => Ok(elements),
    }
}

fn binomial(count: u64, chosen: u64) -> u64 {
    let Some(others) = count.checked_sub(chosen) else { return 0 };
    let grow =
        |ways: u64, step: u64| u64::try_from(u128::from(ways) * u128::from(count - step) / u128::from(step + 1)).ok();
    (0..chosen.min(others)).try_fold(1, grow).unwrap_or(u64::MAX)
}

/// The subsets are numbered in lexical order.
fn subset(count: usize, length: usize, mut index: u64) -> Vec<usize> {
    let mut chosen = Vec::new();
    for element in 0..count {
        let Some(after) = (length - chosen.len()).checked_sub(1) else { break };
        match index.checked_sub(binomial((count - element - 1) as u64, after as u64)) {
            Some(rest) => index = rest,
            None => chosen.push(element),
        }
    }
    chosen
}
