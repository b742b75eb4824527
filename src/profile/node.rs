//! TOML values that know their file and line.

use std::fmt::{self, Display};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};
use toml_writer::{ToTomlKey, ToTomlValue, TomlKeyBuilder, TomlStringBuilder};

use crate::core::error::{Error, Result};
use crate::schema::names::nearest;

const LARGEST_PROFILE_MB: u64 = 10;
/// More alternatives than this are not worth listing.
const MOST_LISTED: usize = 24;

#[derive(Debug, Clone)]
pub struct Line {
    file: Arc<Path>,
    number: usize,
    is_guess: bool,
}

#[derive(Debug, Clone)]
pub struct Node {
    pub line: Line,
    /// An element of a list has the list's.
    pub key: String,
    pub data: Data,
}

#[derive(Debug, Clone)]
pub enum Data {
    Text(String),
    Int(i64),
    Float(f64),
    Bool(bool),
    Moment(String),
    List(Vec<Node>),
    Table(Vec<Node>),
}

impl Line {
    /// Stands for what asks for something without being in a file, such as a trigger.
    pub fn of(origin: &str) -> Self {
        Self::new(Path::new(origin), 0)
    }

    /// Stands for a convention, whose lines give way where they cannot hold.
    pub fn guess(reason: &str) -> Self {
        Self { is_guess: true, ..Self::of(&format!("a guess that {reason}")) }
    }

    pub fn is_guess(&self) -> bool {
        self.is_guess
    }

    pub fn new(file: &Path, number: usize) -> Self {
        Self { file: file.into(), number, is_guess: false }
    }

    pub fn error(&self, message: impl Display) -> Error {
        Error::usage(format!("{self}: {message}"))
    }

    pub(super) fn folder(&self) -> PathBuf {
        self.file.with_file_name("")
    }
}

impl Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.number == 0 {
            self.file.display().fmt(out)
        } else {
            write!(out, "{}:{}", self.file.display(), self.number)
        }
    }
}

/// The error is the cause alone.
pub(super) fn read_text(path: &Path, most_megabytes: u64) -> Result<String, String> {
    let (mut bytes, limit) = (Vec::new(), most_megabytes * 1_000_000);
    let read = std::fs::File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(|error| error.to_string())? as u64 > limit {
        return Err(format!("it is larger than {most_megabytes} MB"));
    }
    String::from_utf8(bytes).map_err(|_| "it is not in UTF-8. Save it with that encoding".into())
}

impl Node {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let text = read_text(path, LARGEST_PROFILE_MB)
            .map_err(|cause| Error::usage(format!("cannot read the profile {}: {cause}", path.display())))?;
        let (file, breaks): (Arc<Path>, Vec<_>) =
            (path.into(), text.match_indices('\n').map(|(offset, _)| offset).collect());
        let line = |offset| Line {
            file: Arc::clone(&file),
            number: 1 + breaks.partition_point(|end| *end < offset),
            is_guess: false,
        };
        // The parser's own report would quote the line, which may hold a password.
        let table = DeTable::parse(&text).map_err(|error| {
            line(error.span().map_or(0, |span| span.start))
                .error(format_args!("this is not valid TOML: {}", error.message()))
        })?;
        Self::from_toml("the profile", 0, DeValue::Table(table.into_inner()), &line)
    }

    pub fn into_guess(self) -> Self {
        let all = |nodes: Vec<Self>| nodes.into_iter().map(Self::into_guess).collect();
        let data = match self.data {
            Data::List(items) => Data::List(all(items)),
            Data::Table(entries) => Data::Table(all(entries)),
            other => other,
        };
        Self { data, line: Line { is_guess: true, ..self.line }, ..self }
    }

    /// A value that seedbed itself has written in TOML.
    pub fn parse(key: &str, toml: &str, line: &Line) -> Result<Self> {
        let value = DeValue::parse(toml).map_err(|error| line.error(error.message()))?;
        Self::from_toml(key, 0, value.into_inner(), &|_| line.clone())
    }

    fn from_toml(key: &str, offset: usize, value: DeValue, line: &dyn Fn(usize) -> Line) -> Result<Self> {
        let too_large = || line(offset).error(format_args!("the number for {key} is too large"));
        let element = |item: Spanned<DeValue>| Self::from_toml(key, item.span().start, item.into_inner(), line);
        let data = match value {
            DeValue::String(text) => Data::Text(text.into()),
            DeValue::Integer(number) => {
                Data::Int(i64::from_str_radix(number.as_str(), number.radix()).map_err(|_| too_large())?)
            }
            DeValue::Float(number) => Data::Float(
                number.as_str().parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(too_large)?,
            ),
            DeValue::Boolean(flag) => Data::Bool(flag),
            DeValue::Datetime(moment) => Data::Moment(moment.to_string()),
            DeValue::Array(items) => Data::List(items.into_iter().map(element).collect::<Result<_>>()?),
            DeValue::Table(table) => {
                let entries = table
                    .into_iter()
                    .map(|(key, value)| Self::from_toml(key.get_ref(), key.span().start, value.into_inner(), line));
                Data::Table(entries.collect::<Result<_>>()?)
            }
        };
        Ok(Self { line: line(offset), key: key.into(), data })
    }

    /// A node that the user did not write, on this one's line.
    pub(super) fn beside(&self, key: &str, data: Data) -> Self {
        Self { line: self.line.clone(), key: key.into(), data }
    }

    pub fn error(&self, message: impl Display) -> Error {
        self.line.error(message)
    }

    pub fn expected(&self, what: &str) -> Error {
        self.error(format_args!("{} must be {what}", self.key))
    }

    /// Suggests the nearest of the `known` names, or else lists them.
    pub fn unknown(&self, kind: impl Display, name: &str, known: impl IntoIterator<Item = impl Display>) -> Error {
        let known: Vec<_> = known.into_iter().map(|name| name.to_string()).collect();
        let advice = match nearest(name, &known) {
            Some(near) => format!(". Did you mean {near}?"),
            None if (1..=MOST_LISTED).contains(&known.len()) => format!(". Choose from: {}", known.join(", ")),
            None => String::new(),
        };
        self.error(format_args!("unknown {kind} {name}{advice}"))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Data::Table(entries) = &self.data else { return None };
        entries.iter().rfind(|entry| entry.key == key)
    }

    pub(super) fn need(&self, key: &str) -> Result<&Self> {
        self.get(key).ok_or_else(|| self.error(format_args!("{} needs {key}", self.key)))
    }

    pub fn entries(&self) -> Result<&[Self]> {
        if let Data::Table(entries) = &self.data {
            Ok(entries)
        } else {
            Err(self.expected("a table, as in { key = … }"))
        }
    }

    pub(super) fn list(&self) -> Result<&[Self]> {
        match &self.data {
            Data::List(items) if !items.is_empty() => Ok(items),
            _ => Err(self.expected("a list with something in it")),
        }
    }

    /// The elements of a list, or any other value alone.
    pub fn each(&self) -> &[Self] {
        if let Data::List(items) = &self.data { items } else { std::slice::from_ref(self) }
    }

    pub fn text(&self) -> Result<&str> {
        if let Data::Text(text) = &self.data { Ok(text) } else { Err(self.expected("text in quotes")) }
    }

    /// Relative to the file that names it.
    pub(super) fn path(&self) -> Result<PathBuf> {
        Ok(self.line.folder().join(self.text()?))
    }

    pub(super) fn one_of<T: Copy>(&self, options: &[(&str, T)]) -> Result<T> {
        let text = self.text()?;
        let found = options.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        found
            .map(|(_, meaning)| *meaning)
            .ok_or_else(|| self.unknown(&self.key, text, options.iter().map(|(name, _)| name)))
    }

    pub fn flag(&self) -> Result<bool> {
        if let Data::Bool(flag) = self.data { Ok(flag) } else { Err(self.expected("true or false")) }
    }

    pub(super) fn is_on(&self, key: &str) -> Result<bool> {
        self.get(key).map_or(Ok(false), Self::flag)
    }

    pub(super) fn number(&self) -> Result<f64> {
        match self.data {
            Data::Int(number) => Ok(number as f64),
            Data::Float(number) => Ok(number),
            _ => Err(self.expected("a number")),
        }
    }

    pub(super) fn positive(&self) -> Result<f64> {
        self.number().ok().filter(|number| *number > 0.0).ok_or_else(|| self.expected("a number above 0"))
    }

    pub(super) fn share(&self) -> Result<f64> {
        self.number()
            .ok()
            .filter(|share| (0.0..=1.0).contains(share))
            .ok_or_else(|| self.expected("a number from 0 to 1"))
    }

    pub fn count(&self, most: u64) -> Result<u64> {
        match self.data {
            Data::Int(count @ 0..) if count as u64 <= most => Ok(count as u64),
            _ => Err(self.expected(&format!("a whole number from 0 to {most}"))),
        }
    }

    /// `3`, `[1, 5]` or `{ min = 1, max = 5 }`.
    pub(super) fn counts(&self, most: u64) -> Result<(u64, u64)> {
        let (least, most) = match &self.data {
            Data::List(ends) if ends.len() == 2 => (ends[0].count(most)?, ends[1].count(most)?),
            Data::Table(_) => {
                (self.get("min").map_or(Ok(0), |least| least.count(most))?, self.need("max")?.count(most)?)
            }
            _ => (self.count(most)?, self.count(most)?),
        };
        if least <= most {
            Ok((least, most))
        } else {
            Err(self.error(format_args!("the least for {} is above the most", self.key)))
        }
    }
}

/// The value as TOML, on one line.
impl Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let joined = |parts: Vec<String>| parts.join(", ");
        match &self.data {
            Data::Text(text) => out.write_str(&quoted(text)),
            Data::Int(number) => number.fmt(out),
            Data::Float(number) => write!(out, "{number:?}"),
            Data::Bool(flag) => flag.fmt(out),
            Data::Moment(moment) => moment.fmt(out),
            Data::List(items) => write!(out, "[{}]", joined(items.iter().map(Self::to_string).collect())),
            Data::Table(entries) if entries.is_empty() => out.write_str("{}"),
            Data::Table(entries) => {
                let entries = entries.iter().map(|entry| format!("{} = {entry}", quoted_key(&entry.key)));
                write!(out, "{{ {} }}", joined(entries.collect()))
            }
        }
    }
}

pub fn quoted(text: &str) -> String {
    TomlStringBuilder::new(text).as_basic().to_toml_value()
}

pub fn quoted_key(key: &str) -> String {
    let key = TomlKeyBuilder::new(key);
    key.as_unquoted().unwrap_or(key.as_basic()).to_toml_key()
}
