//! The lines that count before anything is learned: references, and overruling the privacy filter.

use super::binding::column_of;
use super::vocabulary::generator;
use super::{Data, Node, TableLines};
use crate::core::error::Result;
use crate::schema::{ColumnId, ForeignKey, Marks, Schema, TableId, Type};

/// A source need not have what a reference names.
pub fn mark(schema: &Schema, lines: &[TableLines], is_source: bool) -> Result<Schema> {
    let mut tables = schema.tables.to_vec();
    for (id, column, node) in lines
        .iter()
        .enumerate()
        .flat_map(|(id, lines)| lines.columns.iter().map(move |(column, node)| (id, *column, node)))
    {
        let is_public = match node.get("keep").map(|keep| (keep, &keep.data)) {
            Some((_, Data::Bool(keeps))) => *keeps,
            Some((_, Data::Text(word))) if word.eq_ignore_ascii_case("common") => false,
            Some((keep, _)) => return Err(keep.expected(r#"true or "common""#)),
            None => false,
        };
        let (is_personal, references) = (node.is_on("personal")?, node.get("references"));
        if is_personal && is_public {
            return Err(node.error(format_args!("{} cannot be both personal and kept", node.key)));
        }
        let never_refers = references.is_some() || generator(node).is_some();
        tables[id].columns[column].marks = Marks { is_public, is_personal, never_refers };
        let keys = match (references, node.get("by")) {
            (Some(references), Some(by)) => refer_by_kind(schema, id, column, references, by),
            (Some(references), None) => refer(schema, id, column, references).map(Vec::from_iter),
            (None, Some(by)) => Err(by.error("by goes with references")),
            (None, None) => Ok(Vec::new()),
        };
        match keys {
            Ok(key) => tables[id].foreign_keys.extend(key),
            Err(_) if is_source || node.line.is_guess() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(schema.with_tables(tables))
}

/// One key for each value of the column `by`.
fn refer_by_kind(schema: &Schema, id: TableId, column: ColumnId, parents: &Node, by: &Node) -> Result<Vec<ForeignKey>> {
    let (table, name) = (&schema.tables[id], by.text()?);
    let tag =
        column_of(table, name).ok_or_else(|| by.unknown("column", name, table.columns.iter().map(|own| &own.name)))?;
    let key = |parent: &Node| {
        let tagged = |key| ForeignKey { tag: Some((tag, parent.key.clone())), is_inferred: true, ..key };
        refer(schema, id, column, parent).map(|key| key.map(tagged)).transpose()
    };
    parents.entries()?.iter().filter_map(key).collect()
}

/// None if the line adds no key.
fn refer(schema: &Schema, id: TableId, column: ColumnId, node: &Node) -> Result<Option<ForeignKey>> {
    let (table, own) = (&schema.tables[id], &schema.tables[id].columns[column]);
    let name = match &node.data {
        Data::Bool(false) if table.is_linked(column) => {
            return Err(
                node.error(format_args!("the database declares the key on {}, so it cannot be denied", own.name))
            );
        }
        Data::Bool(false) => return Ok(None),
        Data::Text(name) => name,
        _ => return Err(node.expected(r#"a column, as in "users.id", or false"#)),
    };
    let (parent_name, theirs) =
        name.rsplit_once('.').map_or((&**name, None), |(parent, column)| (parent, Some(column)));
    let [parent] = schema.matching(parent_name)[..] else {
        return Err(node.unknown("table", parent_name, schema.tables.iter().map(|table| &table.name)));
    };
    let parent_table = &schema.tables[parent];
    let key = parent_table.primary_key().filter(|key| key.len() == 1).map(|key| key[0]);
    let found = theirs.map_or(key, |theirs| column_of(parent_table, theirs));
    let theirs = found.ok_or_else(|| {
        node.unknown("column", theirs.unwrap_or(name), parent_table.columns.iter().map(|column| &column.name))
    })?;
    let kind = |ty: &Type| (!ty.is_number()).then(|| std::mem::discriminant(ty));
    if !own.ty.is_text() && kind(&own.ty) != kind(&parent_table.columns[theirs].ty) {
        return Err(node.error(format_args!(
            "{} is {}, and cannot hold {name}, which is {}",
            own.name, own.declared, parent_table.columns[theirs].declared
        )));
    }
    let key = ForeignKey { is_inferred: false, is_stated: true, ..ForeignKey::inferred(table, column, parent, theirs) };
    Ok(Some(key)
        .filter(|key| !table.foreign_keys.iter().any(|known| (&known.columns, known.parent) == (&key.columns, parent))))
}
