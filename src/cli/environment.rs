//! `DATABASE_URL` from a `.env` file, where the command line and the environment name no database.

use std::ffi::OsStr;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser};

use super::arguments::Arguments;
use super::render::printable;
use crate::db::Location;

const VARIABLE: &str = "DATABASE_URL";

pub fn parse_arguments() -> Result<Arguments, clap::Error> {
    let missing = match Arguments::try_parse() {
        Err(error) if error.kind() == ErrorKind::MissingRequiredArgument && std::env::var_os(VARIABLE).is_none() => {
            error
        }
        other => return other,
    };
    let Some(url) =
        from_file().map_err(|fault| clap::Error::raw(ErrorKind::Io, format!("cannot read .env: {fault}\n")))?
    else {
        return Err(missing);
    };
    let with_default = |argument: clap::Arg| match argument.get_env() == Some(OsStr::new(VARIABLE)) {
        true => argument.required(false).default_value(url.clone()).hide_default_value(true),
        false => argument,
    };
    let matches = Arguments::command().mut_subcommands(|command| command.mut_args(with_default)).try_get_matches()?;
    let location = Location::parse(&url);
    let location = location
        .map_err(|error| clap::Error::raw(ErrorKind::InvalidValue, format!("{VARIABLE} in .env: {error}\n")))?;
    eprintln!("{}", printable(&format!("Using {location}, which {VARIABLE} in .env names.")));
    Arguments::from_arg_matches(&matches)
}

/// No other variable is taken from the file. The parser's own errors would quote a line, which may hold a password.
fn from_file() -> Result<Option<String>, String> {
    let text = match std::fs::read_to_string(".env") {
        Err(error) if matches!(error.kind(), std::io::ErrorKind::NotFound | std::io::ErrorKind::IsADirectory) => {
            return Ok(None);
        }
        other => other.map_err(|error| error.to_string())?,
    };
    let mut url = Ok(None);
    for entry in dotenvy::from_read_iter(text.trim_start_matches('\u{feff}').as_bytes()) {
        match entry {
            Ok((name, value)) if name == VARIABLE => url = Ok(Some(value).filter(|value| !value.is_empty())),
            Err(dotenvy::Error::LineParse(..)) if url == Ok(None) && text.contains(VARIABLE) => {
                url = Err("a line is not NAME=VALUE. Put a value that has spaces in quotes".into());
            }
            _ => {}
        }
    }
    url
}
