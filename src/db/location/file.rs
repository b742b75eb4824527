//! The spellings of an SQLite file's place.

use std::path::{Path, PathBuf};

use crate::core::error::{Error, Result};
use crate::db::location::parameters::{Meaning, Names};
use crate::db::location::{FORMS, syntax};

const NAMES: Names = &[
    (Meaning::OpenMode, "mode immutable readonly"),
    (Meaning::Unsupported(""), "key cipher vfs"),
    (Meaning::Harmless, "cache uri checksamethread busytimeout journalmode foreignkeys fk synchronous txlock pragma"),
];

#[derive(Clone)]
pub struct File {
    pub path: PathBuf,
    pub is_read_only: bool,
}

impl File {
    pub fn at(path: &str) -> Result<Self> {
        if path.is_empty() || path.trim_start_matches('/') == ":memory:" {
            return Err(Error::usage(format!("no database file is named. {FORMS}")));
        }
        if Path::new(path).is_dir() {
            return Err(Error::usage(format!(
                "{path} is a folder. For a server's socket, write postgres:///DATABASE?host={path}"
            )));
        }
        Ok(Self { path: path.into(), is_read_only: false })
    }

    /// `rest` follows the scheme's colon.
    pub fn from_url(scheme: &str, rest: &str, warnings: &mut Vec<String>) -> Result<Self> {
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let path = syntax::decoded(path)?;
        // Each with what it may mean instead: SQLAlchemy's relative path, and one relative to Prisma's schema.
        let (path, other) = match (scheme, path.strip_prefix("//")) {
            ("file", Some(path)) => {
                (path.strip_prefix("localhost").filter(|rest| rest.starts_with('/')).unwrap_or(path), None)
            }
            ("file", None) => (&*path, Some(Path::new("prisma").join(&path).components().collect())),
            (_, Some(path)) if path.starts_with("//") => (&path[1..], None),
            (_, Some(path)) => (path, path.strip_prefix('/').map(PathBuf::from)),
            (_, None) => (&*path, None),
        };
        let mut file = Self::at(path)?;
        if let Some(other) = other.filter(|other| !file.path.exists() && other.is_file()) {
            warnings.push(format!("{path} does not exist, so the relative path {} is used", other.display()));
            file.path = other;
        }
        for parameter in syntax::query(query, false)? {
            match (parameter.meaning(&[NAMES], warnings)?, parameter.text()) {
                (None, _) | (_, "rw" | "rwc") => {}
                (_, "ro") => file.is_read_only = true,
                _ => {
                    file.is_read_only |= parameter.flag().ok_or_else(|| parameter.refused("which must name a file"))?
                }
            }
        }
        Ok(file)
    }
}
