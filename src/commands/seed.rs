//! `seedbed seed`: filling a database.

use std::time::Instant;

use super::target::Target;
use super::{ReadOptions, Report, RowOptions, TargetOptions, on_own_threads, seconds_since};
use crate::core::error::Result;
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
        let (target, inputs) = Target::open(&options.target, &options.read, &options.rows, watcher)?;
        let (report, _) = target.fill(&mut inputs.program()?, &mut |_, _| Ok(None), &inputs, &options.rows, watcher)?;
        Ok(Report { seconds: seconds_since(started), ..report })
    })
}
