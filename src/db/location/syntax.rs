//! Splitting a URL or libpq's `name=value` string into parameters.
//!
//! The `url` crate refuses a user without a host, which is how a socket is named.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;

use crate::core::error::{Error, Result};
use crate::db::location::FORMS;
use crate::db::location::parameters::Parameter;
use crate::dialect::Engine;
use crate::schema::names::{among, squashed};

const ESCAPING: &str = "Punctuation in a password must be percent-encoded: @ as %40, / as %2F, # as %23, ? as %3F";
/// What a connection string of libpq, ODBC or ADO.NET may start with.
const KEYWORDS: &str = "host hostaddr port dbname user password service sslmode options applicationname connecttimeout \
    server database datasource driver dsn uid userid username pwd";

/// The parts before the `?`, and the parameters after it.
pub struct Given {
    pub base: Vec<Parameter>,
    pub query: Vec<Parameter>,
}

/// `rest` follows the scheme's colon. JDBC and SQLAlchemy read a plus in a parameter as a space, and libpq does not.
pub fn url(engine: Engine, rest: &str, plus_is_space: bool) -> Result<Given> {
    let invalid = |cause: &str| Error::usage(format!("the {engine} URL is not valid: {cause}. {ESCAPING}"));
    let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, database) = match address.strip_prefix("//") {
        Some(address) => address.split_once('/').unwrap_or((address, "")),
        None if plus_is_space && !address.contains([':', '/', '@']) => ("localhost", address),
        None => return Err(Error::usage(format!("the {engine} URL lacks the two slashes after its scheme"))),
    };
    let (account, place) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = account.split_once(':').unwrap_or((account, ""));
    if database.contains('@') || query.split('=').next().is_some_and(|name| name.contains('@')) {
        return Err(invalid("there is an @ after the host"));
    }
    if rest.contains('#') {
        return Err(invalid("there is a #, which would hide what follows it"));
    }
    if database.contains('=') {
        return Err(invalid("its parameters must follow a ?, with an & between them"));
    }
    let (host, port) = match place.rsplit_once(':') {
        Some((host, port)) if !place.ends_with(']') && !place.contains(',') => (host, port),
        _ => (place, ""),
    };
    if !port.is_empty() && port.parse::<u16>().is_err() {
        return Err(invalid("invalid port number"));
    }
    let host = host.trim_matches(['[', ']']);
    let parts = [("host", host), ("port", port), ("user", user), ("password", password), ("dbname", database)];
    let base = parts.into_iter().filter(|(_, value)| !value.is_empty());
    Ok(Given {
        base: base.map(|(name, value)| Ok(Parameter::new(name, decoded(value)?))).collect::<Result<_>>()?,
        query: self::query(query, plus_is_space)?,
    })
}

pub fn query(text: &str, plus_is_space: bool) -> Result<Vec<Parameter>> {
    let parameter = |pair: &str| {
        let Some((name, value)) = pair.split_once('=') else {
            return Ok(Parameter { name: decoded(pair)?, value: None });
        };
        // A server setting has no use for a plus, and every URL builder writes the spaces in `options` as one.
        let value = if plus_is_space || name == "options" { &value.replace('+', " ") } else { value };
        Ok(Parameter::new(decoded(name)?, decoded(value)?))
    };
    text.split('&').filter(|pair| !pair.is_empty()).map(parameter).collect()
}

pub fn decoded(text: &str) -> Result<String> {
    let text = percent_decode_str(text).decode_utf8();
    text.map(String::from).map_err(|_| Error::usage("the URL has a percent-encoded character that is not UTF-8"))
}

pub fn has_keywords(text: &str) -> bool {
    let names = text.split([' ', ';']).filter_map(|part| part.split_once('=')).map(|(name, _)| name);
    names.chain(text.split_once('=').map(|(name, _)| name)).any(|name| among(&squashed(name), KEYWORDS))
        && !std::path::Path::new(text).parent().is_some_and(std::path::Path::is_dir)
}

/// Such as `redis://host`, `me:secret@host`, `localhost:5432/app` or Go's `me@tcp(host)/app`.
pub fn names_a_server(text: &str) -> bool {
    static SERVER: LazyLock<Result<Regex, regex::Error>> =
        LazyLock::new(|| Regex::new(r"(?i)^[^:]*:(//|.*@)|^[\w.@-]+:\d+(/|$)|@(tcp|unix)\(|password="));
    SERVER.as_ref().is_ok_and(|server| server.is_match(text))
}

pub fn keywords(text: &str) -> Result<Given> {
    static PAIR: LazyLock<Result<Regex, regex::Error>> =
        LazyLock::new(|| Regex::new(r"(?s)^\s*(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s';\\]|\\.)*))(?:\s+|$)"));
    let (mut rest, mut query) = (text, Vec::new());
    while !rest.is_empty() {
        let pair = PAIR.as_ref().ok().and_then(|pair| pair.captures(rest)).ok_or_else(|| {
            Error::usage(format!("this connection string is not a URL, nor libpq's name=value pairs. {FORMS}"))
        })?;
        let (mut escaped, mut value) =
            (pair.get(2).or(pair.get(3)).map_or("", |value| value.as_str()).chars(), String::new());
        while let Some(symbol) = escaped.next() {
            value.extend(if symbol == '\\' { escaped.next() } else { Some(symbol) });
        }
        query.push(Parameter::new(&pair[1], value));
        rest = &rest[pair[0].len()..];
    }
    Ok(Given { base: Vec::new(), query })
}
