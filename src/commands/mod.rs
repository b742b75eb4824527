//! One file and one options type for each command, and what several commands share.

pub mod check;
pub mod cover;
mod disclosures;
pub mod export;
pub mod factory;
mod inputs;
pub mod inspect;
pub mod learn;
pub mod make;
mod options;
pub mod plan;
pub mod report;
pub mod seed;
pub mod serve;
pub mod slice;
mod summary;
mod target;
mod warnings;

pub use self::options::{Login, ReadOptions, RowOptions, TargetOptions, usual_profile};
pub use self::summary::{Report, Summary, TableReport};
use crate::core::error::{Error, Kind, Result};
use crate::core::progress::Watcher;
use crate::db::Location;

/// Expressions are walked by recursion, and a generated CHECK can be very deep.
pub const STACK_BYTES: usize = 64 << 20;
const MOST_SNAPSHOTS: usize = 4;

/// The work has threads of its own, which also keeps it out of any async runtime that the caller is in.
fn on_own_threads<T: Send>(jobs: Option<usize>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.unwrap_or(0)).stack_size(STACK_BYTES).build();
    pool.map_err(|error| Error::fatal(format!("cannot start threads: {error}")))?.install(work)
}

fn locate(address: &str, watcher: &dyn Watcher) -> Result<Location> {
    let location = Location::parse(address)?;
    location.warnings.iter().for_each(|warning| watcher.caution(warning));
    Ok(location)
}

/// Starts reading again if a standby cancels the snapshot, or the schema changes under it.
fn with_new_snapshots<T>(watcher: &dyn Watcher, mut read: impl FnMut() -> Result<T>) -> Result<T> {
    for _ in 1..MOST_SNAPSHOTS {
        match read() {
            Err(error) if error.kind == Kind::Conflict => {
                watcher
                    .caution("the standby cancelled the snapshot to catch up with its primary, so a new one is taken");
            }
            Err(error) if error.kind == Kind::SchemaChanged => {}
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

fn seconds_since(start: std::time::Instant) -> f64 {
    (start.elapsed().as_secs_f64() * 1e3).round() / 1e3
}
