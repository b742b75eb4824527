//! Choosing a parent for one foreign key.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

use rayon::prelude::*;

use super::families::{Families, RELUCTANT};
use super::sizes::BARREN;
use crate::core::random::{Address, Fingerprints, Stream, fingerprint};
use crate::core::value::{Record, RecordMut, Value};
use crate::generate::{Existing, ParentColumns, keys};
use crate::model::{FamilyModel, Histogram, LinkModel};
use crate::plan::{Field, Link, TablePlan};

/// Parents by the hash of some of their key's columns, each with the running total of the group's slots.
type Index = HashMap<u64, Vec<(u32, u32)>>;

pub struct ParentPicker<'a> {
    pub link: &'a Link,
    pub address: Address,

    /// The parents that a row may have, if not all of the first `visible`.
    eligible: Option<Vec<u32>>,
    visible: usize,
    families: Families,
    /// The rows that the families are laid out for.
    positions: Range<u64>,
    pub assignment: Option<ParentAssignment>,
    /// For a link that matches a term: the parents that have each value, once for each of their slots.
    slots_by_term: HashMap<u64, Vec<u32>>,
    /// By the set of the key's columns that a row already holds, as bits.
    indexes: RwLock<HashMap<u64, Arc<Index>>>,
}

/// How a link's rows are to be shared among its parents.
pub struct Sharing<'a> {
    pub family: Option<&'a FamilyModel>,
    /// The place of the first parent that should get any, if there are enough from there on.
    pub first_new: usize,
    pub rows: u64,
    /// Under one parent.
    pub most: u64,
    /// The parent has a total of them, which is more useful if it is not empty.
    pub is_summed: bool,
}

/// Which slot each row has, where that is not left to chance. Slots of neighbouring ranks have like parents.
pub struct ParentAssignment {
    pub rank_of_row: Vec<u32>,
    pub slot_of_rank: Vec<u32>,
}

/// A rank that is further from `rank` the bolder it is.
pub fn nearby(rank: u32, ranks: usize, boldness: u32, stream: &mut Stream) -> usize {
    let reach = (ranks as i64 / 200 + 8) << (boldness / 3).min(10);
    let rank = i64::from(rank).min(ranks as i64 - 1);
    stream.between((rank - reach).max(0), (rank + reach).min(ranks as i64 - 1)) as usize
}

impl<'a> ParentPicker<'a> {
    pub fn new(link: &'a Link, address: Address) -> Self {
        Self {
            link,
            address,

            eligible: None,
            visible: 0,
            families: Families::default(),
            positions: 0..0,
            assignment: None,
            slots_by_term: HashMap::new(),
            indexes: RwLock::default(),
        }
    }

    /// Makes the `visible` parents available, but for those that no row could have.
    pub fn admit(
        &mut self,
        plan: &TablePlan,
        parents: &ParentColumns,
        visible: Range<usize>,
        existing: Option<&Existing>,
        clock: i64,
    ) {
        let key = &self.link.key;
        let borrowed = plan.borrowed.iter().filter_map(|(cell, path)| match (&path.hops[..], path.field) {
            ([hop], Field::Column(theirs)) if hop.id == key.id => Some((*cell, theirs)),
            _ => None,
        });
        let borrowed: Vec<_> = borrowed.collect();
        let decided = || key.written().chain(borrowed.iter().map(|(cell, _)| *cell));
        let groups: Vec<_> =
            plan.checks.iter().filter(|group| decided().any(|id| group.columns.contains(&id))).collect();
        let taken: Vec<_> =
            existing.iter().flat_map(|existing| &existing.entries).filter(|(_, entries)| !entries.is_empty()).collect();
        let mut row = vec![Value::Unset; plan.columns.len()];
        let mut is_eligible = |parent: &u32| {
            self.fill(parents, *parent as usize, &mut row);
            borrowed.iter().for_each(|(cell, theirs)| row[*cell] = parents.get(*theirs, *parent as usize));
            let fits = |id: &usize| {
                let (ty, value) = (&plan.table.columns[*id].ty, &row[*id]);
                value.is_present()
                    && (plan.table.storage.is_loosely_typed && !key.is_inferred || ty.store(value).is_some())
            };
            let is_taken = |(index, entries): &&(usize, Arc<Fingerprints>)| {
                let entry = plan.table.keys.get(*index).and_then(|key| keys::entry(key, &row, clock));
                entry.is_some_and(|entry| entries.contains(&entry))
            };
            key.columns.iter().all(fits)
                && !taken.iter().any(is_taken)
                && groups.iter().all(|group| group.broken(&row).is_none())
        };
        let all = visible.start as u32..visible.end as u32;
        // Evenly spaced keys all fit if the first and the last do.
        let is_run =
            parents.run(&key.parent_columns).is_some() && plan.table.columns[key.columns[0]].ty.is_whole_number();
        if is_run
            && groups.is_empty()
            && taken.is_empty()
            && all.start == 0
            && all.clone().take(1).chain(all.clone().next_back()).all(|parent| is_eligible(&parent))
        {
            (self.eligible, self.visible, self.indexes) = (None, visible.end, RwLock::default());
            return;
        }
        let eligible: Vec<u32> = all.filter(is_eligible).collect();
        (self.eligible, self.visible) = ((eligible.len() < visible.end).then_some(eligible), visible.end);
        self.indexes = RwLock::default();
    }

    pub fn lay_out(&mut self, sharing: &Sharing, parents: &ParentColumns) {
        let Sharing { family, first_new, rows, mut most, is_summed } = *sharing;
        if let Some(per) = &self.link.per {
            self.narrow(1, |parent| parent >= first_new);
            let count = self.count() as u64;
            // A parent that is to have none can still take what the others leave.
            let size = |index| {
                (per.least as f64
                    + (self.address.stratum(index, count) * (most + 1).saturating_sub(per.least) as f64).floor())
                .max(0.01) as f32
            };
            let weights: Vec<_> = (0..count).map(size).collect();
            (self.families, self.positions) = (Families::apportion(&weights, rows, per.least, most), 0..rows);
            return;
        }
        let slots = (rows as f64 * (1.0 - self.link.nulls)).round() as u64;
        let sizes = self.link.family.and_then(|family| parents.sizes.get(family));

        if let Some(sizes) = sizes {
            let is_single = family.is_some_and(|family| family.sizes.at(1.0) == 1);
            let needed = slots.div_ceil(if is_single { 1 } else { most.max(1) }) as usize;
            self.narrow(needed, |parent| parent >= first_new);
            self.narrow(slots.div_ceil(most.max(1)) as usize, |parent| sizes[parent] != BARREN);
            most = if is_single && slots <= self.count() as u64 { most.min(1) } else { most };
        } else if first_new > 0 {
            self.narrow(slots.div_ceil(most.max(1)) as usize, |parent| parent >= first_new);
        }
        let by_key = self.link.learned.as_ref().and_then(|learned| self.lookup_weights(learned, parents));
        let is_never_childless = by_key.is_none() || family.is_some_and(|family| family.sizes.at(0.0) > 0);
        let least = if sizes.is_some() {
            is_never_childless
        } else {
            is_summed || by_key.is_none() && slots >= 2 * self.count() as u64
        };
        let weight = |index: usize| match sizes {
            Some(sizes) => sizes[self.nth(index)].max(RELUCTANT),
            None => self.address.at(index as u64).stream().log_normal(1.0, 0.7) as f32,
        };
        let weights = by_key.unwrap_or_else(|| (0..self.count()).into_par_iter().map(weight).collect());
        (self.families, self.positions) = (Families::apportion(&weights, slots, least.into(), most), 0..rows);
    }

    /// Lays out one generation of a table that refers to itself, under the one before, whose family sizes are given.
    pub fn lay_out_generation(&mut self, sizes: &Histogram, positions: Range<u64>, most: u64) {
        let count = self.count() as u64;
        let size =
            |index| sizes.at((self.address.at(positions.start).shuffle(index, count) as f64 + 0.5) / count as f64);
        let weights: Vec<_> = (0..count).map(|index| (size(index) as f32).max(RELUCTANT)).collect();
        (self.families, self.positions) =
            (Families::apportion(&weights, positions.end - positions.start, 1, most), positions);
    }

    pub fn lay_out_sizes(&mut self, sizes: &[usize]) {
        let ends = sizes.iter().scan(0, |end, size| {
            *end += *size as u32;
            Some(*end)
        });
        self.families = Families::ending_at(ends.collect());
        self.positions = 0..self.families.slots();
    }

    /// Leaves only the preferred parents, if there are enough of them.
    pub fn narrow(&mut self, needed: usize, is_preferred: impl Fn(usize) -> bool) {
        let all = (0..self.count()).map(|index| self.nth(index) as u32);
        let preferred: Vec<_> = all.filter(|parent| is_preferred(*parent as usize)).collect();
        if (needed.max(1)..self.count()).contains(&preferred.len()) {
            self.eligible = Some(preferred);
        }
    }

    /// Groups the slots by the hash of a term of their parents. A parent that has no slot is a last resort.
    pub fn group_by(&mut self, hash: impl Fn(usize) -> u64) {
        let mut groups: HashMap<u64, Vec<u32>> = HashMap::new();
        for (index, is_spare) in
            [false, true].into_iter().flat_map(|is_spare| (0..self.count()).map(move |index| (index, is_spare)))
        {
            let (parent, size) = (self.nth(index), self.families.size(index) as usize);
            let group = groups.entry(hash(parent)).or_default();

            group.extend(std::iter::repeat_n(parent as u32, if is_spare { group.is_empty().into() } else { size }));
        }
        self.slots_by_term = groups;
    }

    /// A parent whose term has this hash, by weight.
    pub fn matching(&self, hash: u64, stream: &mut Stream) -> Option<usize> {
        self.slots_by_term.get(&hash).map(|parents| *stream.pick(parents) as usize)
    }

    /// The parent of a slot, and the slot's number in that family.
    #[inline]
    pub fn locate(&self, slot: u64) -> Option<(usize, u64)> {
        self.families.locate(slot).map(|(index, number)| (self.nth(index), number))
    }

    pub fn locate_all(&self, slots: &[Option<u64>]) -> Vec<Option<(usize, u64)>> {
        let (mut index, mut family) = (0, 0..0);
        let locate = |slot: &Option<u64>| {
            let slot = (*slot)?;
            if !family.contains(&slot) {
                (index, family) = self.families.family_of(slot)?;
            }
            Some((self.nth(index), slot - family.start))
        };
        slots.iter().map(locate).collect()
    }

    /// A parent by weight: one like the row's planned parent if there is an assignment, and less so as `boldness` grows.
    pub fn alternative(&self, row: Option<u64>, boldness: u32, stream: &mut Stream) -> Option<usize> {
        let assigned = self
            .assignment
            .as_ref()
            .and_then(|assignment| Some((assignment, *assignment.rank_of_row.get(row? as usize)?)));
        let slot = match assigned {
            Some((assignment, rank)) => {
                *assignment.slot_of_rank.get(nearby(rank, assignment.slot_of_rank.len(), boldness, stream))?
            }
            None => stream.below(self.slots() as usize) as u32,
        };
        self.locate(slot.into()).map(|(parent, _)| parent)
    }

    /// None unless the parents are the source's own lookup rows.
    fn lookup_weights(&self, learned: &LinkModel, parents: &ParentColumns) -> Option<Vec<f32>> {
        let shares: HashMap<_, _> =
            learned.by_key.iter().map(|(key, share)| (fingerprint(key.iter().map(|part| &**part)), *share)).collect();
        let key = |index| self.link.key.parent_columns.iter().map(move |id| parents.get(*id, self.nth(index)));
        let share = |index| shares.get(&fingerprint(key(index))).copied();
        let known: Vec<_> = (0..if shares.is_empty() { 0 } else { self.count() }).map(share).collect();
        let others = known.iter().filter(|share| share.is_none()).count();
        let rest = (1.0 - learned.by_key.iter().map(|(_, share)| share).sum::<f64>()) / others as f64;
        (others < known.len())
            .then(|| known.iter().map(|share| (share.unwrap_or(rest) as f32).max(RELUCTANT * 1e-3)).collect())
    }

    pub fn count(&self) -> usize {
        self.eligible.as_ref().map_or(self.visible, Vec::len)
    }

    pub fn nth(&self, index: usize) -> usize {
        self.eligible.as_ref().map_or(index, |eligible| eligible[index] as usize)
    }

    pub fn families(&self) -> &Families {
        &self.families
    }

    pub fn slots(&self) -> u64 {
        self.families.slots()
    }

    /// The slot of this link that the layout gives a row. The owner's rows stay in order.
    pub fn slot_of(&self, position: u64, is_owner: bool) -> Option<u64> {
        let place = position.checked_sub(self.positions.start).filter(|_| position < self.positions.end)?;
        Some(match &self.assignment {
            Some(assignment) => (*assignment.slot_of_rank.get(assignment.rank_of_row[place as usize] as usize)?).into(),
            None if is_owner => place,
            None => self.address.shuffle(place, self.positions.end - self.positions.start),
        })
    }

    /// A parent that agrees with the key's columns that the row already holds; `preferred` if it does.
    pub fn choose(
        &self,
        parents: &ParentColumns,
        row: &dyn Record,
        preferred: Option<usize>,
        stream: &mut Stream,
    ) -> Option<usize> {
        let key = &self.link.key;
        let held = || (0..key.columns.len()).filter(|part| !row.cell(key.columns[*part]).is_unset());
        let wanted = || fingerprint(held().map(|part| row.cell(key.columns[part])));
        let hash_of = |parent| fingerprint(held().map(|part| parents.get(key.parent_columns[part], parent)));
        let bits = held().fold(0, |bits, part| bits | 1_u64 << (part % 64));
        if let Some(parent) = preferred.filter(|parent| bits == 0 || hash_of(*parent) == wanted()) {
            return Some(parent);
        }
        if bits == 0 {
            let weighted = self.families.locate(stream.bits() % self.slots().max(1)).filter(|_| stream.chance(0.7));
            return (self.count() > 0)
                .then(|| self.nth(weighted.map_or_else(|| stream.below(self.count()), |(index, _)| index)));
        }
        let known = self.indexes.read().unwrap_or_else(PoisonError::into_inner).get(&bits).cloned();
        let index = known.unwrap_or_else(|| {
            let mut index = Index::new();
            for (place, parent) in (0..self.count()).map(|place| (place, self.nth(place))) {
                let group = index.entry(hash_of(parent)).or_default();
                let size = self.families.size(place);
                group.push((parent as u32, size + group.last().map_or(0, |(_, total)| *total)));
            }
            self.indexes.write().unwrap_or_else(PoisonError::into_inner).entry(bits).or_insert(Arc::new(index)).clone()
        });
        let group = index.get(&wanted())?;
        let slot = stream.below(group[group.len() - 1].1 as usize) as u32;
        // A row that is drawn again may take any parent, or a full key could never be filled.
        let weighted = group
            .get(group.partition_point(|(_, total)| *total <= slot))
            .filter(|_| preferred.is_some() || stream.chance(0.7));
        Some(weighted.unwrap_or_else(|| stream.pick(group)).0 as usize)
    }

    pub fn fill(&self, parents: &ParentColumns, parent: usize, row: &mut dyn RecordMut) {
        let key = &self.link.key;
        for (own, theirs) in key.columns.iter().zip(&key.parent_columns) {
            row.set(*own, parents.get(*theirs, parent));
        }
        if let Some((column, label)) = &key.tag {
            row.set(*column, Value::text(&**label));
        }
    }
}
