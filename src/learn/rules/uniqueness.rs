//! Keys that hold but are not declared.

use std::collections::HashSet;

use super::Trial;
use crate::core::random::{Address, fingerprint};
use crate::items;
use crate::learn::evidence::{Evidence, key_hash};
use crate::model::{Level, Shape};
use crate::schema::ColumnId;
use crate::schema::names::among;

const MOST_KEYS: usize = 4;
const FEWEST_ROWS: usize = 20;
/// Items that name one row. Others, such as a person's name, are unique in a sample only by chance.
const IDENTIFYING: &str = "email username slug sku barcode reference code national_id account_number";

/// One parent to a row is not here: it shows in the parent's family sizes.
pub fn find(evidence: &Evidence) -> Vec<Vec<String>> {
    let table = evidence.table;
    let singles = (0..table.columns.len()).filter(|id| is_identifier(evidence, *id)).map(|id| vec![id]);
    let links: Vec<_> = table.foreign_keys.iter().filter(|key| key.tag.is_none()).map(|key| &key.columns).collect();
    let is_discrete = |id: &ColumnId| {
        evidence.observed[*id]
            .as_ref()
            .is_some_and(|observed| observed.distinct > 1 && observed.distinct * 2 < evidence.rows().len())
    };
    let mut pairs = Vec::new();
    for (place, link) in links.iter().enumerate() {
        let others = links[place + 1..]
            .iter()
            .map(|other| other.to_vec())
            .chain((0..table.columns.len()).filter(is_discrete).map(|id| vec![id]));
        let is_new = |other: &Vec<ColumnId>| {
            !table.is_unique(&[&link[..], other].concat()) && !other.iter().any(|id| link.contains(id))
        };
        let partners = others.filter(is_new).filter(|other| are_unique_together(evidence, link, other));
        pairs.extend(partners.map(|other| [&link[..], &other].concat()));
    }
    let undeclared = singles.chain(pairs).filter(|columns| !table.is_unique(columns));
    undeclared.take(MOST_KEYS).map(|columns| table.column_names(&columns)).collect()
}

fn is_identifier(evidence: &Evidence, id: ColumnId) -> bool {
    let Some(observed) = &evidence.observed[id] else { return false };
    let (content, present) = (&observed.content, evidence.rows().iter().filter(|row| row[id].is_present()).count());
    let item = match &content.rest {
        Shape::MadeUp { item: Some(item), .. } => Some(&**item),
        _ => items::choose(evidence.table, id).map(|item| item.name),
    };
    // Points that are all different though crowded, as a calendar's days are.
    let is_crowded = content
        .scale
        .zip(content.span())
        .is_some_and(|(scale, (low, high))| (present as f64).powi(2) > 40.0 * (high - low) / scale.step);
    let is_made_up = content.levels.contains(&Level::Other)
        && (matches!(content.rest, Shape::Codes { .. }) || item.is_some_and(|item| among(item, IDENTIFYING)));
    present >= FEWEST_ROWS
        && if is_made_up { observed.distinct * 100 >= present * 99 } else { is_crowded && observed.distinct == present }
}

fn are_unique_together(evidence: &Evidence, first: &[ColumnId], second: &[ColumnId]) -> bool {
    let rows = evidence.rows();
    let repeats = |partner: &dyn Fn(usize) -> usize| {
        let entries: Vec<_> = (0..rows.len())
            .filter_map(|row| Some(fingerprint([key_hash(&rows[row], first)?, key_hash(&rows[partner(row)], second)?])))
            .collect();
        (entries.len(), entries.len() - entries.iter().collect::<HashSet<_>>().len())
    };
    let (entries, broken) = repeats(&|row| row);
    broken * 100 <= entries && {
        let (_, broken_by_chance) = repeats(&|row| Address::root(0).shuffle(row as u64, rows.len() as u64) as usize);
        Trial { rows: entries, broken, broken_by_chance }.is_rule() && broken_by_chance >= 10 * broken
    }
}
