//! What seedbed makes of a database's schema.

use std::path::Path;

use crate::commands::inputs::{learning, tenants};
use crate::commands::{ReadOptions, locate, on_own_threads, with_new_snapshots};
use crate::core::error::Result;
use crate::core::progress::Watcher;
use crate::db::{self, Location, Side};
use crate::dialect::objects::Objects;
use crate::dialect::{Engine, postgres};
use crate::model::{Disclosure, Model, TableModel, file};
use crate::profile::{self, Profile};
use crate::schema::{ForeignKey, Schema, Table, graph};

pub struct InspectOptions<'a> {
    pub database: &'a str,
    pub profile: Option<&'a Path>,
}

pub struct Inspection {
    pub heading: String,
    /// In the order of loading.
    pub tables: Vec<Inspected>,
    pub cycles: Vec<String>,
    pub inferred: Vec<String>,
    /// Each with what will be done about it.
    pub not_understood: Vec<String>,
    pub left_alone: Vec<String>,
    /// The routines, views and the like whose text a model file holds.
    pub bodies: Vec<String>,
    /// Those that a kept value must be shared by several of.
    pub owners: Vec<String>,
    /// The table of tenants, and the keys that stay inside one although the database does not ask it.
    pub tenant: Option<(String, Vec<String>)>,
    /// What a lookalike of it would keep word for word.
    pub kept: Vec<Disclosure>,
}

pub struct Inspected {
    pub name: String,
    pub phase: usize,
    /// None if the role may not read the table.
    pub rows: Option<u64>,
    pub parents: String,
    pub role: &'static str,
}

pub fn run(options: &InspectOptions, watcher: &dyn Watcher) -> Result<Inspection> {
    on_own_threads(None, || {
        let (location, profile) = (locate(options.database, watcher)?, Profile::load(options.profile)?);
        let (engine, schema, model, bodies) = with_new_snapshots(watcher, || read(&location, &profile, watcher))?;
        let own: Vec<_> = (0..schema.tables.len()).filter(|id| !schema.tables[*id].is_foreign).collect();
        let (phases, mut tables) = (graph::phases(&schema, &own), Vec::new());
        for (phase, id) in
            phases.iter().enumerate().flat_map(|(index, phase)| phase.iter().map(move |id| (index + 1, *id)))
        {
            let table = &schema.tables[id];
            let rows = model.tables.iter().find(|learned| learned.name == table.name).map(|learned| learned.rows);
            let parents = std::collections::BTreeSet::from_iter(table.foreign_keys.iter().map(|key| key.parent));
            let roles = [
                (table.is_migration_table(), "migrations"),
                (table.is_queue(), "job queue"),
                (schema.is_vocabulary(id), "lookup"),
            ];
            let role = roles.into_iter().find(|(applies, _)| *applies).map_or("", |(_, role)| role);
            tables.push(Inspected { name: table.name.to_string(), phase, rows, parents: schema.list(parents), role });
        }
        let own_tables = || own.iter().map(|id| &schema.tables[*id]);
        let foreign = schema
            .tables
            .iter()
            .filter(|table| table.is_foreign)
            .map(|table| format!("{} (of an extension, or of another schema or database)", table.name));
        let cycles = phases.iter().filter(|phase| phase.len() > 1);
        let guessed = own_tables().flat_map(|table| &table.foreign_keys).filter(|key| key.is_inferred);
        let others = schema.left_alone.iter().map(|(kind, name)| format!("{name} ({kind})"));
        let tenant = tenants::choose(&schema, &profile, &profile::bind_source(&profile, &schema)?, &model)?;
        Ok(Inspection {
            tenant: tenant
                .map(|own| (schema.list([own.tenancy.table]), tenants::undeclared_keys(&schema, &own.tenancy))),
            heading: format!("{location} ({engine})"),
            kept: model.tables.iter().flat_map(TableModel::disclosures).collect(),
            tables,
            bodies,
            owners: model.owners.iter().map(ToString::to_string).collect(),
            cycles: cycles.map(|phase| schema.list(phase.iter().copied())).collect(),
            inferred: guessed.map(|key| inferred(&schema, &schema.tables[key.id.table], key)).collect(),
            not_understood: own_tables().flat_map(not_understood).collect(),
            left_alone: others.chain(foreign).collect(),
        })
    })
}

/// The schema has the undeclared references too. Also returns what a model file holds the text of.
fn read(location: &Location, profile: &Profile, watcher: &dyn Watcher) -> Result<(Engine, Schema, Model, Vec<String>)> {
    if let Some(path) = location.path().filter(|path| file::is_meant(path)) {
        let saved = file::read(path)?;
        let all: Vec<_> = (0..saved.schema.tables.len()).collect();
        let needed =
            saved.definitions.statements.iter().filter_map(|(_, statement)| postgres::created_function(statement));
        let objects = saved.objects.iter().flat_map(Objects::names).map(|(kind, name)| format!("{name} ({kind})"));
        let bodies = needed.map(|name| format!("{name} (function that a table needs)")).chain(objects).collect();
        return Ok((
            saved.engine,
            crate::commands::inputs::drift::infer_like(&saved.schema, &saved.model, &all),
            saved.model,
            bodies,
        ));
    }
    let options = ReadOptions::default();
    let mut session = db::open_reader(location)?;
    session.begin_reading(Side::Target, options.source_timeout)?;
    let schema = session.read_schema()?;
    let mut readable = learning::readable(&mut *session, &schema)?;
    readable.retain(|id| !schema.tables[*id].is_foreign);
    let (lines, owner) = (profile::bind_source(profile, &schema)?, learning::owner_choice(profile, &schema)?);
    let schema = profile::mark(&schema, &lines, true)?;
    let purpose = learning::Purpose::Lookalike(owner);
    let learning::Learned { schema, model, warnings } =
        learning::learn_from(&mut *session, &schema, &readable, &lines, purpose, &options, watcher)?;
    warnings.iter().for_each(|warning| watcher.caution(warning));
    Ok((location.engine, schema, model, Vec::new()))
}

fn inferred(schema: &Schema, table: &Table, key: &ForeignKey) -> String {
    let condition =
        key.tag.as_ref().map(|(column, label)| format!(" when {} is '{label}'", table.columns[*column].name));
    let (columns, parent) = (table.column_names(&key.columns).join("+"), schema.list([key.parent]));
    format!("{}.{columns} -> {parent}{}", table.name, condition.unwrap_or_default())
}

fn not_understood(table: &Table) -> Vec<String> {
    const ORACLE: &str = "the database judges each row, and a refused one is replaced";
    let mut findings = Vec::new();
    findings.extend(table.closed.iter().map(|reason| format!("{}: {reason}; it gets no rows", table.name)));
    for column in table.columns.iter().filter(|column| !column.ty.is_known() && column.generated.is_none()) {
        let outcome = match (column.has_default, column.nullable) {
            (true, _) => "it takes its default",
            (false, true) => "it is left NULL",
            (false, false) => "the table cannot be filled until a profile gives it values",
        };
        findings.push(format!("{}.{}: type {}; {outcome}", table.name, column.name, column.declared));
    }
    let checks = table.checks.iter().filter(|check| check.expr.is_opaque());
    findings.extend(
        checks.map(|check| format!("{}: constraint {:.120}; {ORACLE}", table.name, check.text.replace('\n', " "))),
    );
    let keys = table.keys.iter().filter(|key| key.parts.iter().chain(&key.filter).any(|part| part.is_opaque()));
    findings.extend(keys.map(|key| format!("{}: unique index {}; {ORACLE}", table.name, key.name)));
    findings.extend(table.has_triggers.then(|| format!("{}: triggers; they run, {ORACLE}", table.name)));
    findings
}
