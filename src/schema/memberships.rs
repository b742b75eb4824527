//! Two foreign keys of one row that together name a row of a junction table, as a post's team and author name a membership.

use super::{ColumnId, ForeignKey, Schema, Table, TableId, graph};

/// Every such reference that the schema allows, with the table that it belongs to. Only rows can tell which are meant.
pub fn candidates(schema: &Schema) -> Vec<(TableId, ForeignKey)> {
    let mut found = Vec::new();
    for (parent, junction) in schema.tables.iter().enumerate() {
        let Some(theirs) = joined_keys(parent, junction) else { continue };
        let above = graph::with_parents(schema, &[parent], usize::MAX);
        for (id, table) in schema.tables.iter().enumerate().filter(|(id, _)| !above.contains(id)) {
            let [firsts, seconds] = theirs.map(|key| columns_like(table, key));
            let pairs = firsts.iter().flat_map(|first| seconds.iter().map(|second| vec![*first, *second]));
            let key = |columns: Vec<ColumnId>| ForeignKey {
                name: table.column_names(&columns).join(", "),
                columns,
                parent,
                parent_columns: theirs.map(|key| key.columns[0]).into(),
                is_inferred: true,
                ..ForeignKey::default()
            };
            found.extend(pairs.filter(|columns| is_open(table, columns)).map(|columns| (id, key(columns))));
        }
    }
    found
}

/// Whether the key is one of the [`candidates`].
pub fn is_membership(table: &Table, key: &ForeignKey) -> bool {
    let has_own_key = |id: &ColumnId| plain_keys(table).any(|own| own.columns[0] == *id);
    key.is_inferred && key.columns.len() == 2 && key.columns.iter().all(has_own_key)
}

/// Whether no constraint could rule out the few pairs that a junction table has.
pub fn is_open(table: &Table, pair: &[ColumnId]) -> bool {
    let has_either = |columns: &[ColumnId]| pair.iter().any(|id| columns.contains(id));
    pair[0] != pair[1]
        && !table.is_unique(pair)
        && !table.keys.iter().any(|key| pair.iter().all(|id| key.columns().contains(id)))
        && !table.checks.iter().any(|check| !check.expr.is_opaque() && has_either(&check.expr.columns()))
        && !table.foreign_keys.iter().any(|key| !key.is_inferred && key.columns.len() > 1 && has_either(&key.columns))
}

fn plain_keys(table: &Table) -> impl Iterator<Item = &ForeignKey> {
    table.foreign_keys.iter().filter(|key| key.columns.len() == 1 && key.tag.is_none())
}

/// Those that refer to what `like` does.
fn columns_like(table: &Table, like: &ForeignKey) -> Vec<ColumnId> {
    let alike = plain_keys(table).filter(|key| key.parent == like.parent && key.parent_columns == like.parent_columns);
    alike.map(|key| key.columns[0]).collect()
}

/// The two keys of a junction table: they lead to different tables, and are unique only together.
fn joined_keys(id: TableId, table: &Table) -> Option<[&ForeignKey; 2]> {
    let is_side = |key: &&ForeignKey| key.parent != id && table.is_not_null(key) && !table.is_unique(&key.columns);
    let sides: Vec<_> = plain_keys(table).filter(is_side).collect();
    let mut pairs = sides.iter().flat_map(|one| sides.iter().map(|other| [*one, *other]));
    pairs.find(|[one, other]| one.parent < other.parent && table.is_unique(&[one.columns[0], other.columns[0]]))
}
