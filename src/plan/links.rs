//! The order in which a row's parents are chosen.

use std::cmp::Reverse;

use super::{ColumnPlan, Step, TablePlan};
use crate::model::{self, LinkModel, Model, family_name, link_name};
use crate::profile::{Per, TableProfile};
use crate::schema::{ColumnId, ForeignKey, Schema, TableId, memberships};

const USUAL_NULLS: f64 = 0.15;

/// A foreign key that the generator fills.
pub struct Link {
    pub key: ForeignKey,
    /// The share of rows with no parent.
    pub nulls: f64,
    pub learned: Option<LinkModel>,
    /// Its rows stay under the parents that the layout gives them.
    pub per: Option<Per>,
    /// Its place among the families in the parent's model.
    pub family: Option<usize>,
    /// The row's own columns that decide its parent.
    pub reads: Vec<ColumnId>,
    /// Its parent is of the row's own tenant.
    pub is_scoped: bool,
}

pub fn plan(schema: &Schema, id: TableId, model: &Model, profile: &TableProfile, columns: &[ColumnPlan]) -> Vec<Link> {
    let table = &schema.tables[id];
    let primary = table.primary_key().unwrap_or_default();
    let is_optional = |key: &ForeignKey| key.columns.iter().any(|column| columns[*column].domain.allows_null);
    let is_writable = |key: &&ForeignKey| key.columns.iter().all(|column| columns[*column].step == Step::Linked);
    // The profile outranks what was learned of a junction table.
    let is_overruled = |key: &ForeignKey| {
        let is_stated = !(profile.per.is_empty() && profile.fixed.is_empty() && profile.borrowed.is_empty())
            || key.columns.iter().any(|column| profile.columns.contains_key(column));
        memberships::is_membership(table, key) && (is_stated || !memberships::is_open(table, &key.columns))
    };
    let mut keys: Vec<_> = table.foreign_keys.iter().filter(is_writable).filter(|key| !is_overruled(key)).collect();
    // A wide key settles the narrow ones inside it. The owner is the parent that a row is most a part of.
    keys.sort_by_key(|key| {
        let place_in_primary = primary.iter().position(|column| key.columns.contains(column)).unwrap_or(usize::MAX);
        let (is_lookup, width) = (schema.is_vocabulary(key.parent), key.columns.len());
        let is_guess = key.is_inferred && !memberships::is_membership(table, key);
        (key.parent == id, is_optional(key), is_guess, Reverse(width), is_lookup, place_in_primary)
    });
    let learned = model.table(&table.name).map_or(&[][..], |learned| &learned.links);
    let place = |key: &ForeignKey| model::place_of(learned, &link_name(schema, table, key), |link| link.name.clone());
    let overlaps = |key: &ForeignKey, other: &ForeignKey| {
        key.tag.is_none() && key.columns.iter().any(|column| other.columns.contains(column))
    };
    // Keys that share a column need the order above, and others take the one in which they were learned.
    let is_entangled =
        keys.iter().enumerate().any(|(index, key)| keys[..index].iter().any(|other| overlaps(key, other)));
    keys.sort_by_key(|key| match place(key) {
        Some(place) if !is_entangled || !learned[place].generations.is_empty() => place,
        _ => usize::MAX,
    });
    let per = |key: &ForeignKey| profile.per.iter().find(|per| per.key == key.id);
    let is_tree = |key: &ForeignKey| profile.tree.as_ref().is_some_and(|tree| tree.key == key.id);
    keys.sort_by_key(|key| (!is_tree(key), per(key).is_none()));
    let link = |key: &ForeignKey| {
        let learned = place(key).map(|place| &learned[place]);
        let is_forbidden = key.columns.iter().any(|column| !columns[*column].domain.has_values());
        let said_nulls = key.columns.iter().find_map(|column| profile.columns.get(column)?.nulls);
        let nulls = match said_nulls.or(learned.filter(|_| key.tag.is_none()).and_then(|learned| learned.nulls)) {
            _ if is_forbidden => 1.0,
            _ if per(key).is_some() || key.columns.iter().any(|column| columns[*column].recipe.is_some()) => 0.0,
            nulls => nulls.unwrap_or(USUAL_NULLS),
        };
        let family = model
            .table(&schema.tables[key.parent].name)
            .and_then(|parent| parent.family(&family_name(schema, table, key)));
        let nulls = if is_optional(key) { nulls } else { 0.0 };
        let (learned, per) = (learned.cloned(), per(key).cloned());
        Link { key: key.clone(), nulls, learned, per, family, reads: Vec::new(), is_scoped: false }
    };
    keys.into_iter().map(link).collect()
}

/// What was learned of some children may follow from their parent's total, which a guess has now made follow from them.
pub fn forget_summed_families(tables: &mut [TablePlan], profiles: &[TableProfile]) {
    let is_summed = |link: &Link| {
        profiles[link.key.parent].summaries.iter().any(|own| own.key == link.key.id && own.line.is_guess())
    };
    for table in tables.iter_mut().filter(|table| table.links.iter().any(is_summed)) {
        for link in &mut table.links {
            link.family = None;
            link.learned.iter_mut().for_each(|own| (own.affinity, own.conditions) = (None, Vec::new()));
        }
        let numbers = table.columns.iter_mut().zip(&table.table.columns).filter(|(_, column)| column.ty.is_number());
        for learned in numbers.filter_map(|(planned, _)| planned.learned.as_mut()) {
            (learned.tree, learned.offset, learned.bounds) = (None, None, Vec::new());
        }
    }
}
