//! One run from start to finish: survey, learn, plan, ask, write.

mod assess;
mod covering;
mod directing;
mod drift;
mod ensure;
mod explain;
mod fill;
mod given;
mod guards;
mod inspect;
mod kept;
mod learning;
mod notes;
mod options;
mod references;
#[cfg(test)]
mod round_trip;
mod save;
mod source;
mod summary;
mod survey;
mod write;

use std::time::Instant;

pub use assess::assess;
pub use covering::Cover;
pub use explain::explain;
pub use inspect::{Inspection, inspect};
pub use options::{Options, Stage, Unwatched, Watcher};
pub use save::{Learned, save};
pub use summary::{Report, Summary, TableReport};

use self::survey::Survey;
use crate::engine::{self, Access, Location, Session};
use crate::error::{Error, Kind, Result};
use crate::profile::Profile;
use crate::value::Value;

/// Expressions are walked by recursion, and a generated CHECK can be very deep.
const STACK_BYTES: usize = 64 << 20;
const MOST_SNAPSHOTS: usize = 4;

pub fn seed(options: &Options, watcher: &dyn Watcher) -> Result<Summary> {
    on_own_threads(options.jobs, || run(options, watcher)).map(Summary)
}

/// The work has threads of its own, which also keeps it out of any async runtime that the caller is in.
pub fn on_own_threads<T: Send>(jobs: Option<usize>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.unwrap_or(0)).stack_size(STACK_BYTES).build();
    pool.map_err(|error| Error::fatal(format!("cannot start threads: {error}")))?.install(work)
}

/// Connects to the target, and reads what planning needs. Also returns whether the target is a file still to be made.
fn survey(options: &Options, watcher: &dyn Watcher) -> Result<(Box<dyn Session>, Survey, bool)> {
    let source = options.source.as_deref().map(|source| locate(source, watcher)).transpose();
    let source = source.map_err(|error| error.during("--from"))?;
    let target = options.export.is_none().then(|| locate(&options.target, watcher)).transpose()?;
    with_new_snapshots(watcher, || {
        let profile = Profile::load(options.profile.as_deref())?;
        let (mut session, is_unmade) = match &target {
            Some(target) => open_target(target, source.as_ref(), options, watcher)?,
            None => (engine::blank()?, false),
        };
        let mut survey = Survey::take(&mut *session, source.as_ref(), profile, options, watcher)?;
        survey.warnings.splice(0..0, target.iter().chain(&source).flat_map(|location| location.warnings.clone()));
        Ok((session, survey, is_unmade))
    })
}

fn locate(address: &str, watcher: &dyn Watcher) -> Result<Location> {
    let location = Location::parse(address)?;
    location.warnings.iter().for_each(|warning| watcher.caution(warning));
    Ok(location)
}

/// Starts reading again if a standby cancels the snapshot.
fn with_new_snapshots<T>(watcher: &dyn Watcher, mut read: impl FnMut() -> Result<T>) -> Result<T> {
    for _ in 1..MOST_SNAPSHOTS {
        match read() {
            Err(error) if error.kind == Kind::Conflict => {
                watcher
                    .caution("the standby cancelled the snapshot to catch up with its primary, so a new one is taken");
            }
            other => return other,
        }
    }
    read().map_err(|error| match error.kind {
        Kind::Conflict => error.advising(format_args!(
            "The standby cancelled {MOST_SNAPSHOTS} snapshots in a row. On it, set hot_standby_feedback = on or raise \
             max_standby_streaming_delay, or read from the primary"
        )),
        _ => error,
    })
}

fn open_target(
    location: &Location,
    source: Option<&Location>,
    options: &Options,
    watcher: &dyn Watcher,
) -> Result<(Box<dyn Session>, bool)> {
    guards::check_options(options, location, source, watcher)?;
    // A file is not made until there is something to write to it.
    let is_unmade = options.create && location.path().is_some_and(|path| !path.exists());
    let access = if is_unmade {
        Access::Foresee
    } else if options.dry_run {
        Access::Read
    } else {
        Access::Write
    };
    Ok((engine::connect(location, access)?, is_unmade))
}

fn run(options: &Options, watcher: &dyn Watcher) -> Result<Report> {
    let started = Instant::now();
    let (mut session, mut survey, is_unmade) = survey(options, watcher)?;
    let (design, steering) = options
        .cover
        .as_ref()
        .map(|cover| covering::prepare(&mut *session, &mut survey, cover, options))
        .transpose()?
        .unzip();
    let (plan, steering) = (survey.plan()?, steering.unwrap_or_default());
    let kept = kept::of_plan(&plan, &survey.lines, options.strict)?;
    let seed = options.seed.unwrap_or_else(|| rand::random::<u32>().into());
    let mut report = Report {
        seed,
        now: Value::Timestamp(plan.moments.now).to_string().trim_end_matches(" 00:00:00").into(),
        dry_run: options.dry_run,
        seconds: 0.0,
        tables: Vec::new(),
        created: survey
            .created
            .iter()
            .filter(|_| options.export.is_none())
            .map(|id| survey.schema.list([*id]))
            .collect(),
        locks: Vec::new(),
        kept: if options.dry_run { kept } else { Vec::new() },
        warnings: [survey.warnings.clone(), plan.warnings.clone(), notes::warnings(&plan, &survey, options)].concat(),
    };
    let watched = if options.dry_run {
        let mut filler =
            fill::Filler::new(&mut *session, &plan, &survey, options, watcher, &mut report).steered(&steering);
        filler.run()?;
        let watched = filler.watched;
        if options.export.is_none() {
            report.locks = fill::locks(&plan, &survey, options);
        }
        watched
    } else if let Some(export) = &options.export {
        write::files(&mut *session, export, &plan, &survey, options, watcher, &mut report)?;
        Default::default()
    } else {
        let location = Location::parse(&options.target)?;
        guards::before_writing(&mut *session, &location, &plan, &survey, options, watcher, &mut report)?;
        session.execute("COMMIT")?;
        let session = if is_unmade { engine::connect(&location, Access::Create)? } else { session };
        write::all_or_nothing(session, &plan, steering, &survey, options, watcher, &mut report)?
    };
    if let Some(mut coverage) = design.map(|design| crate::cover::tally(&plan, &design, &watched)) {
        plan.filled().zip(&mut report.tables).for_each(|(id, table)| table.coverage = coverage.remove(&id));
    }
    Ok(Report { seconds: (started.elapsed().as_secs_f64() * 1e3).round() / 1e3, ..report })
}
