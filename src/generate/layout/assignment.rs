//! Dealing a link's parents to the rows that they suit. They only change hands, so each keeps its number of children.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::delays::DelaySampler;
use super::picker::{ParentAssignment, nearby};
use super::sweep::{Opening, sweep};
use crate::core::random::fingerprint;
use crate::core::value::{Record, Row};
use crate::generate::ParentColumns;
use crate::generate::context::TableContext;
use crate::generate::feedback::Feedback;
use crate::generate::operations::Pipeline;
use crate::model::{ANYWHERE, Classes, LinkRule};
use crate::plan::{Lifetime, Link};
use crate::schema::ColumnId;

/// A sweep holds every slot in memory. Without a source, the rows of a larger table wait for their parents instead.
const MOST_SWEPT_UNLEARNED: u64 = 1_000_000;
const SWAP_TRIES: u32 = 150;
/// Swapping stops once it has failed this many times more than it has worked.
const MOST_FAILED_SWAPS: i64 = 300;

impl TableContext<'_> {
    /// Prepares a link for what the model says of it. Each link sees the choices of those before it.
    pub fn assign_parents(&mut self, index: usize, parents: &[ParentColumns]) {
        let link = &self.plan.links[index];
        match link.learned.as_ref().and_then(|learned| learned.rule.as_ref()) {
            _ if !self.layout.has_all_parents(index) => {}
            Some(LinkRule::Matches { theirs, .. }) => {
                let hash = |parent| fingerprint([self.row(0, parents).read_of_parent(*theirs, parent)]);
                let hashes: Vec<_> = (0..parents[link.key.parent].len()).map(hash).collect();
                self.layout.pickers[index].group_by(|parent| hashes[parent]);
            }
            None if (index > 0 || self.is_led_by_rivals())
                && link.key.tag.is_none()
                && self.layout.pickers[index].slots() > 0 =>
            {
                let pipeline = Pipeline { context: self, feedback: &Feedback::default(), parents };
                self.layout.pickers[index].assignment = Dealer { pipeline, index, link }.deal();
            }
            _ => {}
        }
    }

    /// Whether a polymorphic key gives the rows their times, so that the first link's parents must suit those.
    fn is_led_by_rivals(&self) -> bool {
        let is_tenant =
            self.run.program.tenant.as_ref().is_some_and(|own| own.tenancy.table == self.plan.links[0].key.parent);
        !is_tenant
            && !self.plan.is_laid_out(0)
            && self.plan.timeline.as_ref().is_some_and(|own| own.leading_links().count() > 1)
    }
}

struct Dealer<'a> {
    pipeline: Pipeline<'a>,
    index: usize,
    link: &'a Link,
}

impl Dealer<'_> {
    fn position(&self, slot: u32) -> u64 {
        self.pipeline.context.plan.requests.extra.len() as u64 + u64::from(slot)
    }

    fn row(&self, slot: u32) -> Row {
        self.pipeline.row_before_link(self.position(slot), self.index)
    }

    /// None where any row may have any parent.
    fn deal(&self) -> Option<ParentAssignment> {
        let (link, layout) = (self.link, &self.pipeline.context.layout);
        let (picker, learned) = (&layout.pickers[self.index], link.learned.as_ref().filter(|_| link.per.is_none()));
        let partners = self.partners().filter(|_| link.family.is_some() || link.per.is_some());
        let affinity = learned.and_then(|learned| learned.affinity.as_ref());
        let has_misfits = partners.is_some() || learned.is_some_and(|learned| !learned.conditions.is_empty());
        let lifetime = self.pipeline.context.plan.timeline.as_ref().and_then(|own| own.lifetime(self.index));
        let is_worth_it = learned.is_some() || (link.per.is_none() && layout.slots <= MOST_SWEPT_UNLEARNED);
        let lifetime =
            lifetime.filter(|_| is_worth_it && !layout.times.is_empty() && layout.decides_parents(self.index));
        if affinity.is_none() && !has_misfits && lifetime.is_none() {
            return None;
        }
        let (address, reader) = (picker.address.named("seating"), self.pipeline.row(0));
        let chance = |side: u64, place: u32| address.at(side).at(place.into()).bits() as u32;
        // A row that wants no parent is last, where the slots run out.
        let wish = |slot: u32| {
            let Some(affinity) = affinity else { return 0 };
            let row = self.row(slot);
            let leaf = affinity.tree.leaf(|term| reader.read(term, &row), &mut address.at(slot.into()).stream());
            leaf.at(address.stratum(slot.into(), layout.slots)).wrapping_sub(1)
        };
        let class = |slot: u32| {
            let Some((affinity, (parent, _))) = affinity.zip(picker.locate(slot.into())) else { return 0 };
            affinity.classes.of(&reader.read_of_parent(affinity.term, parent)).into()
        };
        let ranked = |count: u64, key: &(dyn Fn(u32) -> (u64, u32, u32) + Sync)| {
            let mut places: Vec<_> = (0..count as u32).collect();
            places.par_sort_by_cached_key(|place| key(*place));
            places
        };
        // Parents change hands only within a tenant.
        let segment = |slot: u32| picker.segment(slot.into());
        let row_of_rank = ranked(layout.slots, &|slot| {
            (segment(slot).map_or(0, |segment| segment.rows.start), wish(slot), chance(0, slot))
        });
        let mut slot_of_rank =
            ranked(picker.slots(), &|slot| (picker.first_slot_beside(slot.into()), class(slot), chance(1, slot)));
        let has_slot = |(row, rank): &(&u32, u64)| {
            segment(**row).is_some_and(|own| own.slots.start + rank - own.rows.start < own.slots.end)
        };
        let served: Vec<_> = row_of_rank.iter().zip(0..).filter(has_slot).map(|(row, _)| *row).collect();
        if affinity.is_some_and(|own| matches!(own.classes, Classes::Values(_))) {
            let is_lookup = learned.is_some_and(|own| !own.by_key.is_empty()) && partners.is_none();
            self.grant_wishes(
                &Vec::from_iter(served.iter().map(|row| wish(*row))),
                &class,
                is_lookup,
                &mut slot_of_rank,
            );
        }
        lifetime.iter().for_each(|lifetime| _ = self.deal_by_time(lifetime, &class, &served, &mut slot_of_rank));
        if has_misfits {
            self.swap_misfits(partners, &served, &mut slot_of_rank);
        }
        let mut rank_of_row = vec![0; row_of_rank.len()];
        row_of_rank.iter().zip(0..).for_each(|(slot, rank)| rank_of_row[*slot as usize] = rank);
        Some(ParentAssignment { rank_of_row, slot_of_rank })
    }

    /// Labels have no order, so a neighbouring class is no better than another. Each rank gets the class that it wishes
    /// while there is any. A lookup's rows can take any number of children, so there it always does.
    fn grant_wishes(&self, wishes: &[u32], class: &(dyn Fn(u32) -> u32 + Sync), is_lookup: bool, slots: &mut [u32]) {
        let picker = &self.pipeline.context.layout.pickers[self.index];
        let start = |slot: &u32| picker.first_slot_beside((*slot).into());
        slots.par_chunk_by_mut(|left, right| start(left) == start(right)).for_each(|slots| {
            let (first, mut by_class) = (start(&slots[0]), BTreeMap::<u32, Vec<u32>>::new());
            slots.iter().for_each(|slot| by_class.entry(class(*slot)).or_default().push(*slot));
            let stream = &mut picker.address.named("wishes").at(first).stream();
            let grant = |wish: &u32| {
                let left = by_class.get_mut(wish)?;
                if is_lookup && left.len() == 1 { left.first().copied() } else { left.pop() }
            };
            let granted: Vec<_> = wishes[first as usize..][..slots.len()].iter().map(grant).collect();
            let mut left: Vec<_> = by_class.into_values().flatten().collect();
            stream.shuffle(&mut left);
            slots.iter_mut().zip(granted).for_each(|(slot, own)| *slot = own.or_else(|| left.pop()).unwrap_or(*slot));
        });
    }

    /// Within each tenant, gives every row a parent that is there at its time, and of the class that it had.
    fn deal_by_time(
        &self,
        lifetime: &Lifetime,
        class: &(dyn Fn(u32) -> u32 + Sync),
        rows: &[u32],
        slots: &mut [u32],
    ) -> Option<()> {
        let (context, picker) = (self.pipeline.context, &self.pipeline.context.layout.pickers[self.index]);
        let delays = DelaySampler::new(context.run.program, context.plan, self.pipeline.parents)?;
        let windows = delays.windows(lifetime);
        let wishes = delays.wishes(lifetime, picker, &windows);
        let opening = |slot: &u32| {
            let window = picker.locate((*slot).into()).map_or(ANYWHERE, |(parent, _)| windows[parent]);
            Opening { slot: *slot, window, wish: wishes[*slot as usize].time, class: class(*slot) }
        };
        let start = |slot: &u32| picker.first_slot_beside((*slot).into());
        slots.par_chunk_by_mut(|left, right| start(left) == start(right)).for_each(|slots| {
            let (first, openings) = (start(&slots[0]), Vec::from_iter(slots.iter().map(opening)));
            let rows = &rows[first as usize..][..slots.len()];
            let times: Vec<_> = rows.iter().map(|row| context.layout.times[*row as usize]).collect();
            slots.copy_from_slice(&sweep(&times, &openings, &mut picker.address.named("sweep").at(first).stream()));
        });
        Some(())
    }

    /// The columns of earlier links that are unique together with this link's.
    fn partners(&self) -> Option<Vec<ColumnId>> {
        let (plan, own) = (self.pipeline.context.plan, &self.link.key.columns);
        let is_earlier = |id: &ColumnId| plan.links[..self.index].iter().any(|link| link.key.columns.contains(id));
        let keys = plan.keys.iter().filter(|key| key.filter.is_none()).filter_map(|key| key.plain_columns());
        let mut partners = keys.filter(|key| own.iter().all(|column| key.contains(column) && !is_earlier(column)));
        partners.find_map(|mut key| {
            key.retain(|column| !own.contains(column));
            (!key.is_empty() && key.iter().all(is_earlier)).then_some(key)
        })
    }

    /// Trades slots between rows of nearby ranks, until none repeats a pair of parents or breaks a condition.
    fn swap_misfits(&self, partners: Option<Vec<ColumnId>>, rows: &[u32], slots: &mut [u32]) {
        let (picker, reader) = (&self.pipeline.context.layout.pickers[self.index], self.pipeline.row(0));
        let parent = |slot: u32| picker.locate(slot.into()).map_or(0, |(parent, _)| parent);
        let look = |(rank, slot): (usize, &u32)| {
            let row = self.row(rows[rank]);
            let group = partners.as_ref().map_or(rank as u64, |columns| row.fingerprint(columns));
            (group, reader.accepts(self.index, parent(*slot), &row))
        };
        let (groups, is_accepted): (Vec<_>, Vec<_>) = slots.par_iter().enumerate().map(look).unzip();
        let mut pairs: HashMap<(u64, usize), u32> = HashMap::new();
        for (group, slot) in groups.iter().zip(&*slots).filter(|_| partners.is_some()) {
            *pairs.entry((*group, parent(*slot))).or_default() += 1;
        }
        let has_conditions = self.link.learned.iter().any(|learned| !learned.conditions.is_empty())
            || self.pipeline.context.plan.timeline.as_ref().is_some_and(|own| own.lifetime(self.index).is_some());
        let accepts = |&(rank, slot): &(usize, u32)| {
            !has_conditions || reader.accepts(self.index, parent(slot), &self.row(rows[rank]))
        };
        let (stream, mut failures) = (&mut picker.address.named("swaps").stream(), 0);
        for rank in 0..slots.len() {
            let taken = |rank: usize, slot: u32| pairs.get(&(groups[rank], parent(slot))).copied().unwrap_or(0);
            if (is_accepted[rank] && taken(rank, slots[rank]) <= 1) || failures > MOST_FAILED_SWAPS {
                continue;
            }
            let trades = |other: &usize| {
                let deals = [(rank, slots[*other]), (*other, slots[rank])];
                deals.iter().all(|(rank, slot)| taken(*rank, *slot) == 0) && deals.iter().all(accepts)
            };
            let ranks = picker.segment(rows[rank].into()).map_or(0..slots.len() as u64, |segment| segment.slots);
            let found = (0..SWAP_TRIES).map(|boldness| nearby(rank as u64, &ranks, boldness, stream)).find(trades);
            failures += if found.is_some() { -1 } else { 1 };
            let Some(other) = found else { continue };
            for (own, theirs) in [(rank, other), (other, rank)].into_iter().filter(|_| partners.is_some()) {
                pairs.entry((groups[own], parent(slots[own]))).and_modify(|count| *count -= 1);
                *pairs.entry((groups[own], parent(slots[theirs]))).or_default() += 1;
            }
            slots.swap(rank, other);
        }
    }
}
