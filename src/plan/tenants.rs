//! Planning for tenants: which links stay inside one, and over how many tenants a table is spread.

use super::{Layout, Link, Program, Room, Step, TablePlan};
use crate::core::error::Result;
use crate::profile::TenantChoice;
use crate::schema::{ColumnId, ForeignKey, TableId, Tenancy, TenantKeys, graph};

/// Where there are too few rows to give every tenant so many, some tenants get none.
const ROWS_PER_TENANT: u64 = 3;
/// About how many times the mean a large tenant has.
const LARGEST_TENANT: u64 = 8;

#[derive(Default)]
pub struct TenantPlan {
    /// The first step from a row to its tenant, if the table has one that children can follow.
    pub path: Option<ForeignKey>,
    /// The column that holds the tenant's key.
    pub column: Option<ColumnId>,
    /// Its rows are shared among the tenants before any is given a parent. Otherwise a row's first parent decides.
    pub has_quotas: bool,
    /// So many of the largest tenants each get rows. None where the source's family sizes decide.
    pub spread: Option<u64>,
    /// Those tenants all get the same number, because some table has no room for a larger one's.
    pub is_even: bool,
}

/// Must come before anything that counts on the order of links, or of a cycle's tables.
pub fn plan(program: &mut Program) -> Result<()> {
    let Some(tenancy) = program.tenant.as_ref().map(|choice| choice.tenancy.clone()) else { return Ok(()) };
    for (plan, TenantKeys { path, column, .. }) in program.tables.iter_mut().zip(tenancy.tables.clone()) {
        plan.tenant = TenantPlan { path, column, ..TenantPlan::default() };
    }
    for phase in program.phases.iter_mut().filter(|phase| phase.len() > 1) {
        *phase = graph::order_cycle(&program.schema, phase.clone(), |id| tenancy.tables[id].source);
        for (place, id) in phase.iter().enumerate() {
            let is_early = tenancy.tables[*id].source.is_some_and(|source| phase[place..].contains(&source));
            program.tables[*id].tenant.path.take_if(|_| is_early);
        }
    }
    // A table matters only if its rows could cross, or those of a descendant.
    let mut is_scoped = vec![false; program.tables.len()];
    let mut waiting: Vec<_> = program.filled().filter(|id| tenancy.can_cross(*id)).collect();
    let filled: Vec<_> = program.filled().collect();
    while let Some(id) = waiting.pop() {
        if filled.contains(&id) && !std::mem::replace(&mut is_scoped[id], true) {
            scope(&mut program.tables[id], &tenancy);
            waiting.extend(program.tables[id].scoped_links().map(|link| link.key.parent));
            keep_paths(program, id);
        }
    }
    let scoped: Vec<_> = filled.into_iter().filter(|id| is_scoped[*id]).collect();
    spread(program, &scoped, tenancy.table);
    scoped.into_iter().try_for_each(|id| check_per(program, id))
}

/// Each `per` line deals out its parents by itself, so two of them may give a row parents of two tenants.
fn check_per(program: &mut Program, id: TableId) -> Result<()> {
    let (plan, Some(choice)) = (&program.tables[id], &program.tenant) else { return Ok(()) };
    let Some(per) = plan.scoped_links().filter_map(|link| link.per.as_ref()).nth(1) else { return Ok(()) };
    let conflict = format!("with a second per line, the rows of {} cannot stay inside their tenants", plan.table.name);
    match choice.line {
        Some(_) => return Err(per.line.error(format_args!("{conflict}. Remove it, or give the table tenant = false"))),
        None => program.warnings.push(format!("{}: {conflict}", per.line)),
    }
    Ok(())
}

fn scope(plan: &mut TablePlan, tenancy: &Tenancy) {
    let TenantKeys { scoped, column, .. } = &tenancy.tables[plan.id];
    let has_stated_nulls = column.and_then(|id| plan.profile.columns.get(&id)?.nulls).is_some();
    for link in &mut plan.links {
        link.is_scoped = scoped.contains(&link.key.id);
        let has_learned_nulls = link.learned.iter().any(|learned| learned.nulls.is_some());
        if link.is_scoped && link.key.parent == tenancy.table && link.nulls < 1.0 {
            link.nulls = if has_stated_nulls || has_learned_nulls { link.nulls } else { 0.0 };
        }
    }
    let is_stated = |link: &Link| link.key.columns.iter().any(|id| plan.columns[*id].recipe.is_some());
    let is_free = plan.id != tenancy.table
        && !plan.count.is_copy
        && matches!(plan.layout, Layout::Families)
        && plan.profile.per.is_empty()
        && !plan.scoped_links().any(is_stated);
    // The first link's order is that of the source's families, and of line numbers.
    let is_order_open = plan.links.iter().all(|link| link.family.is_none())
        && plan.columns.iter().all(|column| column.step != Step::Ordinal);
    let first = plan.links.iter().position(|link| link.needs_parent_in_tenant(plan.id));
    if let Some(first) = first.filter(|first| is_free && (*first == 0 || is_order_open)) {
        plan.links[..=first].rotate_right(1);
        plan.tenant.has_quotas = true;
    }
}

/// Has each table keep what it takes to tell the tenant of the table's rows, and of their parents.
fn keep_paths(program: &mut Program, id: TableId) {
    let own = &program.tables[id];
    let keys: Vec<_> = own.scoped_links().map(|link| &link.key).chain(&own.tenant.path).cloned().collect();
    keys.into_iter().for_each(|key| keep_path(program, id, key));
}

/// Lets the rows of `reader` tell the tenant of the parent that `key` names.
pub fn keep_path(program: &mut Program, reader: TableId, mut key: ForeignKey) {
    loop {
        program.keep_index(reader, &key);
        let parent = &mut program.tables[key.parent];
        let Some(next) = parent.tenant.path.clone() else { break };
        next.columns.iter().for_each(|column| parent.keep(*column));
        key = next;
    }
}

/// All tables rank the tenants alike, so a table of few rows has them where every larger table has some too.
fn spread(program: &mut Program, scoped: &[TableId], tenants: TableId) {
    let rows = |id: TableId| program.tables[id].existing + program.tables[id].count.rows;
    let room = |id: TableId, in_one_tenant: u64| {
        let plan = &program.tables[id];
        let parents = |parent: TableId| match plan.scoped_links().any(|link| link.key.parent == parent) {
            true if parent == tenants => 1,
            true => in_one_tenant,
            false => rows(parent),
        };
        Room { plan, parents: &parents }.tenant_limit()
    };
    // A row that is placed by a request, or by its first parent, may need parents in any tenant.
    let least = |id: &TableId| {
        let plan = &program.tables[*id];
        let is_placed = !plan.tenant.has_quotas && plan.scoped_links().any(|link| link.needs_parent_in_tenant(*id));
        if is_placed || !plan.requests.is_empty() {
            u64::MAX
        } else {
            plan.count.rows.div_ceil(room(*id, u64::MAX).max(1))
        }
    };
    let least = scoped.iter().map(least).max().unwrap_or(0);
    let own = |id: TableId| least.max(rows(id) / ROWS_PER_TENANT).min(program.tables[id].count.rows).max(1);
    let is_learned = |id: TableId| program.tables[id].links.first().is_some_and(|link| link.family.is_some());
    let mut spreads: Vec<_> = (0..program.tables.len()).map(|id| (!is_learned(id)).then(|| own(id))).collect();
    let is_tight = |id: &TableId| {
        let (most, rows) = (room(*id, u64::MAX), program.tables[*id].count.rows);
        room(*id, 1) < most && most < LARGEST_TENANT.saturating_mul(rows.div_ceil(own(*id)))
    };
    let is_even = scoped.iter().any(is_tight);
    // These cannot make up in one tenant for a parent that they lack in another.
    for id in scoped.iter().copied() {
        let group = with_needed_parents(program, id, tenants);
        let is_in_cycle = group[1..].contains(&id);
        if is_in_cycle || (program.tables[id].count.is_exact && room(id, 1) < room(id, u64::MAX) && !is_learned(id)) {
            let group = || group.iter().copied().filter(|id| program.tables[*id].count.rows > 0);
            let fewest = group().map(|id| spreads[id].unwrap_or(program.tables[id].count.rows)).min();
            group().for_each(|id| spreads[id] = fewest);
        }
    }
    for id in scoped.iter().copied() {
        let plan = &mut program.tables[id];
        (plan.tenant.spread, plan.tenant.is_even) = (spreads[id], is_even);
        plan.tenant.has_quotas &= spreads[id].is_some() || plan.scoped_links().count() > 1;
    }
}

/// The table comes first, and once more if it is its own ancestor.
fn with_needed_parents(program: &Program, id: TableId, tenants: TableId) -> Vec<TableId> {
    let (mut found, mut next) = (vec![id], 0);
    while let Some(&child) = found.get(next) {
        for link in program.tables[child].links.iter().filter(|link| link.needs_parent_in_tenant(child)) {
            if link.key.parent != tenants && !found[1..].contains(&link.key.parent) {
                found.push(link.key.parent);
            }
        }
        next += 1;
    }
    found
}

impl TablePlan {
    pub fn scoped_links(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(|link| link.is_scoped)
    }
}

impl Link {
    /// Whether every row of `table` must find a parent of its own tenant in another table.
    pub fn needs_parent_in_tenant(&self, table: TableId) -> bool {
        self.is_scoped && self.nulls == 0.0 && self.key.tag.is_none() && self.key.parent != table
    }
}

impl Program {
    /// Whether nothing but a guess keeps the table's rows inside their tenants.
    pub fn may_cross(&self, id: TableId) -> bool {
        self.tenant.as_ref().is_some_and(|TenantChoice { tenancy, line }| {
            let is_guess = |link: &Link| !tenancy.is_declared(&link.key);
            line.is_none() && tenancy.can_cross(id) && self.tables[id].scoped_links().any(is_guess)
        })
    }
}
