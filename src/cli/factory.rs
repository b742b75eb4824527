//! The arguments of `make` and `serve`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use serde_json::{Map, Value as Json};

use super::values::{parse_date, parse_locales};
use crate::commands::factory::FactoryOptions;
use crate::commands::make::MakeOptions;
use crate::commands::serve::PROTOCOL;
use crate::commands::{ReadOptions, RowOptions, usual_profile};
use crate::core::error::{Error, Result};
use crate::factory::MOST_ROWS;
use crate::items::Locales;

#[derive(Args)]
pub struct MakeArguments {
    table: String,
    /// COLUMN=VALUE, KEY.COLUMN=VALUE for a new parent, or CHILD_TABLE=COUNT. After := the value is JSON
    #[arg(value_name = "NAME=VALUE")]
    values: Vec<String>,
    /// Make this many rows, and print a list
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(..=MOST_ROWS as u64))]
    pub count: Option<u64>,
    /// Print the rows, and roll them back
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    factory: FactoryArguments,
}

#[derive(Args)]
pub struct ServeArguments {
    /// The version of the protocol that the other program speaks
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(PROTOCOL)))]
    protocol: u32,
    #[command(flatten)]
    pub factory: FactoryArguments,
}

#[derive(Args)]
pub struct FactoryArguments {
    /// A postgres://, mysql://, mariadb:// or sqlite: URL, or a path to an SQLite file
    #[arg(long, visible_alias = "db", value_name = "DB", env = "DATABASE_URL", hide_env_values = true)]
    database: String,
    /// Learn from this database, which is only read, or from this model file
    #[arg(long, value_name = "SOURCE")]
    from: Option<String>,
    /// A TOML file of overrides [default: seedbed.toml, if the current folder has one]
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// A second profile, such as one printed from the application's models, whose lines give way where they cannot hold
    #[arg(long, value_name = "FILE")]
    base_profile: Option<PathBuf>,
    /// Let the profile run the commands that it names
    #[arg(long)]
    allow_commands: bool,
    /// The same seed and date give the same rows [default: a fresh one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The date that made-up dates are relative to, as YYYY-MM-DD [default: today]
    #[arg(long, value_name = "DATE", value_parser = parse_date)]
    now: Option<i64>,
    /// The language and country of made-up values
    #[arg(long, value_name = "LOCALE", value_parser = parse_locales)]
    locale: Option<Locales>,
}

impl FactoryArguments {
    pub fn into_options(self) -> FactoryOptions {
        let Self { database: address, from: source, profile, base_profile, allow_commands, seed, now, locale: locales } =
            self;
        let read = ReadOptions {
            profile: profile.or_else(usual_profile),
            base_profile,
            allows_commands: allow_commands,
            ..Default::default()
        };
        FactoryOptions { address, source, read, rows: RowOptions { seed, now, locales, ..RowOptions::default() } }
    }
}

impl MakeArguments {
    pub fn into_options(self) -> Result<MakeOptions> {
        let (mut values, mut factory) = (Map::new(), self.factory.into_options());
        self.values.iter().try_for_each(|assignment| assign(&mut values, assignment))?;
        factory.rows.dry_run = self.dry_run;
        Ok(MakeOptions { factory, table: self.table, values: vec![values.into(); self.count.unwrap_or(1) as usize] })
    }
}

fn assign(values: &mut Map<String, Json>, assignment: &str) -> Result<()> {
    // The argument is not shown, since it may be a URL in the wrong place.
    let (name, text) = assignment.split_once('=').filter(|(name, _)| !name.contains("://")).ok_or_else(|| {
        Error::usage("after the table come values, as in status=shipped. The database is named with --database")
    })?;
    let (name, value) = match name.strip_suffix(':') {
        Some(name) => {
            (name, serde_json::from_str(text).map_err(|error| Error::usage(format!("{name}:= takes JSON: {error}")))?)
        }
        None => (name, text.into()),
    };
    let twice = || Error::usage(format!("{name} is given two values"));
    let (parents, last) = name.rsplit_once('.').unwrap_or(("", name));
    let inner = parents.split_terminator('.').try_fold(values, |values, step| {
        values.entry(step).or_insert_with(|| Map::new().into()).as_object_mut().ok_or_else(twice)
    })?;
    inner.insert(last.into(), value).map_or(Ok(()), |_| Err(twice()))
}
