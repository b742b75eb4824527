//! The command line, resolved once into each command's options.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, value_parser};

use super::factory::{MakeArguments, ServeArguments};
use super::values::{
    parse_advance, parse_date, parse_duration, parse_locales, parse_part, parse_rows, parse_scale, parse_share,
};
use crate::commands::check::CheckOptions;
use crate::commands::cover::CoverOptions;
use crate::commands::export::ExportOptions;
use crate::commands::learn::LearnOptions;
use crate::commands::plan::PlanOptions;
use crate::commands::report::ReportOptions;
use crate::commands::seed::SeedOptions;
use crate::commands::{Login, ReadOptions, RowOptions, TargetOptions, usual_profile};
use crate::generate::Part;
use crate::items::Locales;
use crate::sink::files::{Export, Format};

/// Fills a PostgreSQL, MySQL/MariaDB or SQLite database with valid, realistic rows.
#[derive(Parser)]
#[command(name = "seedbed", version, max_term_width = 110)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Fill a database, from its schema alone or as a lookalike of another
    #[command(after_help = "Examples:
  seedbed seed postgres://localhost/dev
  seedbed seed app.db --rows 500 --rows orders=10000
  seedbed seed postgres://localhost/staging --from postgres://reader@replica/app --create --scale 2

Exit status: 0 done, 1 failed and nothing written, 2 bad usage, 3 partly done.")]
    Seed(Box<SeedArguments>),
    /// Write the rows that `seed --create` would to files, one for each table
    #[command(
        after_help = "Examples:\n  seedbed export out --from app.json --format parquet --scale 10\n  seedbed export out/3 --from app.json --part 3/8 --seed 1 --now 2026-01-31"
    )]
    Export(Box<ExportArguments>),
    /// Copy some real rows with all that hangs off them, with the people replaced
    #[command(after_help = "Examples:
  seedbed slice postgres://localhost/dev --from postgres://reader@replica/app --create --start \"customers: id = 42\"
  seedbed slice dev.db --from app.db --create --start \"tenants: 2%\" --dry-run

With the same secret in SEEDBED_MASK_KEY, a value gets the same stand-in in every run.")]
    Slice(Box<super::slice::SliceArguments>),
    /// Insert a few valid rows that cover every combination of the schema's cases
    #[command(
        after_help = "Examples:\n  seedbed cover app.db\n  seedbed cover postgres://localhost/test --query reports.sql --query open_orders"
    )]
    Cover(Box<CoverArguments>),
    /// Insert one row with the parents that it needs, and print it as JSON
    #[command(after_help = "Examples:
  seedbed make orders status=shipped order_items=3 customer_id.city=Graz
  seedbed make orders customer_id=7 note:=null 'order_items:=[{\"quantity\": 2}]' --database app.db")]
    Make(Box<MakeArguments>),
    /// Save a database's schema and statistics as a model that holds no personal value
    #[command(after_help = "Examples:
  seedbed learn postgres://reader@replica/app -o app.json
  seedbed seed postgres://localhost/dev --from app.json --create")]
    Learn(LearnArguments),
    /// Check that a database is valid, like its source and private, and write a page that shows it
    #[command(after_help = "Examples:
  seedbed report postgres://reader@replica/app postgres://localhost/staging -o report.html
  seedbed report app.json app.db --json --min-score 0.8")]
    Report(ReportArguments),
    /// Show a database's tables, their load order, what is not understood, and what a lookalike would keep
    Inspect {
        /// A database URL, or a path to an SQLite file or a model
        #[arg(value_name = "DB", env = "DATABASE_URL", hide_env_values = true)]
        database: String,
        /// A profile, for what it says of owners, references and privacy [default: seedbed.toml, if it suits DB]
        #[arg(long, value_name = "FILE")]
        profile: Option<PathBuf>,
    },
    /// Print every choice that `seed` would make, with its reason, as a profile to edit
    #[command(after_help = "Example:\n  seedbed plan postgres://localhost/dev > seedbed.toml")]
    Plan(PlanArguments),
    /// Fail if a profile or a model no longer fits a database's schema; writes nothing
    #[command(
        after_help = "Example:\n  seedbed check postgres://localhost/test --from app.json\n\nExit status: 0 they fit, 3 they do not."
    )]
    Check(CheckArguments),
    /// List the kinds of value that can be made up, with examples
    Items {
        /// Show examples in this locale, such as de_DE
        #[arg(long, value_name = "LOCALE", value_parser = parse_locales)]
        locale: Option<Locales>,
    },
    /// Make a lookalike of a small built-in shop; needs no server
    Demo,
    /// Print a script that completes seedbed's options in a shell
    #[command(after_help = "Example:\n  seedbed completions bash > ~/.local/share/bash-completion/completions/seedbed")]
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    #[command(after_help = "Example:\n  seedbed man | man -l -")]
    Man,
    /// Be a factory for another program, in lines of JSON on standard input and output
    Serve(Box<ServeArguments>),
}

#[derive(Args)]
pub struct CheckArguments {
    /// A database URL, or a path to an SQLite file; it is only read
    #[arg(value_name = "DB", env = "DATABASE_URL", hide_env_values = true)]
    target: String,
    /// The model file to check, or a source database
    #[arg(long, value_name = "MODEL")]
    from: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

impl CheckArguments {
    pub fn into_options(self) -> CheckOptions {
        CheckOptions { address: self.target, source: self.from, read: self.reading.options() }
    }
}

#[derive(Args)]
pub struct SeedArguments {
    /// A postgres://, mysql://, mariadb:// or sqlite: URL, or a path to an SQLite file
    #[arg(env = "DATABASE_URL", hide_env_values = true)]
    target: String,
    /// Learn from this database, which is only read, or from this model file [default: the target's own rows]
    #[arg(long, value_name = "SOURCE")]
    from: Option<String>,
    /// First create the source's tables that the target lacks
    #[arg(long, requires = "from")]
    create: bool,
    /// As --create, and after the load also its views, routines, triggers and policies
    #[arg(long, requires = "from")]
    create_all: bool,
    /// Add only the rows that the source would gain in this time, up to --now: 1d, 12h or 2w
    #[arg(long, value_name = "TIME", value_parser = parse_advance, requires = "from", conflicts_with_all = ["replace", "rows"])]
    advance: Option<i64>,
    /// Empty the chosen tables first
    #[arg(long)]
    replace: bool,
    /// Ask no questions
    #[arg(long, short)]
    yes: bool,
    /// Also make one administrator with this email. Its password is SEEDBED_PASSWORD, or a fresh one that is printed
    #[arg(long, value_name = "EMAIL", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    login: Option<String>,
    /// Load only the Ith of N parts, while the others are loaded too. Each part commits table by table
    #[arg(long, value_name = "I/N", value_parser = parse_part, requires_all = ["from", "seed"],
        conflicts_with_all = ["create", "create_all", "advance", "replace", "login", "statements", "keep_going"])]
    part: Option<Part>,
    /// Write the statements to this file as lines of JSON, for another program to run
    #[arg(long, value_name = "FILE", hide = true, conflicts_with_all = ["create", "create_all", "advance"])]
    statements: Option<PathBuf>,
    /// Never drop indexes and foreign keys to rebuild them at the end, which locks empty tables against readers
    #[arg(long)]
    keep_indexes: bool,
    #[command(flatten)]
    making: Making,
}

#[derive(Args)]
pub struct ExportArguments {
    /// The folder to write to
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The database or model file whose tables are made
    #[arg(long, value_name = "SOURCE")]
    from: String,
    #[arg(long, value_enum, ignore_case = true, default_value = "csv")]
    format: Format,
    /// Make only the Ith of N parts, counting from 1. Every part needs the same --seed and --now
    #[arg(long, value_name = "I/N", value_parser = parse_part, requires = "seed")]
    part: Option<Part>,
    /// Let a part overwrite files that are in the folder
    #[arg(long)]
    replace: bool,
    /// In CSV, put an apostrophe before text that a spreadsheet would take for a formula
    #[arg(long)]
    escape_formulas: bool,
    /// Also write N rows of each table under invalid/, each breaking one constraint
    #[arg(long, value_name = "N", conflicts_with = "part", value_parser = value_parser!(u64).range(..=100_000))]
    invalid: Option<u64>,
    #[command(flatten)]
    making: Making,
}

#[derive(Args)]
pub struct CoverArguments {
    /// A postgres://, mysql://, mariadb:// or sqlite: URL, or a path to an SQLite file
    #[arg(env = "DATABASE_URL", hide_env_values = true)]
    target: String,
    /// Cover every combination of this many columns within a table
    #[arg(long, value_name = "T", default_value_t = 2, value_parser = value_parser!(u8).range(1..=6))]
    strength: u8,
    /// Combine only the inputs of each output of the queries in this file, or of this view. Repeatable
    #[arg(long, value_name = "FILE.sql|VIEW")]
    query: Vec<String>,
    /// Empty the chosen tables first
    #[arg(long)]
    replace: bool,
    /// Ask no questions
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    running: Running,
}

// What decides the rows, wherever they go.
#[derive(Args)]
struct Making {
    /// N new rows in every table, or as many as fit; with a table, exactly N. Repeatable
    #[arg(long, value_name = "[TABLE=]N", value_parser = parse_rows)]
    rows: Vec<(Option<String>, u64)>,
    /// This many times the source's row counts [default with --from: 1]
    #[arg(long, value_name = "X", value_parser = parse_scale)]
    scale: Option<f64>,
    /// The language and country of made-up values: de_DE, or a mix such as de_DE=3,fr_FR=1 [default: the source's, or en]
    #[arg(long, value_name = "LOCALE", value_parser = parse_locales)]
    locale: Option<Locales>,
    /// Fail if a source value would be kept word for word without a line in the profile
    #[arg(long)]
    strict: bool,
    /// The share of cells, from 0 to 1, that are valid but unusual: extremes, odd text, leap days
    #[arg(long, value_name = "SHARE", value_parser = parse_share)]
    edge: Option<f64>,
    #[command(flatten)]
    running: Running,
}

#[derive(Args)]
pub struct LearnArguments {
    /// A database URL, or a path to an SQLite file; it is only read
    source: String,
    /// The model file to write
    #[arg(long, short, value_name = "FILE")]
    pub output: PathBuf,
    /// Also store views, routines, triggers and policies, for `seed --create-all`. Their text may hold a secret
    #[arg(long)]
    pub create_all: bool,
    #[command(flatten)]
    reading: Reading,
    /// Fail if a value would be kept word for word without a line in the profile
    #[arg(long)]
    strict: bool,
    /// Print the summary as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct ReportArguments {
    /// The real database, or a model file; it is only read
    source: String,
    /// The database to check; it is only read
    #[arg(env = "DATABASE_URL", hide_env_values = true)]
    target: String,
    /// The HTML file to write [default: print only the verdict]
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Exit with status 3 below this score from 0 to 1, or on any leak or invalid row
    #[arg(long, value_name = "X", value_parser = parse_share)]
    pub min_score: Option<f64>,
    /// TARGET is a slice: check validity and leaks, and not likeness
    #[arg(long)]
    slice: bool,

    #[command(flatten)]
    reading: Reading,
    /// Print every figure as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct PlanArguments {
    /// A database URL, or a path to an SQLite file; it is only read
    #[arg(value_name = "DB", env = "DATABASE_URL", hide_env_values = true)]
    target: String,
    /// Learn from this database or model file [default: DB's own rows]
    #[arg(long, value_name = "SOURCE")]
    from: Option<String>,
    /// Include the source's tables that DB lacks
    #[arg(long, requires = "from")]
    create: bool,
    /// Plan as for `seed --create-all`, which makes the same rows as --create
    #[arg(long, requires = "from")]
    create_all: bool,
    /// The language and country of made-up values
    #[arg(long, value_name = "LOCALE", value_parser = parse_locales)]
    locale: Option<Locales>,
    /// Print the steps that make each table's rows, instead of a profile
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
struct Running {
    /// The same seed and date give the same rows [default: a fresh one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The date that made-up dates are relative to, as YYYY-MM-DD [default: today]
    #[arg(long, value_name = "DATE", value_parser = parse_date)]
    now: Option<i64>,
    #[command(flatten)]
    reading: Reading,
    /// Show counts, order and a few rows; write nothing
    #[arg(long)]
    dry_run: bool,
    /// Commit the tables that can be filled, and list the others
    #[arg(long)]
    keep_going: bool,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]

pub(super) struct Reading {
    /// Take only these tables, and the parents that they need. Takes names and globs
    #[arg(long, value_name = "TABLES", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave these tables alone. Takes names and globs
    #[arg(long, value_name = "TABLES", value_delimiter = ',')]
    skip: Vec<String>,
    /// A TOML file of overrides [default: seedbed.toml, if the current folder has one]
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// A second profile, such as one printed from the application's models, whose lines give way where they cannot hold
    #[arg(long, value_name = "FILE")]
    base_profile: Option<PathBuf>,
    /// Let the profile run the commands that it names
    #[arg(long)]
    allow_commands: bool,
    /// The most rows to sample from each table
    #[arg(long, value_name = "N", default_value_t = ReadOptions::default().sample, value_parser = value_parser!(u64).range(1..=100_000_000))]
    sample: u64,
    /// The time that one source query may take, such as 30 (seconds) or 10m [default: 5m]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    source_timeout: Option<Duration>,
    /// Threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
}

impl Reading {
    pub(super) fn options(&self) -> ReadOptions {
        let trimmed = |names: &[String]| names.iter().map(|name| name.trim().to_owned()).collect();
        ReadOptions {
            base_profile: self.base_profile.clone(),
            only: trimmed(&self.only),
            skip: trimmed(&self.skip),
            sample: self.sample,
            source_timeout: self.source_timeout.unwrap_or(ReadOptions::default().source_timeout),
            jobs: self.jobs.map(usize::from),
            profile: self.profile.clone().or_else(usual_profile),
            allows_commands: self.allow_commands,
            ..ReadOptions::default()
        }
    }
}

impl LearnArguments {
    pub fn options(&self) -> LearnOptions {
        let (source, output) = (self.source.clone(), self.output.clone());
        LearnOptions { source, output, strict: self.strict, create_all: self.create_all, read: self.reading.options() }
    }
}

impl ReportArguments {
    pub fn options(&self) -> ReportOptions {
        let (source, target) = (self.source.clone(), self.target.clone());
        ReportOptions { source, target, read: self.reading.options(), is_slice: self.slice }
    }
}

impl PlanArguments {
    pub fn into_options(self) -> PlanOptions {
        let Self { target, from, create, create_all, locale, explain, reading } = self;
        let create = create || create_all;
        let target = TargetOptions { address: target, source: from, create, create_all, ..TargetOptions::default() };
        PlanOptions { target, read: reading.options(), locales: locale, explain }
    }
}

impl Running {
    /// Also returns whether the summary is to be JSON.
    fn into_options(self) -> (ReadOptions, RowOptions, bool) {
        let Self { seed, now, reading, dry_run, keep_going, json } = self;
        (reading.options(), RowOptions { seed, now, dry_run, keep_going, ..RowOptions::default() }, json)
    }
}

impl Making {
    fn into_options(self) -> (ReadOptions, RowOptions, bool) {
        let Self { rows, scale, locale: locales, strict, edge, running } = self;
        let each = rows.iter().rfind(|(table, _)| table.is_none()).map(|(_, rows)| *rows);
        let exact = rows.into_iter().filter_map(|(table, rows)| Some((table?, rows))).collect();
        let (read, rest, as_json) = running.into_options();
        (read, RowOptions { each, exact, scale, edge: edge.unwrap_or(0.0), locales, strict, ..rest }, as_json)
    }
}

impl SeedArguments {
    pub fn into_options(self) -> (SeedOptions, bool) {
        let Self {
            target,
            from,
            create,
            create_all,
            advance,
            replace,
            yes,
            login,
            part,
            statements,
            keep_indexes,
            making,
        } = self;
        let (create, login) = (create || create_all, login.map(Login::new));
        let (read, rows, as_json) = making.into_options();
        let target = TargetOptions {
            address: target,
            source: from,
            create,
            create_all,
            replace,
            yes,
            keep_indexes,
            login,
            statements,
            part,
            is_covering: false,
        };
        (SeedOptions { target, read, rows: RowOptions { advance, ..rows } }, as_json)
    }
}

impl CoverArguments {
    pub fn into_options(self) -> (CoverOptions, bool) {
        let Self { target, strength, query, replace, yes, running } = self;
        let (read, rows, as_json) = running.into_options();
        let target = TargetOptions { address: target, replace, yes, is_covering: true, ..TargetOptions::default() };
        (CoverOptions { target, read, rows, strength: strength.into(), queries: query }, as_json)
    }
}

impl ExportArguments {
    pub fn into_options(self) -> (ExportOptions, bool) {
        let Self { folder, from, format, part, replace, escape_formulas, invalid, making } = self;
        let (part, invalid) = (part.unwrap_or(Part::WHOLE), invalid.unwrap_or(0));
        let files = Export { folder, format, part, escapes_formulas: escape_formulas, overwrites: replace, invalid };
        let (read, rows, as_json) = making.into_options();
        (ExportOptions { source: from, files, read, rows }, as_json)
    }
}
