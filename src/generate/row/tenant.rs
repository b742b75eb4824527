//! The tenant that all of a row's parents must have.

use super::RowBuilder;
use crate::core::value::Record;
use crate::generate::layout::{Tenant, tenant_through};
use crate::schema::ForeignKey;

impl RowBuilder<'_> {
    /// None while the row is free to be of any.
    pub(super) fn tenant(&self, row: &dyn Record) -> Option<Tenant> {
        if !self.context.layout.keeps_tenants || self.plan.scoped_links().next().is_none() {
            return None;
        }
        let requested = |link: usize| self.picker(link).known_tenant_of(self.requested_parent(link)?);
        let keys = self.plan.tenant.path.iter().chain(self.plan.scoped_links().map(|link| &link.key));
        self.fixed_tenant(row)
            .or_else(|| keys.into_iter().find_map(|key| self.tenant_through(key, row)))
            .or_else(|| (0..self.plan.links.len()).find_map(requested))
            .or_else(|| self.planned_tenant())
    }

    /// The tenant, if no change to the row can move it to another.
    pub fn fixed_tenant(&self, row: &dyn Record) -> Option<Tenant> {
        let (layout, choice) = (&self.context.layout, self.context.run.program.tenant.as_ref()?);
        let is_fixed = |path: &&ForeignKey| path.columns.iter().all(|id| self.mutable().is_fixed[*id]);
        match &layout.quotas {
            _ if !layout.keeps_tenants => None,
            _ if choice.tenancy.table == self.plan.id => Some(layout.place_of(self.position) as Tenant),
            Some(_) if self.request().is_none() => self.planned_tenant(),
            _ => self.tenant_through(self.plan.tenant.path.as_ref().filter(is_fixed)?, row),
        }
    }

    fn planned_tenant(&self) -> Option<Tenant> {
        self.context.layout.quotas.as_ref()?.tenant(self.layout_slot().unwrap_or(self.position))
    }

    fn tenant_through(&self, key: &ForeignKey, row: &dyn Record) -> Option<Tenant> {
        let applies = key.tag.as_ref().is_none_or(|(tag, label)| row.cell(*tag).as_str() == Some(label));
        let is_filled = applies && key.columns.iter().all(|id| row.cell(*id).is_present());
        is_filled
            .then(|| tenant_through(self.context.run.program, key, &|id| row.cell(id).into_owned(), self.parents))?
    }
}
