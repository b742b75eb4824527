//! The groups of options that several commands' own options are made of.

use std::path::PathBuf;
use std::time::Duration;

use rand::distr::{Alphanumeric, SampleString};

use crate::core::error::Result;
use crate::items::Locales;
use crate::learn::Detail;
use crate::profile::Profile;

/// Which tables are read, and how.
#[derive(Clone)]
pub struct ReadOptions {
    pub profile: Option<PathBuf>,
    /// Lines that give way to the profile, to a source and to the constraints.
    pub base_profile: Option<PathBuf>,
    /// The profile may run the commands that it names.
    pub allows_commands: bool,
    pub only: Vec<String>,
    pub skip: Vec<String>,
    pub sample: u64,
    pub detail: Detail,
    pub source_timeout: Duration,
    pub jobs: Option<usize>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        let (only, skip) = (Vec::new(), Vec::new());
        Self {
            profile: None,
            base_profile: None,
            allows_commands: false,
            only,
            skip,
            sample: 50_000,
            detail: Detail::Full,
            source_timeout: Duration::from_secs(300),
            jobs: None,
        }
    }
}

pub fn usual_profile() -> Option<PathBuf> {
    Some(PathBuf::from("seedbed.toml")).filter(|path| path.exists())
}

impl ReadOptions {
    pub fn load_profile(&self) -> Result<Profile> {
        Ok(Profile::load(self.profile.as_deref())?.allowing_commands(self.allows_commands))
    }
}

/// Which rows are made, wherever they go.
#[derive(Clone, Default)]
pub struct RowOptions {
    pub each: Option<u64>,
    pub exact: Vec<(String, u64)>,
    pub scale: Option<f64>,
    /// Add only what the source would gain in so many microseconds, up to `now`.
    pub advance: Option<i64>,
    pub seed: Option<u64>,
    /// Microseconds since 1970.
    pub now: Option<i64>,
    pub locales: Option<Locales>,
    pub strict: bool,
    /// The share of cells that are valid but unusual.
    pub edge: f64,
    pub keep_going: bool,
    pub dry_run: bool,
}

/// The database that is filled, and where its rows are learned from.
#[derive(Clone, Default)]
pub struct TargetOptions {
    pub address: String,
    /// Without one, the target's own rows are learned from.
    pub source: Option<String>,
    pub create: bool,
    /// Views, routines, triggers and policies too. It is set only with `create`.
    pub create_all: bool,
    pub replace: bool,
    pub yes: bool,
    pub keep_indexes: bool,
    pub login: Option<Login>,
    /// The rows are those of `cover`, which names their parents.
    pub is_covering: bool,
    /// Only this slice is written, phase by phase.
    pub part: Option<crate::generate::Part>,
    /// Where the statements are written, in place of being run.
    pub statements: Option<PathBuf>,
}

/// One account whose password is known.
#[derive(Clone)]
pub struct Login {
    pub email: String,
    pub password: String,
    /// seedbed made the password up, and so must tell it.
    pub is_fresh: bool,
}

impl Login {
    /// With the password in `SEEDBED_PASSWORD`, or else a fresh one that does not follow from the run's seed.
    pub fn new(email: String) -> Self {
        let given = std::env::var("SEEDBED_PASSWORD").ok().filter(|own| !own.is_empty());
        let fresh = || Alphanumeric.sample_string(&mut rand::rng(), 16);
        Self { email, is_fresh: given.is_none(), password: given.unwrap_or_else(fresh) }
    }
}
