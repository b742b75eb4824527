//! The rows that a key inside a document may name.

use std::collections::HashMap;

use super::TableLayout;
use super::tenants::{NO_TENANT, Tenant, tenant_of};
use crate::core::random::Stream;
use crate::generate::ParentColumns;
use crate::model::position;
use crate::plan::{KeySource, Program};

/// Each tenant's, with their creation times, the oldest first.
#[derive(Default)]
pub struct Referents(HashMap<Tenant, Vec<(f64, u32)>>);

impl Referents {
    fn new(program: &Program, source: &KeySource, by_tenant: bool, parents: &[ParentColumns]) -> Self {
        let (mut all, KeySource::Table { parent, created, .. }) = (Self::default(), source) else {
            return Self::default();
        };
        for place in 0..parents[*parent].len() {
            let tenant = by_tenant.then(|| tenant_of(program, *parent, place, parents)).flatten().unwrap_or(NO_TENANT);
            let time = created.and_then(|created| position(&parents[*parent].get(created, place))).unwrap_or(f64::MIN);
            all.0.entry(tenant).or_default().push((time, place as u32));
        }
        all.0.values_mut().for_each(|rows| rows.sort_by(|left, right| left.0.total_cmp(&right.0)));
        all
    }

    fn of(&self, tenant: Option<Tenant>) -> Option<&Vec<(f64, u32)>> {
        tenant.and_then(|tenant| self.0.get(&tenant)).or_else(|| self.0.get(&NO_TENANT))
    }

    /// More often a recent one than an old one.
    pub fn choose(&self, tenant: Option<Tenant>, time: Option<f64>, stream: &mut Stream) -> Option<usize> {
        let rows = self.of(tenant)?;
        let older = time.map_or(rows.len(), |time| rows.partition_point(|(created, _)| *created <= time)).max(1);
        Some(rows[older - 1 - stream.skewed(older)].1 as usize)
    }
}

impl TableLayout<'_> {
    /// Also keeps the rows out of the tenants that have nothing for a required key to name.
    pub(super) fn find_referents(&mut self, parents: &[ParentColumns]) {
        let (program, plan) = (self.program, self.plan);
        for own in &plan.embedded_keys {
            let referents = Referents::new(program, &own.source, plan.tenant.path.is_some(), parents);
            let is_required = matches!(own.source, KeySource::Table { is_required: true, .. });
            if let Some(picker) =
                self.pickers.first_mut().filter(|_| is_required && !referents.0.contains_key(&NO_TENANT))
            {
                let table = picker.link.key.parent;
                picker.narrow(1, |parent| referents.of(tenant_of(program, table, parent, parents)).is_some());
            }
            self.referents.push(referents);
        }
    }
}
