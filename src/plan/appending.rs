//! Adding a few rows to large tables at a cost that goes with the new rows.

use super::{Layout, Link, Program, TablePlan};
use crate::schema::{TableId, UniqueKey};

/// A table with more rows is not read whole, where that can be helped.
pub const LARGE: u64 = 20_000;
const FEWEST_PARENTS: u64 = 5000;

impl Program {
    /// How many of the table's old rows are enough as parents. None if its children may need any particular one.
    pub fn parent_sample(&self, id: TableId) -> Option<u64> {
        let plan = &self.tables[id];
        let filled = || self.filled().map(|own| &self.tables[own]);
        let links = || {
            filled().flat_map(|child| {
                child.links.iter().filter(|link| link.key.parent == id).map(move |link| (child, link))
            })
        };
        let takes_any = |(child, link): (&TablePlan, &Link)| {
            let is_free = |own: &usize| child.columns[*own].recipe.is_none() && !child.is_checked(*own);
            let is_shared = |other: &Link| {
                other.key.id != link.key.id && other.key.columns.iter().any(|own| link.key.columns.contains(own))
            };
            let is_read = child.profile.borrowed.iter().any(|own| own.line.is_some() && own.path[0] == link.key.id);
            link.per.is_none()
                && link.key.columns.iter().all(is_free)
                && !child.links.iter().any(is_shared)
                && !child.keys.iter().any(|key| {
                    key.columns().iter().filter(|own| child.table.is_linked(**own)).eq(&link.key.columns)
                        && key.columns().len() == link.key.columns.len()
                })
                && matches!(child.layout, Layout::Families)
                && child.requests.is_empty()
                && child.guides.is_empty()
                && !child.requests.is_watched
                && !is_read
                && link.key.parent != child.id
        };
        let is_reached =
            filled().any(|own| own.reached.contains(&id) && own.links.iter().all(|link| link.key.parent != id));
        let size = FEWEST_PARENTS.max(4 * links().map(|(child, _)| child.count.rows).sum::<u64>());
        let is_plain = self.tenant.is_none() && self.advance.is_none() && !plan.table.has_triggers && !is_reached;
        (plan.existing > LARGE.max(4 * size) && is_plain && links().all(takes_any)).then_some(size)
    }

    /// Whether the indexes are asked about the new rows' entries, in place of reading all the old ones.
    pub fn probes_keys(&self, id: TableId) -> bool {
        let plan = &self.tables[id];
        // In a crowded key, the few free entries are found only by knowing all the others.
        let is_roomy = |key: &UniqueKey| {
            key.columns().iter().map(|own| plan.values(*own)).fold(1, u64::saturating_mul) / 2 > plan.existing
        };
        plan.existing > LARGE.max(50 * plan.count.rows)
            && plan.table.keys.iter().all(is_roomy)
            && self.advance.is_none()
            && !self.is_in_cycle(id)
            && plan.table.exclusions.is_empty()
            && plan.numberings.is_empty()
            && plan.hierarchy.is_none()
            && plan.table.keys.iter().all(|key| {
                key.plain_columns().is_some() && key.columns().iter().any(|own| !plan.table.is_linked(*own))
                    || key.plain_columns().is_some_and(|own| own.len() > 1)
            })
    }
}
