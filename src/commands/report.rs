//! `seedbed report`: reading a source and a target side by side. Neither is written to.

use crate::commands::inputs::source::Source;
use crate::commands::inputs::{drift, learning, selection, tenants};
use crate::commands::{ReadOptions, locate, on_own_threads, with_new_snapshots};
use crate::core::error::{Error, Result};
use crate::core::progress::{Stage, Watcher};
use crate::db::Sampler;
use crate::dialect::Engine;
use crate::items::Locales;
use crate::model::{Model, TableModel, column_of};
use crate::profile::{self, CompiledProfile, Ingredients, Moments, Profile, TableLines};
use crate::report::{self, Assessment, Kept, Side, Subject};
use crate::schema::graph::with_parents;
use crate::schema::{Schema, TableId, graph};

const NEED_REAL_ROWS: [&str; 8] = [
    "how often rules hold in the source, and its orphans",
    "correlations",
    "join counts",
    "the normality of the source",
    "personal values on both sides",
    "values of single owners",
    "copied rows",
    "the distance to the closest real row",
];

pub struct ReportOptions {
    pub source: String,
    pub target: String,
    pub read: ReadOptions,
    /// The target is a slice, and not a lookalike.
    pub is_slice: bool,
}

pub fn run(options: &ReportOptions, watcher: &dyn Watcher) -> Result<Assessment> {
    let ReportOptions { source, target, read: options, is_slice } = options;
    let (source_location, target_location) = (locate(source, watcher)?, locate(target, watcher)?);
    let compare = || {
        let profile = Profile::load(options.profile.as_deref())?;
        let mut source = Source::open(&source_location, None, options).map_err(|error| error.during("the source"))?;
        let mut target = Source::open(&target_location, None, options).map_err(|error| error.during("the target"))?;
        let (engine, schema) = (target.engine, drift::share_default_schema(&target.schema, &source.schema));
        let (session, _) = target.database().ok_or_else(|| {
            Error::usage("the target is a model, and must be a database. Are the two the wrong way round?")
        })?;
        let lines = profile::bind(&profile, &schema)?;
        let schema = profile::mark(&schema, &lines, false)?;
        let (chosen, readable) =
            (selection(&schema, &lines, options, &[])?.chosen, learning::readable(session, &schema)?);
        let wanted = drift::counterparts(&source.schema, &schema, &with_parents(&schema, &chosen, usize::MAX));
        if wanted.is_empty() {
            return Err(Error::fatal(format!("{source_location} and {target_location} have no table in common")));
        }
        // What a profile lets through must not reach the page.
        let (model, mut warnings) = source
            .learn(&wanted, &profile.without_kept_columns(), options, watcher)
            .map_err(|error| error.during("the source"))?;
        let schema = drift::infer_like(&schema, &model, &readable);
        // A slice's rows are real, and so may be those of the few people who have left.
        let schema = if *is_slice { schema } else { drift::with_memberships(&schema, &model, &chosen) };
        warnings.extend(drift::warnings(&source.schema, &schema, &chosen).iter().map(|warning| {
            warning
                .replace("are filled from their names and types", "are not compared")
                .replace(" (--create adds them)", "")
        }));

        let is_left_out = |id: &TableId| {
            let is_named = |pattern: &String| source.schema.matching(pattern).contains(id);
            source.schema.tables[*id].is_migration_table()
                || options.skip.iter().any(is_named)
                || (!options.only.is_empty() && !options.only.iter().any(is_named))
        };
        let missing_tables = drift::missing_tables(&source.schema, &schema)
            .into_iter()
            .filter(|id| !is_left_out(id))
            .map(|id| source.schema.list([id]))
            .collect();

        let clock = session.clock()?;
        let target_rules = rules(&schema, &lines, &profile, &model, engine, clock)?;
        // The source need not have every column that the profile's rules read.
        let source_rules = profile::bind_source(&profile, &source.schema)
            .and_then(|lines| rules(&source.schema, &lines, &profile, &model, engine, clock))
            .ok();
        let is_owner_stated = profile.get("owner").is_some();
        let source_readable = source.database().map(|(session, schema)| learning::readable(session, schema));
        let source_readable = source_readable.transpose()?.unwrap_or_default();
        let mut target = Side {
            schema: &schema,
            sampler: Sampler::new(session, options.sample),
            stated: Some(&target_rules),
            lines: &lines,
            clock,
            readable: &readable,
            is_owner_stated,
        };
        let mut real = source.database().map(|(session, schema)| Side {
            schema,
            sampler: Sampler::new(session, options.sample),
            stated: source_rules.as_ref(),
            lines: &[],
            clock,
            readable: &source_readable,
            is_owner_stated,
        });

        let is_copying = |id: &TableId| lines[*id].get("keep").is_some_and(|keep| keep.flag().unwrap_or(true));
        let with_copies = with_parents(&schema, &(0..lines.len()).filter(is_copying).collect::<Vec<_>>(), usize::MAX);
        let cycles = graph::phases(&schema, &(0..schema.tables.len()).collect::<Vec<_>>())
            .into_iter()
            .filter(|phase| phase.len() > 1);
        let cyclic: Vec<_> = cycles.flatten().map(|id| schema.list([id])).collect();
        let locales = profile.locales()?.unwrap_or_else(|| Locales::mixed(&model.locales));
        let (mut tables, mut kept, mut contacts) = (Vec::new(), Vec::new(), report::Contacts::default());
        watcher.begin(Stage::Comparing, chosen.len() as u64);
        for (phase, id) in graph::phases(&schema, &chosen)
            .iter()
            .zip(1..)
            .flat_map(|(members, phase)| members.iter().map(move |id| (phase, *id)))
        {
            let (name, unlearned) = (&schema.tables[id].name, TableModel::empty(&schema.tables[id].name));
            let learned = model.table(name).unwrap_or(&unlearned);
            let source_id = real.as_ref().and_then(|real| drift::counterparts(real.schema, &schema, &[id]).pop());
            let subject = Subject {
                model: &model,
                has_real_numbers: *is_slice,
                learned,
                id,
                source_id,
                lines: &lines[id],
                has_copies: with_copies.contains(&id),
                locales: &locales,
                phase,
                cyclic: &cyclic,
            };
            tables.push(report::compare(&subject, real.as_mut(), &mut target, &mut contacts)?);
            kept.extend(disclosed(&schema, &subject));
            watcher.advance(&name.to_string(), 1);
        }
        contacts.add_to(&mut tables);
        let figures = Assessment {
            missing_tables,
            source: source_location.to_string(),
            target: target_location.to_string(),
            needs_real_rows: if real.is_some() { Vec::new() } else { NEED_REAL_ROWS.into() },
            warnings,
            kept,
            tables,
            ..Assessment::default()
        };
        Ok(if *is_slice { figures.judged_as_slice() } else { figures.judged() })
    };
    on_own_threads(options.jobs, || with_new_snapshots(watcher, compare))
}

fn rules(
    schema: &Schema,
    lines: &[TableLines],
    profile: &Profile,
    model: &Model,
    engine: Engine,
    clock: i64,
) -> Result<CompiledProfile> {
    let tenant = tenants::choose(schema, profile, lines, model)?;
    let lines: Vec<_> = lines.iter().map(TableLines::only_rules).collect();
    let query = &mut |_: &str, _| Err(Error::usage("a report runs no query of a profile"));
    let moments = Moments { now: clock, clock };
    let mut compiled = profile::compile(schema, &lines, Ingredients { profile, model, engine, moments, query })?;
    profile::add_learned_balances(&mut compiled, model);
    Ok(CompiledProfile { tenant, ..compiled })
}

fn disclosed(schema: &Schema, subject: &Subject) -> Vec<Kept> {
    let table = &schema.tables[subject.id];
    let explained = |mut disclosure: crate::model::Disclosure| {
        let content = |name: &String| subject.learned.column(name)?.content.as_ref();
        let column = disclosure.column.as_ref().and_then(|name| column_of(table, name).zip(content(name)));
        let all = disclosure.values.len();
        if let Some((id, content)) = column {
            let shown: Vec<_> = report::showable(table, id, content).iter().map(ToString::to_string).collect();
            let whole: Vec<_> =
                content.levels.iter().filter_map(|level| level.value()).map(ToString::to_string).collect();
            disclosure.values.retain(|value| shown.contains(value) || !whole.contains(value));
        }
        let reason = match &disclosure.column {
            None if table.is_migration_table() => "a migration table is copied",
            None => "a lookup table is copied",
            Some(_) if disclosure.is_quantity => "at least 5 people share each number or time",
            Some(_) => "at least 5 people share each, and it describes none of them",
        };
        Kept { hidden: all - disclosure.values.len(), disclosure, reason }
    };
    let by_profile = |column: &str| {
        let (table, column) = (table.name.to_string(), Some(column.into()));
        let disclosure = crate::model::Disclosure { table, column, values: Vec::new(), is_quantity: false };
        Kept { disclosure, reason: "the profile keeps real values, which are not shown", hidden: 0 }
    };
    let public = table.columns.iter().filter(|column| column.marks.is_public).map(|column| &*column.name);
    let stated = public.chain(subject.has_copies.then_some("*")).map(by_profile);
    subject.learned.disclosures().into_iter().map(explained).chain(stated).collect()
}
