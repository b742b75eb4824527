//! References to a row of any table, through a key to a table of content types and the row's own key beside it.

use std::cmp::Reverse;

use super::plain_name;
use crate::core::value::Row;
use crate::schema::graph::with_parents;
use crate::schema::names::squashed;
use crate::schema::{ColumnId, ForeignKey, Schema, Table, TableId};

const PARENTS: usize = 3;

/// The table of content types, with its key and the two columns that name a table.
pub fn content_types(schema: &Schema) -> Option<(TableId, [ColumnId; 3])> {
    let columns =
        |table: &Table| Some([*table.primary_key()?.first()?, table.column("app_label")?, table.column("model")?]);
    schema.tables.iter().enumerate().find_map(|(id, table)| Some((id, columns(table)?)))
}

/// The schema with such references. `types` are the rows of [`content_types`].
pub fn generic_references(schema: &Schema, types: &[Row], is_on: &[bool]) -> Schema {
    let Some((registry, _)) = content_types(schema) else { return schema.clone() };
    let target = |row: &Row| {
        let name = squashed(&format!("{}{}", row[1], row[2]));
        let id =
            schema.tables.iter().position(|table| squashed(&table.name.name) == name && !table.is_migration_table())?;
        let key = schema.tables[id].primary_key().filter(|key| key.len() == 1 && !schema.is_vocabulary(id))?;
        Some((id, key[0], row[0].to_string()))
    };
    let mut targets: Vec<_> = types.iter().filter_map(target).collect();
    targets.sort_by_cached_key(|(id, ..)| Reverse(schema.referrers(*id).count()));
    let mut tables = schema.tables.to_vec();
    for (id, key) in schema.referrers(registry) {
        let (table, tag) = (&schema.tables[id], key.columns[0]);
        // A profile names a content type as `app_label.model`.
        let mut stated = tables[id]
            .foreign_keys
            .iter_mut()
            .filter(|own| own.is_stated)
            .filter_map(|own| own.tag.as_mut())
            .filter(|(own, _)| *own == tag)
            .peekable();
        let is_stated = stated.peek().is_some();
        for (_, label) in stated {
            let row = types.iter().find(|row| format!("{}.{}", row[1], row[2]) == *label);
            *label = row.map_or(label.clone(), |row| row[0].to_string());
        }
        let Some(column) = object_column(table, tag).filter(|_| is_on[id] && !is_stated) else { continue };
        tables[id].foreign_keys.retain(|own| own.columns != [column]);
        let suits = |(parent, theirs, _): &&(TableId, ColumnId, String)| {
            let (own, theirs) = (&table.columns[column].ty, &schema.tables[*parent].columns[*theirs].ty);
            (own.is_text() || own.is_whole_number() && theirs.is_whole_number() || own == theirs)
                && (!with_parents(schema, &[*parent], usize::MAX).contains(&id))
        };
        let reference = |(parent, theirs, label): &(TableId, ColumnId, String)| ForeignKey {
            tag: Some((tag, label.clone())),
            ..ForeignKey::inferred(table, column, *parent, *theirs)
        };
        tables[id].foreign_keys.extend(targets.iter().filter(suits).take(PARENTS).map(reference));
    }
    schema.with_tables(tables)
}

/// `object_id` beside `content_type_id`, or `target_object_id` beside `target_content_type_id`.
fn object_column(table: &Table, tag: ColumnId) -> Option<ColumnId> {
    let name = plain_name(table, tag);
    let stem = ["content_type_id", "type_id", "ct_id"].into_iter().find_map(|end| name.strip_suffix(end))?;
    let is_object = |own: &ColumnId| {
        let is_declared = table.foreign_keys.iter().any(|key| !key.is_inferred && key.columns.contains(own));
        let end = plain_name(table, *own).strip_prefix(stem).map(String::from);
        let is_named =
            end.is_some_and(|end| ["object_id", "object_pk"].contains(&&*end) || (end == "id" && !stem.is_empty()));
        is_named && *own != tag && !is_declared && !table.columns[*own].marks.never_refers
    };
    (0..table.columns.len()).find(is_object)
}
