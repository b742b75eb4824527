//! What holds among the children of one parent: they are numbered, or exactly one is of a kind.

use std::collections::HashMap;

use super::{PendingRule, Trial};
use crate::core::random::{Address, fingerprint};
use crate::core::value::Value;
use crate::learn::families::Families;
use crate::model::Rule;
use crate::schema::ColumnId;

const FEWEST_FAMILIES: usize = 10;
const MOST_FAMILIES: usize = 3000;
const MOST_PARTITIONS: usize = 12;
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
            let stranger = |place: usize| all[Address::root(ours as u64).at(place as u64).bits() as usize % all.len()];
            members[ours]
                .iter()
                .enumerate()
                .map(|(place, own)| cell(if ours == theirs { own } else { stranger(place) }))
                .collect()
        };
        let passes = |test: &dyn Fn(Vec<&Value>) -> bool| {
            Trial::passed(members.len(), |ours, theirs| Some(test(values(ours, theirs)))).is_some()
        };
        let link = families.link.clone();
        if let Some(first) = [1, 0].into_iter().find(|first| passes(&|values| counts_from(*first, values))) {
            return Some(Box::new(move |_| Some(Rule::Numbers { link, first, within: Vec::new() })));
        }
        if let Some((first, within)) = numbered_within(families, &members, id) {
            let within = child.column_names(&within);
            return Some(Box::new(move |_| Some(Rule::Numbers { link, first, within })));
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

fn counts_from(first: i64, values: Vec<&Value>) -> bool {
    let mut numbers: Vec<_> =
        values.iter().map(|value| if let Value::Int(number) = value { Some(*number) } else { None }).collect();
    numbers.sort_unstable();
    numbers.into_iter().zip(first..).all(|(number, wanted)| number == Some(wanted))
}

/// The first number, and one or two columns by which the count starts again, as it does each year for invoices.
fn numbered_within(families: &Families, members: &[&Vec<u32>], id: ColumnId) -> Option<(i64, Vec<ColumnId>)> {
    let (child, row) = (families.child, |place: &u32| &families.rows[*place as usize]);
    let is_counter = child.columns[id].ty.is_whole_number() && !child.is_unique(&[id]);
    let first = members.iter().copied().flatten().filter(|_| is_counter).filter_map(|own| row(own)[id].to_int()).min();
    let first = first.filter(|first| (0..=1).contains(first))?;
    let others = (0..child.columns.len()).filter(|other| *other != id && !families.key.columns.contains(other));
    let others: Vec<_> = others.filter(|other| !child.is_unique(&[*other])).take(MOST_PARTITIONS).collect();
    let pairs =
        others.iter().flat_map(|one| others.iter().filter(move |two| one < *two).map(move |two| vec![*one, *two]));
    let is_numbered = |within: &Vec<ColumnId>| {
        let (mut counted, mut broken, mut long) = (0, 0, 0);
        for family in members {
            let mut groups: HashMap<u64, Vec<&Value>> = HashMap::new();
            for own in family.iter().map(row) {
                groups.entry(fingerprint(within.iter().map(|other| &own[*other]))).or_default().push(&own[id]);
            }
            for values in groups.into_values() {
                (counted, long) = (counted + 1, long + usize::from(values.len() > 1));
                broken += usize::from(!counts_from(first, values));
            }
            if broken > 3 + counted / 25 {
                return false;
            }
        }
        broken * 100 <= counted && long >= FEWEST_FAMILIES.max(10 * broken)
    };
    others.iter().map(|other| vec![*other]).chain(pairs).find(is_numbered).map(|within| (first, within))
}
