//! A table whose rows form trees that some of its columns describe, as those of a nested set do.

use super::{Layout, Link, Program, Step};
use crate::core::error::Result;
use crate::profile::{Place, TreePart};
use crate::schema::{ColumnId, TableId};

pub struct HierarchyPlan {
    pub columns: Vec<(ColumnId, TreePart)>,
    /// The link to a row's parent, if the table has one.
    pub link: Option<usize>,
    /// The link under whose parent a whole tree lies.
    pub under: Option<usize>,
    /// The primary key, if it is counted.
    pub key: Option<ColumnId>,
}

impl HierarchyPlan {
    pub fn column(&self, part: TreePart) -> Option<ColumnId> {
        self.columns.iter().find(|(_, own)| *own == part).map(|(column, _)| *column)
    }
}

pub fn plan(program: &mut Program, id: TableId) -> Result<()> {
    let plan = &program.tables[id];
    let parts = plan.profile.placed.iter().filter_map(|own| match own.place {
        Place::Hierarchy(part) => Some((own, part)),
        _ => None,
    });
    let key = plan.table.primary_key().filter(|key| key.len() == 1 && plan.columns[key[0]].step == Step::Counter);
    let mut columns = Vec::new();
    for (placed, part) in parts {
        let fault = match () {
            () if !matches!(plan.layout, Layout::Families) => "hierarchy cannot stand beside tree or machine",
            () if part.reads_keys() && key.is_none() => "this needs a primary key that is one whole number",
            () => {
                columns.push((placed.column, part));
                continue;
            }
        };
        if !placed.line.is_guess() {
            return Err(placed.line.error(fault));
        }
    }
    let is_described = |link: &Link| link.key.columns.iter().any(|own| plan.profile.is_placed(*own));
    let is_upward = |link: &Link| link.key.parent == id && link.key.tag.is_none() && !is_described(link);
    let is_named = |link: &Link| plan.table.column_names(&link.key.columns).concat().to_lowercase().contains("parent");
    let mut links = plan.links.iter().enumerate().filter(|(_, link)| is_upward(link));
    let first = links
        .clone()
        .next()
        .filter(|_| columns.iter().all(|(_, part)| !matches!(part, TreePart::Path | TreePart::Ancestors)));
    let link = links.find(|(_, link)| is_named(link)).or(first).map(|(index, _)| index);
    let is_owner = |own: &&Link| {
        let is_shared =
            program.schema.is_vocabulary(own.key.parent) || program.schema.tables[own.key.parent].is_migration_table();
        own.key.parent != id && own.nulls == 0.0 && !is_shared && (link.is_some() || own.is_scoped)
    };
    let under = plan.links.first().filter(is_owner).map(|_| 0);
    let plan = &mut program.tables[id];
    plan.drop_undeclared_keys(&Vec::from_iter(columns.iter().map(|(column, _)| *column)));
    plan.hierarchy = (!columns.is_empty()).then(|| HierarchyPlan { columns, link, under, key: key.map(|key| key[0]) });
    Ok(())
}
