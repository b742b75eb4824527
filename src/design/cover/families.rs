//! Parents with no, one and many children, walks through every transition, and the rows that all this takes.

use std::collections::{BTreeMap, HashSet};

use super::TableDesign;
use crate::core::random::fingerprint;
use crate::core::value::Value;
use crate::generate::{Pin, Steering, TableOverrides};
use crate::plan::{Plan, TablePlan};
use crate::schema::TableId;

/// One for the parent with one child, and two for the parent with many. A junction needs two under each of its parents.
const FEWEST_CHILDREN: [usize; 2] = [3, 5];

const MOST_TRIED: u64 = 2000;

/// Whether a design is free to choose the link's parents.
pub fn is_open(plan: &Plan, id: TableId, link: usize) -> bool {
    let (table, own) = (&plan.tables[id], &plan.tables[id].links[link]);
    own.per.is_none()
        && own.key.tag.is_none()
        && own.nulls < 1.0
        && !(link == 0 && (table.history.is_some() || table.directions.tree.is_some()))
}

/// Returns the rows of every table. Children come first, since they decide how many parents are needed.
pub fn arrange(
    plan: &Plan,
    chosen: &[TableId],
    designs: &BTreeMap<TableId, TableDesign>,
    steering: &mut Steering,
) -> Vec<(TableId, u64)> {
    let mut rows = vec![0; plan.tables.len()];
    // A cycle's first table is the parent of its last, which a second round takes care of.
    for id in chosen.iter().rev().chain(chosen.iter().rev()) {
        let (table, Some(course)) = (&plan.tables[*id], steering.get_mut(id)) else { continue };
        let links = &designs[id].links;
        let in_keys = |link: &&usize| {
            table
                .table
                .keys
                .iter()
                .any(|key| table.links[**link].key.columns.iter().all(|column| key.columns().contains(column)))
        };
        let is_without = |pin: &&Pin, link: usize| {
            table.links[link].key.columns.iter().any(|column| pin.cells.get(column) == Some(&Value::Null))
        };
        let fewest = FEWEST_CHILDREN[usize::from(links.iter().filter(in_keys).count() > 1)];
        let needed = links.iter().map(|link| {
            fewest
                + usize::from(table.links[*link].key.parent == *id)
                + course.pins.values().filter(|pin| is_without(pin, *link)).count()
        });
        rows[*id] = needed.chain([course.pins.len(), rows[*id] as usize, 1]).max().unwrap_or(1) as u64;
        if let Some(history) = &table.history {
            let (tours, wanted) = (history.chain.tours(), std::mem::take(&mut rows[*id]));
            course.walks.clear();
            for walk in tours.iter().cycle() {
                if rows[*id] >= wanted
                    && course.walks.len() >= tours.len().max(rows[table.links[0].key.parent] as usize)
                {
                    break;
                }
                rows[*id] += walk.len() as u64;
                course.walks.push(walk.clone());
            }
        }
        give_parents(table, *id, links, rows[*id], course);
        for (link, parent) in course.pins.values().flat_map(|pin| &pin.parents) {
            let parent_rows = &mut rows[table.links[*link].key.parent];
            *parent_rows = (*parent_rows).max(parent + 1);
        }
        // Where nothing chooses the parents, a unique key may still need one for each row.
        for (_, link) in
            table.links.iter().enumerate().filter(|(place, link)| !links.contains(place) && link.key.parent != *id)
        {
            let needed = if !course.walks.is_empty() && link.key.id == table.links[0].key.id {
                course.walks.len() as u64
            } else if table.table.keys.iter().any(|key| key.columns().contains(&link.key.columns[0]))
                && course.walks.is_empty()
            {
                rows[*id]
            } else {
                1
            };
            rows[link.key.parent] = rows[link.key.parent].max(needed);
        }
    }
    rows.into_iter().enumerate().map(|(id, rows)| (id, rows.max(1))).collect()
}

/// The first parent gets no child and the second gets one. The other rows crowd under as few as their unique keys allow.
fn give_parents(table: &TablePlan, id: TableId, links: &[usize], rows: u64, course: &mut TableOverrides) {
    let (mut taken, mut served, mut side) = (HashSet::new(), HashSet::new(), 1_u64);
    let keys: Vec<_> = table.table.keys.iter().map(|key| key.columns()).collect();
    let is_in = |link: usize, key: &[usize]| key.contains(&table.links[link].key.columns[0]);
    for position in 0..rows {
        let pin = course.pins.entry(position).or_default();
        let mut open: Vec<_> = links
            .iter()
            .copied()
            .filter(|link| table.links[*link].key.columns.iter().all(|column| !pin.cells.contains_key(column)))
            .collect();
        // In its own table a row comes after its parent, and the last row is the one with no child.
        for link in open.extract_if(.., |link| table.links[*link].key.parent == id) {
            let is_single = table.table.is_unique(&table.links[link].key.columns);
            pin.parents.extend(
                position.checked_sub(1).map(|previous| {
                    (link, if is_single || (position > 1 && served.insert(link)) { previous } else { 0 })
                }),
            );
        }
        pin.parents.extend(open.extract_if(.., |link| served.insert(*link)).map(|link| (link, 1)));
        pin.parents.extend(open.extract_if(.., |link| !keys.iter().any(|key| is_in(*link, key))).map(|link| (link, 2)));
        // An entry with a part that is not pinned is taken to be new.
        let entries = |pin: &Pin| -> Vec<u64> {
            let part = |column: &usize| match (
                pin.cells.get(column),
                links.iter().find(|link| table.links[**link].key.columns.contains(column)),
            ) {
                (Some(value), _) if value.is_present() => Some(fingerprint([value])),
                (None, Some(link)) => pin.parents.get(link).copied(),
                _ => None,
            };
            let own = keys.iter().filter(|key| open.iter().any(|link| is_in(*link, key)));
            own.filter_map(|key| {
                Some(fingerprint([fingerprint(key), fingerprint(key.iter().map(part).collect::<Option<Vec<_>>>()?)]))
            })
            .collect()
        };
        // The combinations of the parents so far are tried, and then one more parent for every link, which must be free.
        let tried = side.saturating_pow(open.len() as u32).min(MOST_TRIED);
        for number in 0..=tried {
            side += u64::from(number == tried);
            let place =
                |digit: u32| if number == tried { side - 1 } else { number / side.saturating_pow(digit) % side };
            open.iter().zip(0..).for_each(|(link, digit)| _ = pin.parents.insert(*link, 2 + place(digit)));
            if entries(pin).iter().all(|entry| !taken.contains(entry)) {
                break;
            }
        }
        taken.extend(entries(pin));
    }
}
