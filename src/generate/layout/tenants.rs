//! Sharing a table's rows among the tenants, so that each has the parents that its rows need.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::TableLayout;
use super::families::{Families, RELUCTANT};
use super::sharing::Sharing;
use crate::core::random::Address;
use crate::core::value::Value;
use crate::generate::ParentColumns;
use crate::plan::{Program, Room};
use crate::schema::{ColumnId, ForeignKey, TableId};

/// A tenant's place among the rows of its table.
pub type Tenant = u32;
/// That of a row that belongs to none. Any tenant's rows may refer to it.
pub const NO_TENANT: Tenant = Tenant::MAX;

/// The rows of each tenant.
pub struct Quotas {
    /// A family for each tenant. A row's slot there is called its place.
    rows: Families,
    /// Mixes the tenants, so that a row finds some of its own among the rows before it.
    mixing: Option<Address>,
    /// The tenants with room for more.
    open: Vec<Tenant>,
}

impl Quotas {
    pub fn tenants(&self) -> usize {
        self.rows.parents()
    }

    pub fn is_mixed(&self) -> bool {
        self.mixing.is_some()
    }

    pub fn places(&self, tenant: Tenant) -> Range<u64> {
        self.rows.slots_of(tenant as usize)
    }

    /// The tenant of a slot, and the row's number within it.
    #[inline]
    pub fn locate(&self, slot: u64) -> Option<(Tenant, u64)> {
        let all = Some(self.rows.slots()).filter(|all| slot < *all)?;
        let (tenant, number) = self.rows.locate(self.mixing.map_or(slot, |mixing| mixing.shuffle(slot, all)))?;
        Some((tenant as Tenant, number))
    }

    /// Spares go to the tenants in turn.
    pub fn tenant(&self, slot: u64) -> Option<Tenant> {
        let spare = || self.open.get((slot - self.rows.slots()) as usize % self.open.len().max(1)).copied();
        self.locate(slot).map(|(tenant, _)| tenant).or_else(spare)
    }

    /// Whether a row that finds no room there is one of `tries` in a row that show the whole table to be full.
    pub fn is_telling(&self, slot: u64, tries: u64) -> bool {
        let stride = (self.open.len() as u64).div_ceil(tries).max(1);
        slot.checked_sub(self.rows.slots()).is_some_and(|spare| spare % stride == 0)
    }
}

/// The tenant of the parent that some cells name.
pub fn tenant_through(
    program: &Program,
    key: &ForeignKey,
    cell: &dyn Fn(ColumnId) -> Value,
    parents: &[ParentColumns],
) -> Option<Tenant> {
    tenant_of(program, key.parent, parents[key.parent].find(key, &cell)?, parents)
}

pub fn tenant_of(program: &Program, table: TableId, place: usize, parents: &[ParentColumns]) -> Option<Tenant> {
    match &program.tables[table].tenant.path {
        Some(path) => tenant_through(program, path, &|id| parents[table].get(id, place), parents),
        None => (program.tenant.as_ref()?.tenancy.table == table).then_some(place as Tenant),
    }
}

/// For each link that is shared out by tenant, how many parents each tenant has.
struct Census(Vec<Option<Vec<u32>>>);

impl TableLayout<'_> {
    /// Tells a link the tenants of its first `visible` parents.
    pub(super) fn scope(&mut self, index: usize, visible: usize, parents: &[ParentColumns]) {
        let (program, picker) = (self.program, &mut self.pickers[index]);
        if self.keeps_tenants && picker.link.is_scoped {
            let parent = picker.link.key.parent;
            let tenant = |place| tenant_of(program, parent, place, parents).unwrap_or(NO_TENANT);
            picker.tenants.par_extend((picker.tenants.len()..visible).into_par_iter().map(tenant));
            if picker.tenants.iter().all(|tenant| *tenant == NO_TENANT) {
                picker.tenants.clear();
            }
        }
    }

    /// Lays out the links that stay inside a tenant, and returns them. `sharing` is a link's, with the table taken whole.
    pub(super) fn share_by_tenant<'s>(
        &mut self,
        sharing: &dyn Fn(usize, u64) -> Sharing<'s>,
        seed: u64,
        parents: &[ParentColumns],
    ) -> Vec<usize> {
        // It is the table's first link, unless that points ahead in a cycle.
        let leads = |index: &usize| {
            self.plan.links[*index].needs_parent_in_tenant(self.plan.id) && !self.pickers[*index].tenants.is_empty()
        };
        let Some((choice, lead)) = self.program.tenant.as_ref().zip((0..self.pickers.len()).find(leads)) else {
            return Vec::new();
        };
        let (plan, tenants) = (self.plan, parents[choice.tenancy.table].len());
        if !plan.links.iter().any(|link| link.key.tag.is_some() && link.family.is_some()) {
            self.pickers[lead].prefer(&sharing(lead, self.slots));
        }
        let census = self.census(tenants);
        let pass = self.pass;
        let rows_of = |parent: TableId| if pass.is_ahead(parent) { u64::MAX } else { parents[parent].len() as u64 };
        let (rows_of, census) = (&rows_of, &census);
        let in_tenant = |tenant: Tenant| {
            move |parent: TableId| {
                let links = census.0.iter().zip(&plan.links).filter(|(_, link)| link.key.parent == parent);
                let counts = links.filter_map(|(counts, _)| Some(u64::from(counts.as_ref()?[tenant as usize])));
                counts.max().unwrap_or_else(|| rows_of(parent))
            }
        };
        let most = |link: usize, tenant: Tenant| Room { plan, parents: &in_tenant(tenant) }.family_limit(link);
        let room = |tenant: Tenant| {
            let needed =
                census.0.iter().enumerate().filter(|(link, _)| plan.links[*link].needs_parent_in_tenant(plan.id));
            let under = needed.filter_map(|(link, counts)| {
                Some(u64::from(counts.as_ref()?[tenant as usize]).saturating_mul(most(link, tenant)))
            });
            let lacks = |link: &usize| census.0[*link].as_ref().is_some_and(|counts| counts[tenant as usize] == 0);
            let mut rivals = (0..plan.links.len())
                .filter(|link| plan.links[*link].key.tag.is_some() && plan.links[*link].nulls == 0.0)
                .peekable();
            let has_no_rival = rivals.peek().is_some() && rivals.all(|link| lacks(&link));
            under.fold(
                if has_no_rival { 0 } else { Room { plan, parents: &in_tenant(tenant) }.tenant_limit() },
                u64::min,
            )
        };
        let rooms: Vec<_> = (0..tenants as Tenant).into_par_iter().map(room).collect();
        let is_direct = plan.links[lead].key.parent == choice.tenancy.table;
        let (weights, least) =
            match is_direct.then(|| self.rivals_demand(tenants, &|link| sharing(link, self.slots))).flatten() {
                Some(demand) => (demand.into_iter().map(|own| own.max(RELUCTANT)).collect(), 0),
                None => self.weigh_tenants(&rooms, lead, &sharing(lead, self.slots), seed),
            };
        let rows = Families::apportion_within(&weights, self.slots, least, |tenant| rooms[tenant]);
        let used = (0..tenants).filter(|tenant| rows.size(*tenant) > 0);
        let family_room = used.map(|tenant| most(0, tenant as Tenant)).min().unwrap_or(0);
        let open = (0..tenants).filter(|tenant| u64::from(rows.size(*tenant)) < rooms[*tenant]);
        let open = open.map(|tenant| tenant as Tenant).collect();
        let mixing = plan.scoped_links().any(|link| link.key.parent == plan.id).then(|| self.address.named("tenants"));
        let (slots, quotas) = (rows.slots(), Arc::new(Quotas { rows, mixing, open }));
        let links: Vec<_> = (0..plan.links.len()).filter(|link| census.0[*link].is_some()).collect();
        self.split_among_rivals(&links, Some(&quotas), &|link| sharing(link, slots));
        for link in links.iter().copied() {
            self.pickers[link].lay_out_by_tenant(&sharing(link, slots), &quotas, &|tenant| most(link, tenant));
        }
        if slots < self.slots {
            let needed = plan.links.iter().filter(|link| link.needs_parent_in_tenant(plan.id));
            let needed = needed.map(|link| link.key.parent).filter(|parent| *parent != choice.tenancy.table);
            let (needed, tenants) =
                (std::collections::BTreeSet::from_iter(needed), self.program.schema.list([choice.tenancy.table]));
            self.limit = Some(match self.program.schema.list(needed) {
                needed if needed.is_empty() => format!("its unique keys allow no more rows in any tenant of {tenants}"),
                needed => format!("the rows of {needed} that share a tenant in {tenants} leave room for no more"),
            });
            (self.slots, self.is_limited_by_tenants) = (slots, true);
        }
        (self.quotas, self.family_room) = (Some(quotas), family_room);
        links
    }

    fn census(&self, tenants: usize) -> Census {
        let count = |(index, picker): (usize, &super::ParentPicker)| {
            let mut counts = (self.has_all_parents(index) && !picker.tenants.is_empty()).then(|| vec![0; tenants])?;
            let mut shared = 0;
            for tenant in (0..picker.count()).map(|index| picker.tenant_of(picker.nth(index))) {
                *counts.get_mut(tenant as usize).unwrap_or(&mut shared) += 1;
            }
            counts.iter_mut().filter(|count| **count == 0).for_each(|count| *count = shared);
            Some(counts)
        };
        Census(self.pickers.iter().enumerate().map(count).collect())
    }

    /// Gives the tenants the source's own numbers of rows, the largest to the one whose parents want most.
    fn keep_tenant_sizes(&self, weights: &mut [f32], lead: usize) -> Option<()> {
        let tenants = &self.program.tables[self.program.tenant.as_ref()?.tenancy.table];
        let link = self.plan.links.iter().position(|link| link.is_scoped && link.key.parent == tenants.id);
        let link =
            link.filter(|link| *link != lead && tenants.existing == 0 && self.plan.links[lead].family.is_some())?;
        let sizes = &tenants.learned.as_ref()?.families[self.plan.links[link].family?].sizes;
        let mut ranked: Vec<_> = (0..weights.len()).collect();
        ranked.sort_by(|left, right| weights[*left].total_cmp(&weights[*right]));
        for (rank, tenant) in ranked.iter().enumerate() {
            weights[*tenant] =
                sizes.at((rank as f64 + 0.5) / ranked.len() as f64) as f32 * f32::from(weights[*tenant] > 0.0);
        }
        Some(())
    }

    /// Each tenant's weight, and the fewest rows for one that is to have any.
    fn weigh_tenants(&self, rooms: &[u64], lead: usize, sharing: &Sharing, seed: u64) -> (Vec<f32>, u64) {
        // The same in every table, so that a large tenant is large throughout.
        let size = |tenant: usize| Address::root(seed).named("tenants").at(tenant as u64).stream().log_normal(1.0, 0.7);
        let (picker, mut weights) = (&self.pickers[lead], vec![0.0; rooms.len()]);
        let is_learned = picker.link.family.is_some();
        if is_learned {
            for (index, weight) in
                picker.demand(sharing).weights.into_iter().enumerate().filter(|(_, own)| *own > RELUCTANT)
            {
                weights
                    .get_mut(picker.tenant_of(picker.nth(index)) as usize)
                    .into_iter()
                    .for_each(|sum| *sum += weight);
            }
        } else {
            weights.iter_mut().enumerate().for_each(|(tenant, weight)| {
                *weight = if self.plan.tenant.is_even { 1.0 } else { size(tenant) as f32 }
            });
        }
        self.keep_tenant_sizes(&mut weights, lead);
        let spread = self.plan.tenant.spread.map(|spread| spread as usize);
        let mut open: Vec<_> = (0..rooms.len()).filter(|tenant| rooms[*tenant] > 0).collect();
        open.sort_by_cached_key(|tenant| std::cmp::Reverse(size(*tenant).to_bits()));
        let mut ranked = vec![0.0; rooms.len()];
        for (rank, tenant) in open.into_iter().enumerate() {
            ranked[tenant] = match spread {
                Some(spread) if rank < spread => weights[tenant].max(0.01),
                Some(_) => RELUCTANT,
                None => weights[tenant].max(RELUCTANT),
            };
        }
        // Two, so that a row can have two different parents in one table.
        (ranked, if is_learned { 1 } else { 2 })
    }
}
