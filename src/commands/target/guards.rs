//! The checks that stand between a mistaken command and someone's data.

use std::collections::BTreeSet;

use crate::commands::TargetOptions;
use crate::commands::inputs::RunInputs;
use crate::conventions;
use crate::core::error::{Error, Result, some_of};
use crate::core::progress::Watcher;
use crate::db::{self, Catalog, Intent, Location, Reader};
use crate::plan::Program;
use crate::schema::{Schema, TableId};

pub fn check_options(
    options: &TargetOptions,
    is_dry_run: bool,
    source: Option<&Location>,
    watcher: &dyn Watcher,
) -> Result<()> {
    match source {
        None if options.create => Err(Error::usage("--create copies the tables of a source; name one with --from")),
        _ if options.replace && !options.yes && !is_dry_run && !watcher.can_ask() => {
            Err(Error::usage("--replace deletes rows, and there is no terminal to ask on. Add --yes"))
        }
        _ => Ok(()),
    }
}

/// A table or an object is created in the schema that it has in the source, which the target's address may rule out.
pub fn check_confinement<'a>(target: &Schema, mut schemas: impl Iterator<Item = &'a String>) -> Result<()> {
    match schemas.find(|name| !target.confined_to.is_empty() && !target.confined_to.contains(name)) {
        Some(other) => Err(Error::usage(format!(
            "--create would make tables or other objects in schema {other}, but the target's address names schema {}. Create the \
             target's tables with your migrations, or name the same schema in both addresses",
            target.confined_to.join(", ")
        ))),
        None => Ok(()),
    }
}

pub fn check_grants(session: &mut dyn Catalog, schema: &Schema, intent: &Intent) -> Result<()> {
    match session.missing_grants(schema, intent)? {
        missing if missing.is_empty() => Ok(()),
        missing => Err(Error::fatal(format!(
            "the role lacks privileges. Leave those tables out with --skip, or run:\n  {}",
            missing.join("\n  ")
        ))),
    }
}

/// Refuses to empty tables that the rows of another table refer to.
pub fn check_referrers(session: &mut dyn Reader, schema: &Schema, emptied: &[TableId]) -> Result<()> {
    let mut in_the_way = Vec::new();
    for (id, table) in schema.tables.iter().enumerate().filter(|(id, _)| !emptied.contains(id)) {
        let parent = table.foreign_keys.iter().find(|key| !key.is_inferred && emptied.contains(&key.parent));
        if let Some(key) = parent
            && db::has_rows(session, table)?
        {
            in_the_way.push(format!("{} (refers to {})", schema.list([id]), schema.list([key.parent])));
        }
    }
    if in_the_way.is_empty() {
        return Ok(());
    }
    Err(Error::usage(format!(
        "--replace is blocked by rows of tables that were not chosen: {}. Choose them too, or leave out --replace",
        in_the_way.join(", ")
    )))
}

pub fn tables_with_rows(
    session: &mut dyn Reader,
    schema: &Schema,
    among: impl IntoIterator<Item = TableId>,
) -> Result<Vec<TableId>> {
    among
        .into_iter()
        .filter_map(|id| db::has_rows(session, &schema.tables[id]).map(|has| has.then_some(id)).transpose())
        .collect()
}

/// Returns the cautions that it gave.
pub fn before_writing(
    session: &mut dyn Catalog,
    location: &Location,
    program: &Program,
    inputs: &RunInputs,
    options: &TargetOptions,
    watcher: &dyn Watcher,
) -> Result<Vec<String>> {
    let schema = &program.schema;
    let filled: Vec<_> = program.filled().filter(|id| program.tables[*id].count.rows > 0).collect();
    let is_unchecked = |id: &TableId| {
        !inputs.created.contains(id)
            && (!inputs.sizing.selection.chosen.contains(id) || schema.tables[*id].is_migration_table())
    };
    let unchecked: Vec<_> = filled.iter().copied().filter(is_unchecked).collect();
    check_grants(session, schema, &Intent { read: unchecked.clone(), filled: unchecked, emptied: Vec::new() })?;

    let mut cautions = Vec::new();
    let lasting = (0..schema.tables.len()).filter(|id| {
        schema.tables[*id].storage.lacks_transactions && (filled.contains(id) || inputs.emptied.contains(id))
    });
    let lasting = some_of(lasting.map(|id| schema.list([id])));
    if !lasting.is_empty() {
        cautions
            .push(format!("a failed run cannot be rolled back in {lasting}, whose storage engine has no transactions"));
    }
    if !inputs.created.is_empty() && !location.engine.has_transactional_ddl() {
        cautions.push(format!("{} commits CREATE TABLE at once: after an error the new tables are dropped, but after a kill they stay, empty", location.engine));
    }
    if !inputs.objects.list.is_empty() && !location.engine.has_transactional_ddl() {
        let old = some_of(inputs.changed(program).into_iter().map(|id| schema.list([id])));
        let lasting = if old.is_empty() { old } else { format!(", but the changes to {old} stay") };
        cautions.push(format!(
            "{} commits the rows before it creates views, routines and triggers: after an error in those, what was created is dropped{lasting}",
            location.engine
        ));
    }
    if !inputs.emptied.is_empty() && options.source.is_none() {
        let users = conventions::accounts(schema)
            .into_iter()
            .map(|own| own.id)
            .filter(|id| inputs.readable().any(|own| own == *id));
        let occupied =
            tables_with_rows(session, schema, inputs.emptied.iter().copied().chain(users).collect::<BTreeSet<_>>())?;
        let migrated =
            conventions::migrated_tables(schema, &occupied).into_iter().filter(|id| inputs.emptied.contains(id));
        let migrated = some_of(migrated.map(|id| schema.list([id])));
        cautions.extend((!migrated.is_empty()).then(|| format!(
            "--replace deletes the rows of {migrated}, which migrations may have made and the application may need. Keep them with --skip"
        )));
    }
    cautions.iter().for_each(|caution| watcher.caution(caution));
    if options.yes || !watcher.can_ask() {
        return Ok(cautions);
    }
    let names = |tables: Vec<TableId>| some_of(tables.into_iter().map(|id| schema.list([id])));
    let doomed = names(tables_with_rows(session, schema, inputs.emptied.clone())?);
    let own = inputs.readable().filter(|id| {
        location.is_remote() && !schema.tables[*id].is_foreign && !schema.tables[*id].is_migration_table()
    });
    let occupied = names(tables_with_rows(session, schema, own)?);
    let question = match (doomed.is_empty(), occupied.is_empty()) {
        (false, _) => format!("Delete every row of {doomed} in {location}?"),
        (true, false) => {
            format!("{location} is on another machine and already holds rows, in {occupied}. Add made-up rows to it?")
        }
        (true, true) => return Ok(cautions),
    };
    if watcher.agrees(&question) { Ok(cautions) } else { Err(Error::fatal("stopped at your request")) }
}
