//! `seedbed check`: whether a profile and a model still fit a database's schema.

use super::inputs::drift;
use super::inputs::source::Source;
use super::seed::{self, SeedOptions};
use super::{ReadOptions, RowOptions, TargetOptions, locate, on_own_threads};
use crate::core::error::{Error, Kind, Result};
use crate::core::progress::Watcher;
use crate::plan::Selection;

pub struct CheckOptions {
    pub address: String,
    pub source: Option<String>,
    pub read: ReadOptions,
}

/// Returns what does not fit. Nothing is written.
pub fn run(options: &CheckOptions, watcher: &dyn Watcher) -> Result<Vec<String>> {
    let CheckOptions { address, source, read } = options;
    if source.is_none() && read.profile.is_none() {
        return Err(Error::usage("there is nothing to check. Name a profile with --profile, or a model with --from"));
    }
    let mut misfits = on_own_threads(read.jobs, || {
        // These fail whatever the schema is, and so are errors.
        read.load_profile()?;
        let target = Source::open(&locate(address, watcher)?, None, read)?.schema;
        let Some(source) = source else { return Ok(Vec::new()) };
        let source = Source::with_tables(&locate(source, watcher)?, None, read)?.schema;
        let target = drift::share_default_schema(&target, &source);
        Ok(drift::misfits(&source, &target, &Selection::new(&target, &read.only, &read.skip, &[])?.chosen))
    })?;
    let target = TargetOptions { address: address.clone(), source: source.clone(), ..TargetOptions::default() };
    let rows = RowOptions { dry_run: true, keep_going: true, seed: Some(1), ..RowOptions::default() };
    match seed::run(&SeedOptions { target, read: read.clone(), rows }, watcher) {
        Ok(report) => misfits.extend(
            report
                .failures()
                .map(|table| format!("cannot fill {}: {}", table.name, table.error.as_deref().unwrap_or_default())),
        ),
        Err(error) if matches!(error.kind, Kind::Usage | Kind::Table) => misfits.push(error.to_string()),
        Err(error) => return Err(error),
    }
    Ok(misfits)
}
