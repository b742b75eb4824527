//! Parents with no, one and many children, walks through every transition, and the rows that all this takes.

use std::collections::HashSet;

use super::Design;
use crate::core::random::fingerprint;
use crate::core::value::Value;

use crate::plan::{Program, RowRequest, TablePlan, TableRequests};
use crate::schema::TableId;

/// One for the parent with one child, and two for the parent with many. A junction needs two under each of its parents.
const FEWEST_CHILDREN: [usize; 2] = [3, 5];

const MOST_TRIED: u64 = 2000;

/// Whether a design is free to choose the link's parents.
pub fn is_open(table: &TablePlan, link: usize) -> bool {
    !table.is_laid_out(link) && table.links[link].key.tag.is_none() && table.links[link].nulls < 1.0
}

/// Returns the rows of every table. Children come first, since they decide how many parents are needed.
pub fn arrange(program: &Program, design: &Design, requests: &mut [TableRequests]) -> Vec<(TableId, u64)> {
    let mut rows = vec![0; program.tables.len()];
    // A cycle's first table is the parent of its last, which a second round takes care of.
    for id in design.chosen.iter().rev().chain(design.chosen.iter().rev()) {
        let (table, own, links) = (&program.tables[*id], &mut requests[*id], &design.tables[id].links);
        let in_keys = |link: &&usize| {
            let columns = &table.links[**link].key.columns;
            table.table.keys.iter().any(|key| columns.iter().all(|column| key.columns().contains(column)))
        };
        let is_without = |request: &&RowRequest, link: usize| {
            table.links[link].key.columns.iter().any(|column| request.cell(*column) == Some(&Value::Null))
        };
        let fewest = FEWEST_CHILDREN[usize::from(links.iter().filter(in_keys).count() > 1)];
        let needed = links.iter().map(|link| {
            fewest
                + usize::from(table.links[*link].key.parent == *id)
                + own.slots.values().filter(|request| is_without(request, *link)).count()
        });
        rows[*id] = needed.chain([own.slots.len(), rows[*id] as usize, 1]).max().unwrap_or(1) as u64;
        if let Some(history) = table.history() {
            let (tours, wanted) = (history.chain.tours(), std::mem::take(&mut rows[*id]));
            own.walks.clear();
            for walk in tours.iter().cycle() {
                if rows[*id] >= wanted && own.walks.len() >= tours.len().max(rows[table.links[0].key.parent] as usize) {
                    break;
                }
                rows[*id] += walk.len() as u64;
                own.walks.push(walk.clone());
            }
        }
        give_parents(table, links, rows[*id], own);
        for (key, parent) in own.slots.values().flat_map(|request| &request.parents) {
            let parent_rows = &mut rows[program.schema.key(*key).parent];
            *parent_rows = (*parent_rows).max(parent + 1);
        }
        // Where nothing chooses the parents, a unique key may still need one for each row.
        for (_, link) in
            table.links.iter().enumerate().filter(|(place, link)| !links.contains(place) && link.key.parent != *id)
        {
            let needed = match own.walks.len() {
                0 if table.table.keys.iter().any(|key| key.columns().contains(&link.key.columns[0])) => rows[*id],
                walks @ 1.. if link.key.id == table.links[0].key.id => walks as u64,
                _ => 1,
            };
            rows[link.key.parent] = rows[link.key.parent].max(needed);
        }
    }
    rows.into_iter().enumerate().map(|(id, rows)| (id, rows.max(1))).collect()
}

/// The first parent gets no child and the second gets one. The other rows crowd under as few as their unique keys allow.
fn give_parents(table: &TablePlan, links: &[usize], rows: u64, own: &mut TableRequests) {
    let (mut taken, mut served, mut side) = (HashSet::new(), HashSet::new(), 1_u64);
    let keys: Vec<_> = table.table.keys.iter().map(|key| key.columns()).collect();
    let is_in = |link: usize, key: &[usize]| key.contains(&table.links[link].key.columns[0]);
    let key_id = |link: usize| table.links[link].key.id;
    for slot in 0..rows {
        let request = own.slots.entry(slot).or_default();
        let mut open: Vec<_> = links
            .iter()
            .copied()
            .filter(|link| table.links[*link].key.columns.iter().all(|column| request.cell(*column).is_none()))
            .collect();
        // In its own table a row comes after its parent, and the last row is the one with no child.
        for link in open.extract_if(.., |link| table.links[*link].key.parent == table.id) {
            let is_single = table.table.is_unique(&table.links[link].key.columns);
            let is_chained = is_single || (slot > 1 && served.insert(link));
            request
                .parents
                .extend(slot.checked_sub(1).map(|previous| (key_id(link), if is_chained { previous } else { 0 })));
        }
        request.parents.extend(open.extract_if(.., |link| served.insert(*link)).map(|link| (key_id(link), 1)));
        request.parents.extend(
            open.extract_if(.., |link| !keys.iter().any(|key| is_in(*link, key))).map(|link| (key_id(link), 2)),
        );
        // An entry with a part that is not requested is taken to be new.
        let entries = |request: &RowRequest| -> Vec<u64> {
            let part = |column: &usize| match (
                request.cell(*column),
                links.iter().find(|link| table.links[**link].key.columns.contains(column)),
            ) {
                (Some(value), _) if value.is_present() => Some(fingerprint([value])),
                (None, Some(link)) => request.parents.get(&key_id(*link)).copied(),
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
            open.iter().zip(0..).for_each(|(link, digit)| _ = request.parents.insert(key_id(*link), 2 + place(digit)));
            if entries(request).iter().all(|entry| !taken.contains(entry)) {
                break;
            }
        }
        taken.extend(entries(request));
    }
}
