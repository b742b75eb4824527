//! What holds among the children of one parent: they are numbered, or exactly one is of a kind.

use super::{PendingRule, Trial};
use crate::core::value::Value;
use crate::learn::families::Families;
use crate::model::Rule;
use crate::schema::ColumnId;

const FEWEST_FAMILIES: usize = 10;
const MOST_FAMILIES: usize = 3000;
const MOST_KINDS: usize = 8;

/// Rules for the child table's columns.
pub fn find(families: &Families) -> Vec<(ColumnId, PendingRule)> {
    let child = families.child;
    let members: Vec<_> =
        families.members.iter().flatten().filter(|members| !members.is_empty()).take(MOST_FAMILIES).collect();
    if members.iter().filter(|members| members.len() > 1).count() < FEWEST_FAMILIES {
        return Vec::new();
    }
    let rule = |id: ColumnId| -> Option<PendingRule> {
        let cell = |row: &u32| &families.rows[*row as usize][id];
        // By chance, a family has the values of rows from all over the table.
        let all: Vec<_> = members.iter().copied().flatten().collect();
        let values = |ours: usize, theirs: usize| -> Vec<&Value> {
            let stranger = |place: usize| {
                all[crate::core::random::Address::root(ours as u64).at(place as u64).bits() as usize % all.len()]
            };
            members[ours]
                .iter()
                .enumerate()
                .map(|(place, own)| cell(if ours == theirs { own } else { stranger(place) }))
                .collect()
        };
        let passes = |test: &dyn Fn(Vec<&Value>) -> bool| {
            Trial::passed(members.len(), |ours, theirs| Some(test(values(ours, theirs)))).is_some()
        };
        let counts_from = |first: i64, values: Vec<&Value>| {
            let mut numbers: Vec<_> =
                values.iter().map(|value| if let Value::Int(number) = value { Some(*number) } else { None }).collect();
            numbers.sort_unstable();
            numbers.into_iter().zip(first..).all(|(number, wanted)| number == Some(wanted))
        };
        let link = families.link.clone();
        if let Some(first) = [1, 0].into_iter().find(|first| passes(&|values| counts_from(*first, values))) {
            return Some(Box::new(move |_| Some(Rule::Numbers { link, first })));
        }
        let mut kinds: Vec<&Value> = Vec::new();
        for value in all.iter().map(|row| cell(row)) {
            kinds.extend((!kinds.contains(&value) && kinds.len() <= MOST_KINDS).then_some(value));
        }
        let is_single = |kind: &&Value| passes(&|values| values.iter().filter(|value| *value == kind).count() == 1);
        let few = kinds.iter().copied().filter(|_| kinds.len() <= MOST_KINDS);
        let value = few.chain([&Value::Null]).find(is_single)?.clone();
        Some(Box::new(move |content| Some(Rule::OnePerParent { link, value: content.kept(&value)? })))
    };
    let is_drawn = |id: &ColumnId| !child.is_linked(*id) && child.columns[*id].generated.is_none();
    (0..child.columns.len()).filter(is_drawn).filter_map(|id| Some((id, rule(id)?))).collect()
}
