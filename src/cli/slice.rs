//! The arguments of `slice`.

use clap::Args;

use super::arguments::Reading;
use super::values::{parse_date, parse_locales};
use crate::commands::slice::SliceOptions;
use crate::commands::{RowOptions, TargetOptions};
use crate::generate::Part;
use crate::items::Locales;
use crate::sink::files::{Export, Format};

#[derive(Args)]
pub struct SliceArguments {
    /// A database URL, a path to an SQLite file, or with --format a folder
    #[arg(env = "DATABASE_URL", hide_env_values = true)]
    target: String,
    /// The database whose rows are taken; it is only read
    #[arg(long, value_name = "SOURCE")]
    from: String,
    /// The rows to start from, as "TABLE: CONDITION" or "TABLE: N%". Repeatable
    #[arg(long, value_name = "ROWS", required = true)]
    start: Vec<String>,
    /// First create the source's tables that the target lacks
    #[arg(long)]
    create: bool,
    /// As --create, and after the load also its views, routines, triggers and policies
    #[arg(long)]
    create_all: bool,
    /// Empty the chosen tables first
    #[arg(long)]
    replace: bool,
    /// Ask no questions
    #[arg(long, short)]
    yes: bool,
    /// Write a file for each table into the folder TARGET
    #[arg(long, value_enum, ignore_case = true, conflicts_with_all = ["create", "create_all", "replace"])]
    format: Option<Format>,
    /// In CSV, put an apostrophe before text that a spreadsheet would take for a formula
    #[arg(long, requires = "format")]
    escape_formulas: bool,
    /// Never drop indexes and foreign keys to rebuild them at the end, which locks empty tables against readers
    #[arg(long)]
    keep_indexes: bool,
    /// The language and country of the stand-ins [default: en]
    #[arg(long, value_name = "LOCALE", value_parser = parse_locales)]
    locale: Option<Locales>,
    /// The date that a profile's generators take for today, as YYYY-MM-DD
    #[arg(long, value_name = "DATE", value_parser = parse_date)]
    now: Option<i64>,
    /// Fail if a common value would be kept word for word without a line in the profile
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    reading: Reading,
    /// Show each table's count, what brings it in, and what happens to each column; write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the summary as JSON
    #[arg(long)]
    pub json: bool,
}

impl SliceArguments {
    pub fn into_options(self) -> SliceOptions {
        let Self { target: address, create, create_all, replace, yes, keep_indexes, now, strict, dry_run, .. } = self;
        let (folder, escapes_formulas) = (address.clone().into(), self.escape_formulas);
        let files = self.format.map(|format| Export {
            folder,
            format,
            part: Part::WHOLE,
            escapes_formulas,
            overwrites: true,
            invalid: 0,
        });
        let (source, create) = (Some(self.from), create || create_all);
        // A locale that was learned would make the stand-ins differ from one source to another.
        let locales = Some(self.locale.unwrap_or_else(|| Locales::ENGLISH.clone()));
        SliceOptions {
            starts: self.start,
            target: TargetOptions {
                address,
                source,
                create,
                create_all,
                replace,
                yes,
                keep_indexes,
                ..TargetOptions::default()
            },
            files,
            read: self.reading.options(),
            rows: RowOptions { now, strict, dry_run, locales, seed: Some(0), ..RowOptions::default() },
        }
    }
}
