//! A model on disk: JSON that a reviewer can read and search.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Model, upgrade};
use crate::core::error::{Error, Result};
use crate::core::random::Address;
use crate::dialect::objects::Objects;
use crate::dialect::{Definitions, Engine};
use crate::schema::Schema;

const FORMAT: &str = "seedbed model";
/// Raise it for any change to what is stored, and migrate the older versions in `upgrade.rs`.
const VERSION: u64 = 3;
const WIDEST_LINE: usize = 200;
/// Of brackets. A CHECK with a long chain of operators nests deeply.
const DEEPEST: i32 = 10_000;
const LARGEST_FILE: u64 = 1 << 30;
const SQLITE_HEADER: &[u8] = b"SQLite format 3";
const LEARN_AGAIN: &str = "Make it again with `seedbed learn`";

#[derive(Serialize, Deserialize)]
pub struct Saved {
    pub engine: Engine,
    pub model: Model,
    pub schema: Schema,
    pub definitions: Definitions,
    /// Only after `learn --create-all`, since a body can hold a secret.
    #[serde(default)]
    pub objects: Option<Objects>,
}

#[derive(Serialize, Deserialize)]
struct Envelope {
    format: String,
    version: u64,
    /// Tables and trees refer to their parts by number, so a file that was changed cannot be trusted to be whole.
    checksum: String,
    content: Json,
}

/// Whether `path` is a file of another kind than an SQLite database.
pub fn is_meant(path: &Path) -> bool {
    let head = File::open(path).and_then(|file| {
        let mut head = Vec::new();
        file.take(SQLITE_HEADER.len() as u64).read_to_end(&mut head).map(|_| head)
    });
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
        && head.as_ref().ok().is_none_or(|head| head != SQLITE_HEADER)
        || head.is_ok_and(|head| !head.is_empty() && head != SQLITE_HEADER)
}

/// The file appears whole or not at all.
pub fn write(saved: &Saved, path: &Path) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let mut content = serde_json::to_value(saved)?;
        drop_absent(&mut content);
        // The content is moved in afterwards, since serialising it again would copy it.
        let envelope =
            Envelope { format: FORMAT.into(), version: VERSION, checksum: checksum(&content), content: ().into() };
        let mut envelope = serde_json::to_value(envelope)?;
        envelope["content"] = content;
        let mut text = String::new();
        lay_out(&envelope, 0, &mut text);
        let mut file = tempfile::Builder::new().make_in(folder(path), |path| File::create_new(path))?;
        writeln!(file, "{text}")?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| Error::fatal(format!("cannot write {}: {error}", path.display())))
}

/// Refuses a place that cannot take a model, before the source is put to work.
pub fn check_destination(path: &Path) -> Result<()> {
    let is_model = |text: String| text.is_empty() || text.contains(FORMAT);
    let head = |file: File| std::io::read_to_string(file.take(40));
    match File::open(path).map(head) {
        Ok(head) if !head.as_ref().is_ok_and(|text| is_model(text.clone())) => {
            Err(Error::usage(format!("{} exists and is not a model. Give -o another name", path.display())))
        }
        _ if !folder(path).is_dir() => {
            Err(Error::usage(format!("cannot write {}: there is no such folder", path.display())))
        }
        _ => Ok(()),
    }
}

pub fn read(path: &Path) -> Result<Saved> {
    let name = path.display();
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::fatal(format!("cannot read {name} as an SQLite database or a model: {cause}"))
    };
    if path.metadata().map_err(|error| unreadable(&error))?.len() > LARGEST_FILE {
        return Err(unreadable(&"a model is at most 1 GB"));
    }
    let text = std::fs::read_to_string(path).map_err(|error| unreadable(&error))?;
    if !text.contains(FORMAT) {
        return Err(unreadable(&"`seedbed learn` did not write it"));
    }
    let damaged =
        |cause: &dyn std::fmt::Display| Error::fatal(format!("the model {name} is damaged: {cause}. {LEARN_AGAIN}"));
    if depth(&text) > DEEPEST {
        return Err(damaged(&"it nests too deeply"));
    }
    let mut parser = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    parser.disable_recursion_limit();
    let json =
        Json::deserialize(&mut parser).and_then(|json| parser.end().map(|()| json)).map_err(|error| damaged(&error))?;
    if let Some(version) = json["version"].as_u64().filter(|version| *version > VERSION) {
        return Err(Error::fatal(format!(
            "the model {name} is from a newer release: it has format version {version}, and this seedbed reads up to {VERSION}. Upgrade seedbed"
        )));
    }
    let mut envelope: Envelope = serde_json::from_value(json).map_err(|error| damaged(&error))?;
    if envelope.checksum != checksum(&envelope.content) {
        return Err(damaged(&"it has changed since it was written"));
    }
    upgrade::upgrade(&mut envelope.content, envelope.version).map_err(|error| damaged(&error))?;
    serde_json::from_value(envelope.content).map_err(|error| damaged(&error))
}

fn depth(json: &str) -> i32 {
    let unescaped = json.replace(r"\\", "").replace("\\\"", "");
    let brackets = unescaped.split('"').step_by(2).flat_map(str::bytes);
    let step = |byte| i32::from(matches!(byte, b'[' | b'{')) - i32::from(matches!(byte, b']' | b'}'));
    brackets.fold((0, 0), |(depth, most), byte| (depth + step(byte), most.max(depth))).1
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Of the values alone, so that another layout or order of keys does no harm.
fn checksum(content: &Json) -> String {
    fn digest(json: &Json) -> u64 {
        let root = Address::root(0);
        match json {
            Json::Object(members) => {
                members.iter().fold(0, |sum, (key, value)| sum ^ root.named(key).at(digest(value)).bits())
            }
            Json::Array(items) => items.iter().fold(root, |sum, item| sum.at(digest(item))).bits(),
            Json::Number(number) => root.at(number.as_f64().unwrap_or_default().to_bits()).bits(),
            other => root.named(&other.to_string()).bits(),
        }
    }
    format!("{:016x}", digest(content))
}

fn drop_absent(json: &mut Json) {
    match json {
        Json::Object(members) => {
            // A lone member is an enum's variant, whose value may be SQL's NULL.
            let is_variant = members.len() == 1;
            members.retain(|_, value| is_variant || !value.is_null());
            members.values_mut().for_each(drop_absent);
        }
        Json::Array(items) => items.iter_mut().for_each(drop_absent),
        _ => {}
    }
}

/// Indented, but with each short part on one line.
fn lay_out(json: &Json, depth: usize, text: &mut String) {
    let line = json.to_string();
    let is_counts =
        |items: &[Json]| items.iter().all(|item| item.is_number() || item.get(0).is_some_and(Json::is_number));
    let parts: Vec<(String, &Json)> = match json {
        Json::Object(members) if line.len() > WIDEST_LINE => {
            members.iter().map(|(key, value)| (format!("{}: ", Json::from(&**key)), value)).collect()
        }
        Json::Array(items) if line.len() > WIDEST_LINE && !is_counts(items) => {
            items.iter().map(|item| (String::new(), item)).collect()
        }
        _ => return text.push_str(&line),
    };
    text.push_str(&line[..1]);
    for (place, (key, value)) in parts.into_iter().enumerate() {
        text.extend([if place > 0 { ",\n" } else { "\n" }, &" ".repeat(depth + 1), &key]);
        lay_out(value, depth + 1, text);
    }
    text.extend(["\n", &" ".repeat(depth), &line[line.len() - 1..]]);
}
