//! Two foreign keys of one row that together name a row of a junction table, as a post's team and author name a membership.

use std::collections::HashSet;

use super::names::{among, words};
use super::{ForeignKey, Schema, Table, TableId, graph};

const MEMBERS: &str = "member members membership memberships user users";
const GROUPS: &str = "tenant tenants organization organizations organisation organisations org orgs workspace workspaces \
                      team teams company companies";
/// These are about someone who is not a member yet.
const OUTSIDERS: &str = "invite invites invitation invitations request requests application applications";

/// A junction table, with its two keys.
struct Junction<'a> {
    id: TableId,
    keys: [&'a ForeignKey; 2],
}

/// Every such pair that the keys allow, with the table that it belongs to.
pub fn candidates(schema: &Schema) -> Vec<(TableId, ForeignKey)> {
    let mut found = Vec::new();
    for Junction { id: parent, keys: [first, second] } in junctions(schema) {
        let above = graph::with_parents(schema, &[parent], usize::MAX);
        for (id, table) in schema.tables.iter().enumerate().filter(|(id, _)| !above.contains(id)) {
            let like =
                |theirs: &ForeignKey| Vec::from_iter(plain_keys(table).filter(|own| has_same_target(own, theirs)));
            let (firsts, seconds) = (like(first), like(second));
            let pairs =
                firsts.iter().flat_map(|one| seconds.iter().map(|other| vec![one.columns[0], other.columns[0]]));
            // A table that is unique on the pair is a junction of its own, such as the invitations.
            let is_open = |columns: &Vec<_>| {
                let is_inside =
                    |key: &ForeignKey| key.columns.len() > 1 && columns.iter().any(|id| key.columns.contains(id));
                columns[0] != columns[1] && !table.is_unique(columns) && !table.foreign_keys.iter().any(is_inside)
            };
            found.extend(pairs.filter(is_open).map(|columns| {
                let (name, parent_columns) =
                    (table.column_names(&columns).join(", "), vec![first.columns[0], second.columns[0]]);
                (id, ForeignKey { name, columns, parent, parent_columns, is_inferred: true, ..ForeignKey::default() })
            }));
        }
    }
    found
}

/// The first of those on the same columns, since a row cannot be drawn from two junction tables at once.
pub fn one_for_each_pair(mut keys: Vec<(TableId, ForeignKey)>) -> Vec<(TableId, ForeignKey)> {
    let mut seen = HashSet::new();
    keys.retain(|(id, key)| seen.insert((*id, key.columns.clone())));
    keys
}

/// Whether names alone speak for a candidate: its parent lists members, and the row cannot do without their group.
pub fn is_likely(schema: &Schema, table: &Table, key: &ForeignKey) -> bool {
    let is_members = words(&schema.tables[key.parent].name.name).last().is_some_and(|last| among(last, MEMBERS));
    let is_group = |own: &ForeignKey| {
        key.columns.contains(&own.columns[0])
            && table.is_not_null(own)
            && words(&schema.tables[own.parent].name.name).last().is_some_and(|last| among(last, GROUPS))
    };
    is_members && plain_keys(table).any(is_group) && !words(&table.name.name).iter().any(|word| among(word, OUTSIDERS))
}

fn plain_keys(table: &Table) -> impl Iterator<Item = &ForeignKey> {
    table.foreign_keys.iter().filter(|key| key.columns.len() == 1 && key.tag.is_none())
}

fn has_same_target(one: &ForeignKey, other: &ForeignKey) -> bool {
    one.parent == other.parent && one.parent_columns == other.parent_columns
}

fn junctions(schema: &Schema) -> impl Iterator<Item = Junction<'_>> {
    schema.tables.iter().enumerate().filter_map(|(id, table)| {
        let keys: Vec<_> = plain_keys(table).filter(|key| key.parent != id && table.is_not_null(key)).collect();
        let mut pairs = keys
            .iter()
            .flat_map(|one| keys.iter().filter(|other| one.parent < other.parent).map(|other| [*one, *other]));
        let is_key = |keys: &[&ForeignKey; 2]| {
            table.is_unique(&keys.map(|key| key.columns[0])) && !keys.iter().any(|key| table.is_unique(&key.columns))
        };
        Some(Junction { id, keys: pairs.find(is_key)? })
    })
}
