//! Splitting a table's rows among the tables that a polymorphic key can refer to, so that each keeps its fan-out.

use std::ops::Range;

use super::TableLayout;
use super::sharing::Sharing;
use super::tenants::{Quotas, Tenant};
use crate::core::random::Address;

/// The rows that take one of the rival links.
pub struct Turn {
    /// Shuffles a tenant's rows, in the same way for each rival.
    pub address: Address,
    /// For each tenant, or for the whole table, this link's part of the shuffled rows.
    pub rows: Vec<Range<u64>>,
}

impl TableLayout<'_> {
    /// The links whose type column chooses between them and this one, itself included.
    fn rivals(&self, index: usize) -> impl Iterator<Item = usize> + Clone {
        let (links, key) = (&self.plan.links, &self.plan.links[index].key);
        (0..links.len()).filter(move |own| {
            key.tag.is_some() && links[*own].key.tag.is_some() && links[*own].key.columns == key.columns
        })
    }

    /// The one of the link's rivals that the slot has a parent under, if they have split the rows.
    pub fn planned_rival(&self, index: usize, slot: u64) -> Option<usize> {
        self.pickers[index].turn.as_ref()?;
        self.rivals(index).find(|rival| self.planned(*rival, slot).is_some())
    }

    /// Only rivals that are all among `links` are split. The others take turns row by row.
    pub(super) fn split_among_rivals<'s>(
        &mut self,
        links: &[usize],
        quotas: Option<&Quotas>,
        sharing: &dyn Fn(usize) -> Sharing<'s>,
    ) {
        for first in links.iter().copied() {
            let rivals: Vec<_> = self.rivals(first).collect();
            let is_split =
                |own: &usize| links.contains(own) && self.pickers[*own].tenants.is_empty() == quotas.is_none();
            if rivals.first() != Some(&first) || !rivals.iter().all(is_split) {
                continue;
            }
            let tenants = quotas.map_or(1, Quotas::tenants);
            let demands: Vec<_> =
                rivals.iter().map(|rival| self.demand_by_tenant(*rival, tenants, &sharing(*rival))).collect();
            let (mut rows, linked) = (vec![Vec::new(); rivals.len()], 1.0 - self.plan.links[first].nulls);
            let address = self.pickers[first].address.named("rivals");
            for tenant in 0..tenants {
                let places = quotas.map_or(0..self.slots, |quotas| quotas.places(tenant as Tenant));
                let whole = demands.iter().map(|own| own[tenant]).sum::<f64>().max(f64::MIN_POSITIVE);
                // Rounded at a random point, so that a small tenant's one row may go to any.
                let (mut so_far, mut start, shift) = (0.0, 0, address.at(tenant as u64).stream().unit().min(0.999));
                for (rows, demand) in rows.iter_mut().zip(&demands) {
                    so_far += demand[tenant];
                    let end = (so_far / whole * linked * (places.end - places.start) as f64 + shift + 1e-6) as u64;
                    rows.push(std::mem::replace(&mut start, end)..end);
                }
            }
            rivals.iter().zip(rows).for_each(|(rival, rows)| self.pickers[*rival].turn = Some(Turn { address, rows }));
        }
    }

    /// What the parents of a required polymorphic key want in each tenant, where the source tells.
    pub(super) fn rivals_demand<'s>(&self, tenants: usize, sharing: &dyn Fn(usize) -> Sharing<'s>) -> Option<Vec<f32>> {
        let first = self.plan.links.iter().position(|link| link.key.tag.is_some() && link.nulls == 0.0)?;
        let is_known = |own: usize| self.plan.links[own].family.is_some() && !self.pickers[own].tenants.is_empty();
        let demands =
            self.rivals(first).map(|own| is_known(own).then(|| self.demand_by_tenant(own, tenants, &sharing(own))));
        let demands: Vec<_> = demands.collect::<Option<_>>()?;
        let rows = |tenant: usize| (demands.iter().map(|own| own[tenant]).sum::<f64>() * self.slots as f64) as f32;
        Some((0..tenants).map(|tenant| if rows(tenant) < 0.1 { 0.0 } else { rows(tenant) }).collect())
    }

    /// They add up to the link's share of the rows.
    fn demand_by_tenant(&self, index: usize, tenants: usize, sharing: &Sharing) -> Vec<f64> {
        let (picker, mut demand) = (&self.pickers[index], vec![0.0; tenants]);
        for (place, weight) in picker.demand(sharing).weights.into_iter().enumerate() {
            let tenant = if picker.tenants.is_empty() { 0 } else { picker.tenant_of(picker.nth(place)) as usize };
            demand.get_mut(tenant).into_iter().for_each(|sum| *sum += f64::from(weight));
        }
        let share = picker.link.learned.as_ref().and_then(|learned| learned.nulls).map_or(1.0, |nulls| 1.001 - nulls);
        let whole = demand.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        demand.into_iter().map(|own| own / whole * share).collect()
    }
}
