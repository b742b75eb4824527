//! Matching a source's schema to a target's by name.

use std::collections::BTreeSet;

use crate::core::error::some_of;
use crate::model::{LinkModel, Model, column_of, find, link_name, place_of};
use crate::schema::names::squashed;
use crate::schema::{ForeignKey, Schema, Storage, Table, TableId, Type, infer, memberships};

fn counterpart<'a>(schema: &'a Schema, table: &Table) -> Option<&'a Table> {
    find(&schema.tables, &table.name.to_string(), |table| table.name.to_string())
}

/// Where the source's address names a schema that the target has too, its tables go by their bare names on both sides.
pub fn share_default_schema(target: &Schema, source: &Schema) -> Schema {
    let default =
        source.tables.iter().find(|table| table.name.in_default_schema).and_then(|table| table.name.schema.as_ref());
    let is_in_it = |table: &Table| default.is_some() && table.name.schema.as_ref() == default;
    let mut tables = target.tables.to_vec();
    if target.confined_to.is_empty() && tables.iter().any(is_in_it) {
        tables.iter_mut().for_each(|table| table.name.in_default_schema = is_in_it(table));
    }
    target.with_tables(tables)
}

/// The source's tables that match `tables` of the target.
pub fn counterparts(source: &Schema, target: &Schema, tables: &[TableId]) -> Vec<TableId> {
    let matched = tables.iter().filter_map(|id| counterpart(source, &target.tables[*id]));
    matched.filter(|table| !table.is_foreign).filter_map(|table| source.find(&table.name)).collect()
}

pub fn missing_tables(source: &Schema, target: &Schema) -> Vec<TableId> {
    (0..source.tables.len())
        .filter(|id| !source.tables[*id].is_foreign && counterpart(target, &source.tables[*id]).is_none())
        .collect()
}

/// The target as it will be once the source's `missing` tables are created, and their ids there.
pub fn with_created(target: &Schema, source: &Schema, missing: &[TableId]) -> (Schema, Vec<TableId>) {
    let created = |id: &TableId| {
        let table = source.tables[*id].clone();
        let storage = Storage { has_row_security: false, estimated_rows: 0, ..table.storage };
        Table { has_triggers: false, foreign_keys: Vec::new(), storage, ..table }
    };
    let whole = target.with_tables(target.tables.iter().cloned().chain(missing.iter().map(created)).collect());
    let moved = |key: &ForeignKey| {
        let theirs = &source.tables[key.parent];
        let parent = counterpart(&whole, theirs)?;
        let parent_columns =
            key.parent_columns.iter().map(|id| parent.column(&theirs.columns[*id].name)).collect::<Option<_>>()?;
        Some(ForeignKey { parent: whole.find(&parent.name)?, parent_columns, ..key.clone() })
    };
    let ids = target.tables.len()..whole.tables.len();
    let keys = ids
        .clone()
        .zip(missing)
        .flat_map(|(new, old)| source.tables[*old].foreign_keys.iter().filter_map(moved).map(move |key| (new, key)));
    (whole.with_references(keys), ids.collect())
}

/// With the undeclared references among `usable` tables: the source's own, and guesses where it has no rows to tell.
pub fn infer_like(target: &Schema, model: &Model, usable: &[TableId]) -> Schema {
    let learned = |id: TableId| model.table(&target.tables[id].name);
    let found = |id: TableId, link: &LinkModel| {
        let column = |table: TableId, name: &String| column_of(&target.tables[table], name);
        let parent = place_of(&target.tables, &link.parent.to_string(), |table| table.name.to_string())?;
        let (own, theirs) = (column(id, link.columns.first()?)?, column(parent, link.parent_columns.first()?)?);
        let tag = match &link.tag {
            Some((name, label)) => Some((column(id, name)?, label.clone())),
            None => None,
        };
        let key = ForeignKey {
            name: link.columns[0].clone(),
            tag,
            ..ForeignKey::inferred(&target.tables[id], own, parent, theirs)
        };
        (link.columns.len() == 1
            && !target.tables[id].columns[own].marks.never_refers
            && !target.tables[id].is_linked(own)
            && target.tables[parent].is_unique(&[theirs]))
        .then_some((id, key))
    };
    let links = (0..target.tables.len())
        .flat_map(|id| learned(id).into_iter().flat_map(|table| &table.links).map(move |link| (id, link)));
    let mut keys: Vec<_> = links.filter_map(|(id, link)| found(id, link)).collect();
    let mut guesses = infer::references(target, &mut |_, _| Vec::new());
    guesses.retain(|(id, key)| {
        let name = &target.tables[*id].columns[key.columns[0]].name;
        let is_unlinked =
            learned(*id).and_then(|table| table.column(name)).is_some_and(|column| column.content.is_some());
        !is_unlinked && !keys.iter().any(|(other, known)| other == id && known.columns == key.columns)
    });
    keys.extend(guesses);
    let is_lookup =
        |id: &TableId| learned(*id).is_some_and(|own| own.is_copied) && !target.tables[*id].is_migration_table();
    let lookups = (0..target.tables.len()).filter(is_lookup);
    target.with_references(keys.into_iter().filter(|(_, key)| usable.contains(&key.parent))).with_lookups(lookups)
}

/// With the source's references to those junction tables that are `usable`.
pub fn with_memberships(target: &Schema, model: &Model, usable: &[TableId]) -> Schema {
    let is_learned = |(id, key): &(TableId, ForeignKey)| {
        let (table, name) = (&target.tables[*id], link_name(target, &target.tables[*id], key));
        usable.contains(&key.parent)
            && model.table(&table.name).is_some_and(|learned| learned.links.iter().any(|link| link.name == name))
    };
    target.with_references(memberships::candidates(target).into_iter().filter(is_learned))
}

/// The tables that only the target has, its new columns, the tables that only the source has, and its old columns.
fn differences(source: &Schema, target: &Schema, chosen: &[TableId]) -> [Vec<String>; 4] {
    let (mut new_tables, mut new_columns, mut old_columns) = (Vec::new(), Vec::new(), Vec::new());
    let lacking = |table: &Table, other: &Table| {
        let is_missing = |name: &&String| !other.columns.iter().any(|column| squashed(&column.name) == squashed(name));
        let missing = table.columns.iter().map(|column| &column.name).filter(is_missing);
        missing.map(|name| format!("{}.{name}", table.name)).collect::<Vec<_>>()
    };
    for table in chosen.iter().map(|id| &target.tables[*id]).filter(|table| !table.is_migration_table()) {
        match counterpart(source, table) {
            Some(theirs) => {
                new_columns.extend(lacking(table, theirs));
                old_columns.extend(lacking(theirs, table));
            }
            None => new_tables.push(table.name.to_string()),
        }
    }
    let old_tables = missing_tables(source, target).into_iter().map(|id| source.list([id])).collect();
    [new_tables, new_columns, old_tables, old_columns]
}

pub fn warnings(source: &Schema, target: &Schema, chosen: &[TableId]) -> Vec<String> {
    let outcomes = [
        "tables that only the target has are filled from their names and types",
        "columns that only the target has are filled from their names and types",
        "tables that only the source has are left out (--create adds them)",
        "columns that only the source has are left out",
    ];
    let findings = outcomes.into_iter().zip(differences(source, target, chosen));
    findings.filter(|(_, names)| !names.is_empty()).map(|(what, names)| format!("{what}: {}", some_of(names))).collect()
}

/// Every way in which what was learned from the source no longer describes the target.
pub fn misfits(source: &Schema, target: &Schema, chosen: &[TableId]) -> Vec<String> {
    let faults =
        ["a table that the source lacks", "a column that the source lacks", "no longer a table", "no longer a column"];
    let named = faults.into_iter().zip(differences(source, target, chosen));
    let mut found: Vec<_> =
        named.flat_map(|(fault, names)| names.into_iter().map(move |name| format!("{name} is {fault}"))).collect();
    for (table, theirs) in
        chosen.iter().map(|id| &target.tables[*id]).filter_map(|own| Some((own, counterpart(source, own)?)))
    {
        for (id, column) in table.columns.iter().enumerate() {
            let Some(old) = column_of(theirs, &column.name) else { continue };
            let parents = |schema: &Schema, table: &Table, id| {
                let keys = table.foreign_keys.iter().filter(|key| !key.is_inferred && key.columns.contains(&id));
                keys.map(|key| squashed(&schema.tables[key.parent].name.name)).collect::<BTreeSet<_>>()
            };
            let (name, before) = (format!("{}.{}", table.name, column.name), &theirs.columns[old]);
            let is_other_parent = !parents(target, table, id).is_subset(&parents(source, theirs, old));
            found.extend(is_other_parent.then(|| format!("{name} has a foreign key that the source lacks")));
            let change = || {
                format!("{name} is now {}, which cannot hold all of the source's {}", column.declared, before.declared)
            };
            found.extend((!holds(&column.ty, &before.ty)).then(change));
        }
    }
    found
}

/// Whether the new type takes what was learned under the old one.
fn holds(new: &Type, old: &Type) -> bool {
    match (new.base(), old.base()) {
        (Type::Enum(new), Type::Enum(old)) => old.iter().all(|label| new.contains(label)),
        (Type::Text(new), Type::Text(old)) => new.max.is_none_or(|new| old.max.is_some_and(|old| old <= new)),
        (Type::Text(_), Type::Enum(_)) | (Type::Timestamp { .. }, Type::Date) => true,
        (Type::Int { max: new, .. }, Type::Int { max: old, .. }) => new >= old,
        (Type::Array(new), Type::Array(old)) => holds(new, old),
        (Type::Decimal { .. } | Type::Float, old) => old.is_number(),
        (new, old) => std::mem::discriminant(new) == std::mem::discriminant(old),
    }
}
