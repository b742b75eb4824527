//! Choosing a parent for one foreign key.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

use super::families::Families;
use super::rivals::Turn;
use super::tenants::{NO_TENANT, Quotas, Tenant};
use crate::core::random::{Address, Fingerprints, Stream, fingerprint};
use crate::core::value::{Record, RecordMut, Value};
use crate::generate::{Existing, ParentColumns, keys};

use crate::plan::{Field, Link, TablePlan};
use crate::schema::{ColumnId, Table};

/// Parents by the hash of some of their key's columns, each with the running total of the group's slots.
type Index = HashMap<u64, Vec<(u32, u32)>>;

pub struct ParentPicker<'a> {
    pub link: &'a Link,
    pub address: Address,
    /// The type column, and what it says.
    tag: Option<(ColumnId, Value)>,

    /// The parents that a row may have, if not all of the first `visible`.
    pub(super) eligible: Option<Vec<u32>>,
    visible: usize,
    pub(super) families: Families,
    /// The rows that the families are laid out for.
    pub(super) positions: Range<u64>,
    /// Each parent's tenant, by its place. Empty if a row may have a parent of any.
    pub(super) tenants: Vec<Tenant>,
    /// The rows and the slots of each tenant, if the link is laid out by tenant.
    pub(super) by_tenant: Option<(Arc<Quotas>, Families)>,
    pub(super) turn: Option<Turn>,
    /// The children that each parent is to gain under `--advance`, by its place.
    pub(super) forecast: Option<Vec<f32>>,
    pub assignment: Option<ParentAssignment>,
    /// For a link that matches a term: the parents that have each value, once for each of their slots.
    slots_by_term: HashMap<u64, Vec<u32>>,
    /// By the set of the key's columns that a row already holds, as bits. With none, the groups are the tenants.
    indexes: RwLock<HashMap<u64, Arc<Index>>>,
}

/// Which slot each row has, where that is not left to chance. Slots of neighbouring ranks have like parents.
pub struct ParentAssignment {
    pub rank_of_row: Vec<u32>,
    pub slot_of_rank: Vec<u32>,
}

/// The part of a link's layout that a row is in: its tenant's, or the whole.
pub struct Segment {
    /// The row's place among `rows`, from 0.
    offset: u64,
    pub rows: Range<u64>,
    pub slots: Range<u64>,
    tenant: Tenant,
    address: Address,
}

/// One of `ranks`, which is further from `rank` the bolder it is.
pub fn nearby(rank: u64, ranks: &Range<u64>, boldness: u32, stream: &mut Stream) -> usize {
    let (first, last) = (ranks.start as i64, ranks.end as i64 - 1);
    let (reach, rank) = (((last + 1 - first) / 200 + 8) << (boldness / 3).min(10), (rank as i64).min(last));
    stream.between((rank - reach).max(first), (rank + reach).min(last)) as usize
}

impl<'a> ParentPicker<'a> {
    pub fn new(link: &'a Link, table: &Table, address: Address) -> Self {
        let typed = |(column, label): &(ColumnId, String)| {
            let label = Value::text(&**label);
            (*column, table.columns[*column].ty.store(&label).unwrap_or(label))
        };
        Self {
            link,
            address,
            tag: link.key.tag.as_ref().map(typed),

            eligible: None,
            visible: 0,
            families: Families::default(),
            positions: 0..0,
            tenants: Vec::new(),
            by_tenant: None,
            turn: None,
            forecast: None,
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
        let segment = row.and_then(|row| self.segment(row));
        let slots = segment.as_ref().map_or(0..self.slots(), |segment| segment.slots.clone());
        let slot = match (&self.assignment, row.zip(segment)) {
            _ if slots.is_empty() => return None,
            (Some(assignment), Some((row, segment))) => {
                let rank = u64::from(assignment.rank_of_row[row as usize]) - segment.rows.start + slots.start;
                assignment.slot_of_rank[nearby(rank, &slots, boldness, stream)].into()
            }
            _ => slots.start + stream.below((slots.end - slots.start) as usize) as u64,
        };
        self.locate(slot).map(|(parent, _)| parent)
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

    /// None for a row that the families are not laid out for.
    #[inline(always)]
    pub fn segment(&self, position: u64) -> Option<Segment> {
        let Range { start, end } = self.positions;
        let offset = position.checked_sub(start).filter(|_| position < end)?;
        let Some((quotas, slots)) = &self.by_tenant else {
            return Some(Segment {
                offset,
                rows: 0..end - start,
                slots: 0..self.slots(),
                tenant: 0,
                address: self.address,
            });
        };
        let (tenant, offset) = quotas.locate(position)?;
        let (rows, slots) = (quotas.places(tenant), slots.slots_of(tenant as usize));
        Some(Segment { offset, rows, slots, tenant, address: self.address.at(tenant.into()) })
    }

    /// The slot of this link that the layout gives a row. The owner's rows stay in order.
    pub fn slot_of(&self, position: u64, is_owner: bool) -> Option<u64> {
        let Segment { offset, rows, slots, tenant, address } = self.segment(position)?;
        let offset = match &self.assignment {
            Some(assignment) => u64::from(assignment.rank_of_row[position as usize]) - rows.start,
            None if let Some(turn) = &self.turn => {
                let shuffled = turn.address.at(tenant.into()).shuffle(offset, rows.end - rows.start);
                shuffled.checked_sub(turn.rows[tenant as usize].start)?
            }
            None if is_owner => offset,
            None => address.shuffle(offset, rows.end - rows.start),
        };
        let slot = Some(slots.start + offset).filter(|slot| *slot < slots.end)?;
        Some(self.assignment.as_ref().map_or(slot, |assignment| assignment.slot_of_rank[slot as usize].into()))
    }

    /// As [`Self::slot_of`] for a run of rows. None unless all rows share one shuffle.
    pub fn slots_of(&self, positions: Range<u64>, is_owner: bool) -> Option<Vec<Option<u64>>> {
        let is_plain = self.assignment.is_none() && self.turn.is_none() && self.by_tenant.is_none();
        let (rows, slots) = (
            Some(&self.positions).filter(|own| is_plain && own.start == 0 && own.end >= positions.end)?.end,
            self.slots(),
        );
        let own = |slot: u64| (slot < slots).then_some(slot);
        Some(if is_owner {
            positions.map(own).collect()
        } else {
            self.address.shuffle_all(positions, rows).map(own).collect()
        })
    }

    /// The first slot of the segment that `slot` is in.
    pub fn first_slot_beside(&self, slot: u64) -> u64 {
        self.by_tenant.as_ref().and_then(|(_, slots)| slots.family_of(slot)).map_or(0, |(_, slots)| slots.start)
    }

    #[inline]
    pub fn tenant_of(&self, parent: usize) -> Tenant {
        self.tenants.get(parent).copied().unwrap_or(NO_TENANT)
    }

    pub fn known_tenant_of(&self, parent: usize) -> Option<Tenant> {
        Some(self.tenant_of(parent)).filter(|tenant| *tenant != NO_TENANT)
    }

    /// How many parents a row of the tenant can choose from.
    pub fn count_in(&self, tenant: Option<Tenant>) -> usize {
        self.in_tenant(tenant, |group| group.len()).unwrap_or(self.count())
    }

    pub fn nth_in(&self, tenant: Option<Tenant>, index: usize) -> Option<usize> {
        let own = self.in_tenant(tenant, |group| group.get(index).map(|(parent, _)| *parent as usize));
        own.unwrap_or_else(|| (index < self.count()).then(|| self.nth(index)))
    }

    /// Looks at the tenant's parents, or at those of no tenant if it has none. None if tenants do not matter.
    fn in_tenant<T>(&self, tenant: Option<Tenant>, look: impl FnOnce(&[(u32, u32)]) -> T) -> Option<T> {
        let tenant = tenant.filter(|_| !self.tenants.is_empty())?;
        let index = self.index(0, |parent| self.tenant_of(parent).into());
        Some(look(index.get(&tenant.into()).or_else(|| index.get(&NO_TENANT.into())).map_or(&[], |group| group)))
    }

    fn index(&self, bits: u64, hash_of: impl Fn(usize) -> u64) -> Arc<Index> {
        let known = self.indexes.read().unwrap_or_else(PoisonError::into_inner).get(&bits).cloned();
        known.unwrap_or_else(|| {
            let mut index = Index::new();
            for (place, parent) in (0..self.count()).map(|place| (place, self.nth(place))) {
                let group = index.entry(hash_of(parent)).or_default();
                let size = self.families.size(place);
                group.push((parent as u32, size + group.last().map_or(0, |(_, total)| *total)));
            }
            self.indexes.write().unwrap_or_else(PoisonError::into_inner).entry(bits).or_insert(Arc::new(index)).clone()
        })
    }

    /// A parent that agrees with the key's columns that the row already holds, or else is of the row's tenant.
    /// It is `preferred` if that one will do.
    pub fn choose(
        &self,
        parents: &ParentColumns,
        row: &dyn Record,
        tenant: Option<Tenant>,
        preferred: Option<usize>,
        stream: &mut Stream,
    ) -> Option<usize> {
        let key = &self.link.key;
        let held = || (0..key.columns.len()).filter(|part| !row.cell(key.columns[*part]).is_unset());
        let wanted = || fingerprint(held().map(|part| row.cell(key.columns[part])));
        let hash_of = |parent| fingerprint(held().map(|part| parents.get(key.parent_columns[part], parent)));
        let bits = held().fold(0, |bits, part| bits | 1_u64 << (part % 64));
        let agrees = |parent: &usize| match bits {
            0 => tenant.is_none_or(|tenant| [tenant, NO_TENANT].contains(&self.tenant_of(*parent))),
            _ => hash_of(*parent) == wanted(),
        };
        if let Some(parent) = preferred.filter(agrees) {
            return Some(parent);
        }
        let mut pick = |group: &[(u32, u32)]| {
            let slot = stream.below(group.last()?.1 as usize) as u32;
            // A row that is drawn again may take any parent, or a full key could never be filled.
            let weighted = group
                .get(group.partition_point(|(_, total)| *total <= slot))
                .filter(|_| preferred.is_some() || stream.chance(0.7));
            Some(weighted.unwrap_or_else(|| stream.pick(group)).0 as usize)
        };
        if bits != 0 {
            return pick(self.index(bits, hash_of).get(&wanted())?);
        }
        self.in_tenant(tenant, pick).unwrap_or_else(|| {
            let weighted = self.families.locate(stream.bits() % self.slots().max(1)).filter(|_| stream.chance(0.7));
            (self.count() > 0)
                .then(|| self.nth(weighted.map_or_else(|| stream.below(self.count()), |(index, _)| index)))
        })
    }

    pub fn fill(&self, parents: &ParentColumns, parent: usize, row: &mut dyn RecordMut) {
        let key = &self.link.key;
        for (own, theirs) in key.columns.iter().zip(&key.parent_columns) {
            row.set(*own, parents.get(*theirs, parent));
        }
        if let Some((column, label)) = &self.tag {
            row.set(*column, label.clone());
        }
    }
}
