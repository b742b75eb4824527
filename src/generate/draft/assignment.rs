//! Dealing a link's slots to the rows that they suit. Slots only change hands, so the fan-out stays as it was laid out.

use std::collections::HashMap;

use rayon::prelude::*;

use super::{Editor, RowBuilder};
use crate::core::random::fingerprint;
use crate::core::value::Row;
use crate::generate::ParentColumns;
use crate::generate::links::{ParentAssignment, nearby};
use crate::schema::ColumnId;

const SWAP_TRIES: u32 = 150;
/// Swapping stops once this many rows more have found no seat than have found one.
const MOST_FAILED_SWAPS: i64 = 300;

impl RowBuilder<'_> {
    pub(super) fn seat(&mut self, index: usize, kept: &[ParentColumns]) {
        let parent_picker = &self.parent_pickers[index];
        if index == 0 || parent_picker.link.key.tag.is_some() || parent_picker.slots() == 0 {
            return;
        }
        let learned = parent_picker.link.learned.filter(|_| parent_picker.link.per.is_none());
        let partners =
            self.partners(index).filter(|_| parent_picker.link.family.is_some() || parent_picker.link.per.is_some());
        let (affinity, has_conditions) = (
            learned.and_then(|learned| learned.affinity.as_ref()),
            learned.is_some_and(|learned| !learned.conditions.is_empty()),
        );
        if learned.is_some_and(|learned| learned.rule.is_some())
            || (affinity.is_none() && !has_conditions && partners.is_none())
        {
            return;
        }
        let editor = |position: u32| Editor { builder: self, position: position.into(), kept };
        let address = parent_picker.address.named("seating");
        let chance = |side: u64, place: u32| address.at(side).at(place.into()).bits() as u32;
        // A row that wants no parent is last, where the slots run out.
        let wish = |position: u32| {
            let Some(affinity) = affinity else { return 0 };
            let (editor, row) = (editor(position), editor(position).with_parents_before(index));
            let leaf = affinity.tree.leaf(|term| editor.read(term, &row), &mut address.at(position.into()).stream());
            leaf.at(address.stratum(position.into(), self.rows)).wrapping_sub(1)
        };
        let class = |slot: u32| {
            let parent = affinity.zip(parent_picker.locate(slot.into()));
            parent.map_or(0, |(affinity, (parent, _))| {
                affinity.classes.of(&editor(0).read_of_parent(affinity.term, parent)).into()
            })
        };
        let ranked = |count: u64, key: &(dyn Fn(u32) -> (u32, u32) + Sync)| {
            let mut places: Vec<_> = (0..count as u32).collect();
            places.par_sort_by_cached_key(|place| key(*place));
            places
        };
        let row_of_rank = ranked(self.rows, &|position| (wish(position), chance(0, position)));
        let mut slot_of_rank = ranked(parent_picker.slots(), &|slot| (class(slot), chance(1, slot)));
        self.swap_misfits(index, partners, &row_of_rank, &mut slot_of_rank, kept);
        let mut rank_of_row = vec![0; row_of_rank.len()];
        row_of_rank.iter().zip(0..).for_each(|(position, rank)| rank_of_row[*position as usize] = rank);
        self.parent_pickers[index].seating = Some(ParentAssignment { rank_of_row, slot_of_rank });
    }

    /// The columns of earlier links that are unique together with this link's.
    fn partners(&self, index: usize) -> Option<Vec<ColumnId>> {
        let own = &self.plan.links[index].key.columns;
        let is_earlier =
            |column: &ColumnId| self.plan.links[..index].iter().any(|link| link.key.columns.contains(column));
        let keys = self.plan.keys.iter().filter(|key| key.filter.is_none()).filter_map(|key| key.plain_columns());
        let mut partners = keys.filter(|key| own.iter().all(|column| key.contains(column) && !is_earlier(column)));
        partners.find_map(|mut key| {
            key.retain(|column| !own.contains(column));
            (!key.is_empty() && key.iter().all(is_earlier)).then_some(key)
        })
    }

    /// Trades slots between rows of nearby ranks, until none repeats a pair of parents or breaks a condition.
    fn swap_misfits(
        &self,
        index: usize,
        partners: Option<Vec<ColumnId>>,
        rows: &[u32],
        slots: &mut [u32],
        kept: &[ParentColumns],
    ) {
        let parent_picker = &self.parent_pickers[index];
        let parent = |slot: u32| parent_picker.locate(slot.into()).map_or(0, |(parent, _)| parent);
        let editor = |rank: usize| Editor { builder: self, position: rows[rank].into(), kept };
        let partner = |rank: usize, row: &Row| {
            partners.as_ref().map_or(rank as u64, |columns| fingerprint(columns.iter().map(|id| &row[*id])))
        };
        let look = |(rank, slot): (usize, &u32)| {
            let row = editor(rank).with_parents_before(index);
            (partner(rank, &row), editor(rank).accepts(index, parent(*slot), &row))
        };
        let (groups, is_accepted): (Vec<_>, Vec<_>) = slots.par_iter().enumerate().map(look).unzip();
        let mut seated: HashMap<(u64, usize), u32> = HashMap::new();
        groups
            .iter()
            .zip(&*slots)
            .filter(|_| partners.is_some())
            .for_each(|(group, slot)| *seated.entry((*group, parent(*slot))).or_default() += 1);
        let has_conditions = parent_picker.link.learned.is_some_and(|learned| !learned.conditions.is_empty());
        let (stream, mut failures) = (&mut parent_picker.address.named("swaps").stream(), 0);
        for rank in 0..slots.len() {
            let taken = |rank: usize, slot: u32| seated.get(&(groups[rank], parent(slot))).copied().unwrap_or(0);
            if (is_accepted[rank] && taken(rank, slots[rank]) <= 1) || failures > MOST_FAILED_SWAPS {
                continue;
            }
            let accepts = |rank: usize, slot: u32| {
                !has_conditions || editor(rank).accepts(index, parent(slot), &editor(rank).with_parents_before(index))
            };
            let trades = |other: &usize| {
                let deals = [(rank, slots[*other]), (*other, slots[rank])];
                deals.iter().all(|(rank, slot)| taken(*rank, *slot) == 0)
                    && deals.iter().all(|(rank, slot)| accepts(*rank, *slot))
            };
            let found = (0..SWAP_TRIES).map(|boldness| nearby(rank as u32, slots.len(), boldness, stream)).find(trades);
            failures += if found.is_some() { -1 } else { 1 };
            let Some(other) = found else { continue };
            for (rank, from, to) in [(rank, slots[rank], slots[other]), (other, slots[other], slots[rank])]
                .into_iter()
                .filter(|_| partners.is_some())
            {
                seated.entry((groups[rank], parent(from))).and_modify(|count| *count -= 1);
                *seated.entry((groups[rank], parent(to))).or_default() += 1;
            }
            slots.swap(rank, other);
        }
    }
}
