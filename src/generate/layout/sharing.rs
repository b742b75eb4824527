//! Sharing a link's rows among its parents.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::families::{Families, RELUCTANT};
use super::picker::ParentPicker;
use super::sizes::BARREN;
use super::tenants::{NO_TENANT, Quotas, Tenant};
use crate::core::random::fingerprint;
use crate::generate::ParentColumns;
use crate::model::{FamilyModel, Histogram, LinkModel};
use crate::profile::Per;

/// How a link's rows are to be shared among its parents.
pub struct Sharing<'a> {
    pub family: Option<&'a FamilyModel>,
    pub parents: &'a ParentColumns,
    /// The place of the first parent that should get any, if there are enough from there on.
    pub first_new: usize,
    pub rows: u64,
    /// Under one parent.
    pub most: u64,
    /// The parent has a total of them, which is more useful if it is not empty.
    pub is_summed: bool,
}

/// How much each eligible parent wants children.
pub struct Demand {
    pub weights: Vec<f32>,
    /// Whether every parent is to have a child. None if only where there are plenty.
    has_none_childless: Option<bool>,
}

impl Demand {
    fn least(&self, slots: u64, parents: usize) -> u64 {
        self.has_none_childless.unwrap_or(slots >= 2 * parents as u64).into()
    }
}

impl Sharing<'_> {
    fn is_single(&self) -> bool {
        self.family.is_some_and(|family| family.sizes.at(1.0) == 1)
    }

    /// A source's one child to a parent is kept where there are parents enough.
    fn most_of(&self, most: u64, slots: u64, parents: usize) -> u64 {
        if self.is_single() && slots <= parents as u64 { most.min(1) } else { most }
    }
}

impl ParentPicker<'_> {
    pub fn lay_out(&mut self, sharing: &Sharing) {
        let Sharing { first_new, rows, most, .. } = *sharing;
        if let Some(per) = &self.link.per {
            self.narrow(1, |parent| parent >= first_new);
            if per.most == Per::UNLIMITED {
                let (mut demand, count) = (self.demand(sharing), self.count());
                demand.weights.iter_mut().filter(|_| per.least > 0).for_each(|weight| *weight = weight.max(0.01));
                let least = per.least.max(demand.least(rows, count));
                (self.families, self.positions) = (Families::apportion(&demand.weights, rows, least, most), 0..rows);
                return;
            }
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

        self.prefer(sharing);
        let (slots, count) = (self.slots_in(0, 0..rows), self.count());
        if sharing.family.is_none() && self.link.learned.is_none() && self.forecast.is_none() && !self.link.is_scoped {
            let least = (sharing.is_summed || slots >= 2 * count as u64).into();
            if let Some(families) =
                Families::apportion_repeating(count, |index| self.usual_weight(index), slots, least, most)
            {
                (self.families, self.positions) = (families, 0..rows);
                return;
            }
        }
        let demand = self.demand(sharing);
        let (least, most) = (demand.least(slots, count), sharing.most_of(most, slots, count));
        (self.families, self.positions) = (Families::apportion(&demand.weights, slots, least, most), 0..rows);
    }

    /// Gives each tenant's rows to its own parents. `most` is the number that one parent of a tenant can take.
    pub fn lay_out_by_tenant(
        &mut self,
        sharing: &Sharing,
        quotas: &Arc<Quotas>,
        most: &(dyn Fn(Tenant) -> u64 + Sync),
    ) {
        let mut eligible: Vec<_> = (0..self.count()).map(|index| self.nth(index) as u32).collect();
        eligible.par_sort_by_key(|parent| self.tenant_of(*parent as usize));
        self.eligible = Some(eligible);
        let (demand, tenant) = (self.demand(sharing), |index: &usize| self.tenant_of(self.nth(*index)));
        let indexes: Vec<_> = (0..self.count()).collect();
        let groups: Vec<_> = indexes.chunk_by(|left, right| tenant(left) == tenant(right)).collect();
        let sizes = |group: &&[usize]| {
            let (tenant, weights) = (tenant(&group[0]), &demand.weights[group[0]..][..group.len()]);
            let rows = if tenant == NO_TENANT { 0..0 } else { quotas.places(tenant) };
            let slots = self.slots_in(tenant, rows);
            if slots == 0 {
                return vec![0; group.len()];
            }
            let (least, most) = (demand.least(slots, group.len()), sharing.most_of(most(tenant), slots, group.len()));
            let families = Families::apportion(weights, slots, least, most);
            (0..group.len()).map(|parent| families.size(parent) as usize).collect()
        };
        let sizes: Vec<Vec<_>> = groups.par_iter().map(sizes).collect();
        let mut of_tenants = vec![0; quotas.tenants()];
        for (group, sizes) in groups.iter().zip(&sizes) {
            of_tenants.get_mut(tenant(&group[0]) as usize).into_iter().for_each(|slots| *slots = sizes.iter().sum());
        }
        self.lay_out_sizes(&sizes.concat());
        (self.positions, self.by_tenant) =
            (0..sharing.rows, Some((Arc::clone(quotas), Families::of_sizes(&of_tenants))));
    }

    /// Leaves no parent with a single child, which could not add up to zero. One that finds no room is dropped.
    pub fn pair_single_children(&mut self, most: u64) {
        let mut sizes: Vec<_> = (0..self.count()).map(|parent| self.families.size(parent) as usize).collect();
        let singles: Vec<_> = (0..sizes.len()).filter(|parent| sizes[*parent] == 1).collect();
        singles.iter().for_each(|parent| sizes[*parent] = 0);
        singles.chunks_exact(2).filter(|_| most > 1).for_each(|pair| sizes[pair[0]] = 2);
        let host = sizes.iter_mut().find(|size| (2..most).contains(&(**size as u64)));
        host.into_iter().for_each(|size| *size += singles.len() % 2);
        self.lay_out_sizes(&sizes);
    }

    /// Those of a tenant's rows that have a parent. Rounding the running total gives NULLs to small tenants too.
    fn slots_in(&self, tenant: Tenant, rows: Range<u64>) -> u64 {
        let own = self.turn.as_ref().and_then(|turn| turn.rows.get(tenant as usize));
        own.map_or(self.slots_for(rows.end) - self.slots_for(rows.start), |own| own.end - own.start)
    }

    /// The rows among so many that have a parent.
    fn slots_for(&self, rows: u64) -> u64 {
        (rows as f64 * (1.0 - self.link.nulls)).round() as u64
    }

    fn sizes<'s>(&'s self, sharing: &Sharing<'s>) -> Option<&'s Vec<f32>> {
        self.forecast.as_ref().or_else(|| sharing.parents.sizes.get(self.link.family?))
    }

    /// Leaves out the parents that should have no children, if the others can take them all.
    pub fn prefer(&mut self, sharing: &Sharing) {
        let slots = self.slots_for(sharing.rows);
        let needed = slots.div_ceil(sharing.most.max(1)) as usize;
        if let Some(sizes) = self.sizes(sharing).cloned() {
            self.narrow(if sharing.is_single() { slots as usize } else { needed }, |parent| {
                parent >= sharing.first_new
            });
            self.narrow(needed, |parent| sizes[parent] != BARREN);
        } else if sharing.first_new > 0 {
            self.narrow(needed, |parent| parent >= sharing.first_new);
        }
    }

    fn usual_weight(&self, index: usize) -> f32 {
        self.address.at(index as u64).stream().log_normal(1.0, 0.7) as f32
    }

    pub fn demand(&self, sharing: &Sharing) -> Demand {
        let sizes = self.sizes(sharing);
        let by_key = self.link.learned.as_ref().and_then(|learned| self.lookup_weights(learned, sharing.parents));
        let has_none_childless = match sizes {
            Some(_) => Some(by_key.is_none() || sharing.family.is_some_and(|family| family.sizes.at(0.0) > 0)),
            None => (sharing.is_summed || by_key.is_some()).then_some(sharing.is_summed),
        };
        // Under a link that is shared out by tenant, the old parents stay eligible as a last resort.
        let has_new = self.link.is_scoped && (0..self.count()).any(|index| self.nth(index) >= sharing.first_new);
        let weight = |index: usize| match sizes {
            _ if has_new && self.nth(index) < sharing.first_new => RELUCTANT,
            Some(sizes) => sizes[self.nth(index)].max(RELUCTANT),
            None => self.usual_weight(index),
        };
        let weights = by_key.unwrap_or_else(|| (0..self.count()).into_par_iter().map(weight).collect());
        Demand { weights, has_none_childless }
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
        self.families = Families::of_sizes(sizes);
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
}
