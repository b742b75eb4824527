//! What a framework's own tables tell of the application.

use super::accounts;
use crate::schema::names::{among, subject};
use crate::schema::{Schema, TableId};

pub fn framework_advice(schema: &Schema) -> Option<&'static str> {
    schema.tables.iter().find_map(|table| match &*table.name.name {
        "django_migrations" => Some(
            "this is a Django project. For rows that its models accept, add \"seedbed\" to INSTALLED_APPS and run manage.py seedbed",
        ),
        "_prisma_migrations" => Some(
            "this is a Prisma project. For what only its schema file knows, run: npx seedbed-prisma > seedbed.toml",
        ),
        _ => None,
    })
}

/// Those of the `occupied` tables whose rows migrations have probably made: all of them if nobody has signed up yet, and
/// otherwise the lookups and the trees.
pub fn migrated_tables(schema: &Schema, occupied: &[TableId]) -> Vec<TableId> {
    let is_migrated = schema.tables.iter().any(|table| table.is_migration_table());
    let is_unused = accounts(schema).first().is_some_and(|users| !occupied.contains(&users.id));
    let is_fixture = |id: &TableId| {
        let table = &schema.tables[*id];
        let is_named =
            subject(&table.name.name).last().is_some_and(|word| among(word, "site group permission setting"));
        is_named || schema.is_vocabulary(*id) || table.column("numchild").is_some()
    };
    occupied.iter().copied().filter(|id| is_migrated && (is_unused || is_fixture(id))).collect()
}
