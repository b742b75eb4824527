//! Everything that is read before planning: the schemas, the counts and the model.

use super::learning::{learn_from, readable};
use super::source::Source;
use super::summary::some_of;
use super::{Options, Watcher, drift, guards};
use crate::engine::{self, Definitions, Engine, Intent, Location, Session, Side};
use crate::error::{Error, Result};
use crate::generate::Part;
use crate::learn::OwnerChoice;
use crate::model::Model;
use crate::plan::{Moments, Plan, Selection, Sizing, find_tables};
use crate::profile::{self, Directions, Node, Profile, TableLines};
use crate::schema::{Schema, TableId};
use crate::value::calendar;

pub struct Survey {
    /// The engine that the rows are for.
    pub engine: Engine,
    /// The target's tables, and those that will be created.
    pub schema: Schema,
    pub created: Vec<TableId>,
    pub definitions: Definitions,
    pub emptied: Vec<TableId>,
    /// The target's tables that the role may read.
    pub readable: Vec<TableId>,
    /// For each table that matters to the run, the rows that it has and keeps.
    pub existing: Vec<u64>,
    pub sizing: Sizing,
    pub model: Model,
    pub profile: Profile,
    pub lines: Vec<TableLines>,
    pub directions: Directions,
    pub moments: Moments,
    /// The statements of `before` that row security policies may depend on.
    pub settings: Vec<String>,
    pub warnings: Vec<String>,
}

impl Survey {
    /// Leaves `target` in a snapshot.
    pub fn take(
        target: &mut dyn Session,
        source: Option<&Location>,
        profile: Profile,
        options: &Options,
        watcher: &dyn Watcher,
    ) -> Result<Self> {
        target.begin_reading(Side::Target, options.source_timeout)?;
        let mut schema = target.read_schema()?;
        let mut source = source.map(|location| open_source(location, target, options)).transpose()?;
        source.iter().for_each(|source| drift::share_default_schema(&mut schema, &source.schema));
        let mut readable = readable(target, &schema)?;
        let (mut created, mut definitions) = (Vec::new(), Definitions::default());
        if let Some(source) = source.as_mut().filter(|_| options.create) {
            let missing = drift::missing_tables(&source.schema, &schema);
            if !missing.is_empty() && options.export.is_none() {
                definitions = source.definitions(&missing)?;
                definitions
                    .omitted
                    .extend(source.schema.left_alone.iter().filter(|view| !schema.left_alone.contains(view)).cloned());
            }
            guards::check_confinement(&schema, &source.schema, &missing)?;
            created = drift::adopt(&mut schema, &source.schema, &missing);
        }
        if schema.tables.iter().all(|table| table.is_foreign) {
            let advice = if source.is_some() && !options.create {
                "Add --create to copy the source's"
            } else {
                "Run the migrations first, or use --from SOURCE --create"
            };
            let place = schema.confined_to.first().map(|name| format!(" in schema {name}")).unwrap_or_default();
            return Err(Error::fatal(format!("the target has no tables{place}. {advice}")));
        }
        let lines = profile::bind(&profile, &schema)?;
        profile::mark(&mut schema, &lines, false)?;
        let settings = make_settings(target, &schema, &profile, &lines)?;
        let sizing = sizing(&schema, &lines, options)?;
        let is_old = |id: &TableId| !created.contains(id);
        let emptied: Vec<_> =
            sizing.selection.replaceable(&schema).into_iter().filter(|id| options.replace && is_old(id)).collect();
        let filled: Vec<_> =
            sizing.selection.replaceable(&schema).into_iter().filter(|id| !options.dry_run && is_old(id)).collect();
        let read =
            with_parents(&schema, &sizing.selection.replaceable(&schema), 1).into_iter().filter(is_old).collect();
        guards::check_grants(
            target,
            &schema,
            &Intent { read, filled, emptied: if options.dry_run { Vec::new() } else { emptied.clone() } },
        )?;
        guards::check_referrers(target, &schema, &emptied)?;
        readable.retain(is_old);

        let relevant = with_parents(&schema, &sizing.selection.chosen, usize::MAX);
        let kept: Vec<_> = readable.iter().copied().filter(|id| !emptied.contains(id)).collect();
        let (model, mut warnings) = match &mut source {
            Some(source) => {
                let wanted = drift::counterparts(&source.schema, &schema, &relevant);
                let (model, warnings) =
                    source.learn(&wanted, &profile, options, watcher).map_err(|error| error.during("--from"))?;
                drift::infer_like(&mut schema, &model, &[&readable[..], &created].concat());
                (model, [warnings, drift::warnings(&source.schema, &schema, &sizing.selection.chosen)].concat())
            }
            None => {
                let wanted: Vec<_> = relevant.iter().copied().filter(|id| kept.contains(id)).collect();
                // What is learned of a database stays in it, so no owner's secret is at risk.
                learn_from(target, &mut schema, &wanted, &lines, OwnerChoice::Nobody, options, watcher)?
            }
        };
        let mut existing = vec![0; schema.tables.len()];
        for id in with_parents(&schema, &relevant, 1).into_iter().filter(|id| kept.contains(id)) {
            let is_empty = source.is_none()
                && model.table(&schema.tables[id].name).is_some_and(|own| own.rows == 0)
                && !schema.tables[id].is_ledger();
            existing[id] = if is_empty { 0 } else { engine::count(target, &schema.tables[id])? };
        }
        let triggered = source
            .iter()
            .flat_map(|source| &source.schema.tables)
            .filter(|table| table.has_triggers && options.export.is_some());
        let triggered = some_of(triggered.map(|table| table.name.to_string()));
        warnings.extend(
            (!triggered.is_empty())
                .then(|| format!("an export does not run the triggers of {triggered}, which may refuse some rows")),
        );
        let now = options.now.unwrap_or_else(|| calendar::start_of_day(jiff::Timestamp::now().as_microsecond()));
        // Parts that run at different times must see one clock.
        let is_part = options.export.as_ref().is_some_and(|export| export.part != Part::WHOLE);
        let (moments, directions) =
            (Moments { now, clock: if is_part { now } else { target.clock()? } }, Directions::default());
        let engine =
            source.as_ref().filter(|_| options.export.is_some()).map_or(target.engine(), |source| source.engine);
        let mut survey = Self {
            engine,
            schema,
            created,
            definitions,
            emptied,
            readable,
            existing,
            sizing,
            model,
            profile,
            lines,
            directions,
            moments,
            settings,
            warnings,
        };
        survey.direct(target, source.as_mut(), options)?;
        Ok(survey)
    }

    pub fn plan(&self) -> Result<Plan<'_>> {
        Plan::new(&self.schema, &self.model, &self.directions, self.moments, &self.sizing, &self.existing)
    }

    /// Whether the table's rows of today will still be there when it is filled.
    pub fn keeps_rows(&self, id: TableId) -> bool {
        !self.created.contains(&id) && !self.emptied.contains(&id)
    }
}

/// A policy may read what `before` sets, so its statements are tried before any row is read. The snapshot refuses those
/// that write. Returns the others.
fn make_settings(
    target: &mut dyn Session,
    schema: &Schema,
    profile: &Profile,
    lines: &[TableLines],
) -> Result<Vec<String>> {
    let guarded = || schema.tables.iter().zip(lines).filter(|(table, _)| table.storage.has_row_security);
    let scripts = profile.get("before").filter(|_| guarded().next().is_some());
    let mut settings = Vec::new();
    for script in scripts.into_iter().chain(guarded().filter_map(|(_, lines)| lines.get("before"))).flat_map(Node::each)
    {
        for sql in target.engine().possible_settings(script.text()?) {
            settings.extend(engine::attempt(target, |target| target.execute(&sql))?.map(|()| sql));
        }
    }
    Ok(settings)
}

fn open_source(location: &Location, target: &mut dyn Session, options: &Options) -> Result<Source> {
    let engine = target.engine();
    let source =
        Source::open(location, options.replace.then_some(target), options).map_err(|error| error.during("--from"))?;
    if options.create && options.export.is_none() && source.engine != engine {
        return Err(guards::across_engines(source.engine, engine));
    }
    if source.schema.tables.is_empty() {
        return Err(Error::fatal(format!(
            "--from: {location} has no tables. Are the two databases the wrong way round?"
        )));
    }
    Ok(source)
}

fn sizing(schema: &Schema, lines: &[TableLines], options: &Options) -> Result<Sizing> {
    let mut exact = Vec::new();
    for (pattern, rows) in &options.exact {
        let found = find_tables(schema, "--rows", pattern)?;
        exact.extend(
            found.iter().filter(|id| found.len() == 1 || !schema.tables[**id].is_ledger()).map(|id| (*id, *rows)),
        );
    }
    let counted: Vec<_> = exact.iter().map(|(id, _)| *id).collect();
    let selection = selection(schema, lines, options, &counted)?;
    Ok(Sizing {
        selection,
        each: options.each,
        exact,
        wished: Vec::new(),
        scale: options.scale,
        has_source: options.source.is_some(),
    })
}

/// A table that the command line names is chosen even if the profile skips it.
pub fn selection(schema: &Schema, lines: &[TableLines], options: &Options, counted: &[TableId]) -> Result<Selection> {
    let mut selection = Selection::new(schema, &options.only, &options.skip, counted)?;
    for (id, skip) in lines.iter().enumerate().filter_map(|(id, lines)| Some((id, lines.get("skip")?))) {
        if skip.flag()? && !counted.contains(&id) && !options.only.iter().any(|name| schema.matching(name) == [id]) {
            selection.chosen.retain(|chosen| *chosen != id);
            selection.skipped.push(id);
        }
    }
    Ok(selection)
}

/// `tables` and their ancestors up to `generations` back, in order.
pub fn with_parents(schema: &Schema, tables: &[TableId], generations: usize) -> Vec<TableId> {
    let mut found = std::collections::BTreeSet::from_iter(tables.iter().copied());
    for _ in 0..generations {
        let before = found.len();
        found.extend(found.clone().iter().flat_map(|id| &schema.tables[*id].foreign_keys).map(|key| key.parent));
        if found.len() == before {
            break;
        }
    }
    found.into_iter().collect()
}
