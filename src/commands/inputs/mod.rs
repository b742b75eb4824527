//! Everything that is read before planning: the schemas, the counts and the model.

pub mod drift;

mod guesses;
pub mod learning;
mod overrides;
mod references;
mod requests;
#[cfg(test)]
mod round_trip;
pub mod source;
pub mod tenants;

use crate::commands::inputs::source::Source;
use crate::commands::{ReadOptions, RowOptions};
use crate::core::error::Result;
use crate::core::progress::Watcher;
use crate::core::value::calendar;
use crate::dialect::objects::Objects;
use crate::dialect::{Definitions, Engine};
use crate::model::Model;
use crate::plan::{PlanInputs, Program, Selection, Sizing, TableRequests, find_tables};
use crate::profile::{self, CompiledProfile, Moments, Profile, TableLines};
use crate::schema::graph::with_parents;
use crate::schema::{Schema, TableId};
use crate::sink::LoadOptions;

pub struct RunInputs {
    /// The engine that the rows are for.
    pub engine: Engine,
    /// The target's tables, and those that will be created.
    pub schema: Schema,
    pub created: Vec<TableId>,
    pub definitions: Definitions,
    /// What is created after the load.
    pub objects: Objects,
    pub emptied: Vec<TableId>,
    /// The target's tables that the role may not read.
    pub unreadable: Vec<TableId>,
    /// For each table that matters to the run, the rows that it has and keeps.
    pub existing: Vec<u64>,
    pub sizing: Sizing,
    pub model: Model,
    pub profile: Profile,
    pub lines: Vec<TableLines>,
    pub compiled: CompiledProfile,
    /// For each table, the rows that the profile keeps or fixes.
    pub requests: Vec<TableRequests>,
    /// The share of cells that are valid but unusual.
    pub edge: f64,
    pub moments: Moments,
    classes: Vec<crate::conventions::Classes>,
    typed_tables: Vec<String>,
    /// The table that gets the account of `--login`, and whether it keeps a password.
    pub login: Option<(TableId, bool)>,

    /// How the application's own models could give better rows, where no profile holds them yet.
    pub framework_advice: Option<&'static str>,
    pub warnings: Vec<String>,
}

impl RunInputs {
    /// Nothing is learned yet, and no table has rows. `schema` has the `created` tables too.
    pub fn new(
        engine: Engine,
        schema: &Schema,
        created: Vec<TableId>,
        profile: Profile,
        read: &ReadOptions,
        rows: &RowOptions,
    ) -> Result<Self> {
        let mut lines = profile::bind(&profile, schema)?;
        profile::bind_base(&Profile::load(read.base_profile.as_deref())?, schema, &mut lines)?;
        let schema = profile::mark(schema, &lines, false)?;
        let now = rows.now.unwrap_or_else(|| calendar::start_of_day(jiff::Timestamp::now().as_microsecond()));
        let has_profile = read.profile.is_some() || read.base_profile.is_some();
        let framework_advice = crate::conventions::framework_advice(&schema).filter(|_| !has_profile);
        Ok(Self {
            engine,
            created,
            definitions: Definitions::default(),
            objects: Objects::default(),
            emptied: Vec::new(),
            unreadable: Vec::new(),
            existing: vec![0; schema.tables.len()],
            sizing: sizing(&schema, &lines, read, rows)?,
            model: Model::default(),
            profile,
            lines,
            compiled: CompiledProfile::default(),
            requests: vec![TableRequests::default(); schema.tables.len()],
            edge: rows.edge,
            moments: Moments { now, clock: now },
            login: None,
            classes: Vec::new(),
            typed_tables: Vec::new(),
            framework_advice,
            warnings: Vec::new(),
            schema,
        })
    }

    /// The chosen tables and their ancestors.
    pub fn relevant(&self) -> Vec<TableId> {
        with_parents(&self.schema, &self.sizing.selection.chosen, usize::MAX)
    }

    pub fn learn_from_source(&mut self, source: &mut Source, read: &ReadOptions, watcher: &dyn Watcher) -> Result<()> {
        let wanted = drift::counterparts(&source.schema, &self.schema, &self.relevant());
        let (model, warnings) =
            source.learn(&wanted, &self.profile, read, watcher).map_err(|error| error.during("--from"))?;
        let usable: Vec<_> = (0..self.schema.tables.len()).filter(|id| !self.unreadable.contains(id)).collect();
        self.schema = drift::with_memberships(&drift::infer_like(&self.schema, &model, &usable), &model, &usable);
        self.warnings.extend(warnings);
        self.warnings.extend(drift::warnings(&source.schema, &self.schema, &self.sizing.selection.chosen));
        for (table, lines) in self.schema.tables.iter().zip(&mut self.lines) {
            model.table(&table.name).filter(|own| own.rows > 0).into_iter().for_each(|_| lines.drop_guesses());
        }
        (self.model, self.sizing.has_source) = (model, true);
        Ok(())
    }

    pub fn load_options<'a>(&'a self, seed: u64, rows: &RowOptions, watcher: &'a dyn Watcher) -> LoadOptions<'a> {
        LoadOptions { seed, keep_going: rows.keep_going, unreadable: &self.unreadable, watcher }
    }

    /// The target's tables that the role may read.
    pub fn readable(&self) -> impl Iterator<Item = TableId> {
        (0..self.schema.tables.len()).filter(|id| !self.unreadable.contains(id) && !self.created.contains(id))
    }

    pub fn program(&self) -> Result<Program> {
        self.program_with(&self.sizing, &self.requests)
    }

    pub fn program_with(&self, sizing: &Sizing, requests: &[TableRequests]) -> Result<Program> {
        let Self { model, compiled: profile, existing, .. } = self;
        let (moments, edge) = (self.moments, self.edge);
        Program::compile(&PlanInputs { model, profile, moments, sizing, existing, requests, edge })
    }

    /// The tables that the target already has, and that are filled or emptied.
    pub fn changed(&self, program: &Program) -> Vec<TableId> {
        let is_filled = |id: &TableId| !self.created.contains(id) && program.tables[*id].count.rows > 0;
        let filled = program.filled().filter(|id| is_filled(id) && !self.emptied.contains(id));
        filled.chain(self.emptied.iter().copied()).collect()
    }

    /// Whether the table's rows of today will still be there when it is filled.
    pub fn keeps_rows(&self, id: TableId) -> bool {
        !self.created.contains(&id) && !self.emptied.contains(&id)
    }
}

fn sizing(schema: &Schema, lines: &[TableLines], read: &ReadOptions, options: &RowOptions) -> Result<Sizing> {
    let mut exact = Vec::new();
    for (pattern, rows) in &options.exact {
        let found = find_tables(schema, "--rows", pattern)?;
        let counted = found.iter().filter(|id| found.len() == 1 || !schema.tables[**id].is_migration_table());
        exact.extend(counted.map(|id| (*id, *rows)));
    }
    let counted: Vec<_> = exact.iter().map(|(id, _)| *id).collect();
    let selection = selection(schema, lines, read, &counted)?;
    Ok(Sizing {
        selection,
        each: options.each,
        exact,
        wished: Vec::new(),
        scale: options.scale,
        advance: options.advance,
        has_source: false,
    })
}

/// A table that the command line names is chosen even if the profile skips it.
pub fn selection(
    schema: &Schema,
    lines: &[TableLines],
    options: &ReadOptions,
    counted: &[TableId],
) -> Result<Selection> {
    let mut selection = Selection::new(schema, &options.only, &options.skip, counted)?;
    for (id, skip) in lines.iter().enumerate().filter_map(|(id, lines)| Some((id, lines.get("skip")?))) {
        if skip.flag()? && !counted.contains(&id) && !options.only.iter().any(|name| schema.matching(name) == [id]) {
            selection.chosen.retain(|chosen| *chosen != id);
            selection.skipped.push(id);
        }
    }
    Ok(selection)
}
