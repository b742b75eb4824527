//! `seedbed seed`: filling a database.

use std::time::Instant;

use super::target::Target;
use super::{ReadOptions, Report, RowOptions, TargetOptions, on_own_threads, seconds_since};
use crate::core::error::{Kind, Result};
use crate::core::progress::Watcher;

#[derive(Clone, Default)]
pub struct SeedOptions {
    pub target: TargetOptions,
    pub read: ReadOptions,
    pub rows: RowOptions,
}

pub fn run(options: &SeedOptions, watcher: &dyn Watcher) -> Result<Report> {
    on_own_threads(options.read.jobs, || {
        let started = Instant::now();
        let report = match fill(&options.target, options, watcher) {
            Err(error) if error.kind == Kind::BulkLoad => {
                fill(&TargetOptions { keep_indexes: true, yes: true, ..options.target.clone() }, options, watcher)
            }
            other => other,
        };
        Ok(Report { seconds: seconds_since(started), ..report? })
    })
}

fn fill(target: &TargetOptions, options: &SeedOptions, watcher: &dyn Watcher) -> Result<Report> {
    let (target, inputs) = Target::open(target, &options.read, &options.rows, watcher)?;
    Ok(target.fill(&mut inputs.program()?, &mut |_, _| Ok(None), &inputs, &options.rows, watcher)?.0)
}
