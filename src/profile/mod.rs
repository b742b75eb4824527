//! The user's TOML: read, bound to a schema's names, and compiled to [`CompiledProfile`].

mod arrangement;
mod binding;
mod command;
mod compile;
mod compiled;
mod distribution;
mod families;
mod literal;
mod marks;
mod node;
mod placed;
mod recipe;
mod resource;
mod sql;
mod vocabulary;

use std::path::{Path, PathBuf};

pub use binding::{TableLines, bind, bind_base, bind_source};
pub use compile::{Ingredients, compile};
pub use compiled::{
    Balance, Borrowed, ColumnProfile, CompiledProfile, Goal, MOST_ROWS, Moments, Per, Script, Summary, TableProfile,
    TenantChoice, TreeShape,
};
pub use distribution::Distribution;
pub use families::{FamilyCell, FamilyRule, RuleOrigin, add_learned_balances};
pub use literal::Receiver;
pub use marks::mark;
pub use node::{Data, Line, Node, quoted, quoted_key};
pub use placed::{ClosurePart, Place, PlacedColumn, TreePart};
pub use recipe::{Case, Part, Piece, Pool, Recipe, SamplePoint, Sampling, Structure};

use crate::core::error::{Error, Result};
use crate::items::{Locales, locale_names};

/// Raise it when a key changes its meaning, and go on reading the older versions.
pub const VERSION: i64 = 1;

#[derive(Default)]
pub struct Profile {
    /// The keys at the top of its own file.
    pub keys: Vec<Node>,
    /// Those of the included files come first, so that the last of a name wins.
    items: Vec<Node>,
    allows_commands: bool,
}

impl Profile {
    pub fn allowing_commands(self, allows_commands: bool) -> Self {
        Self { allows_commands, ..self }
    }

    pub fn load(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        let (root, mut items) = (read(path)?, Vec::new());
        gather_items(&root, &mut Vec::new(), &mut items)?;
        let profile = Self { keys: root.entries()?.to_vec(), items, allows_commands: false };
        profile.locales().map(|_| profile)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.keys.iter().find(|node| node.key == key)
    }

    /// With no column's values let past the privacy filter.
    pub fn without_kept_columns(&self) -> Self {
        fn strip(node: &Node) -> Node {
            let Data::Table(entries) = &node.data else { return node.clone() };
            let is_kept = |entry: &&Node| entry.key == "keep" && matches!(entry.data, Data::Bool(true));
            node.beside(&node.key, Data::Table(entries.iter().filter(|entry| !is_kept(entry)).map(strip).collect()))
        }
        Self { keys: self.keys.iter().map(strip).collect(), items: self.items.iter().map(strip).collect(), ..*self }
    }

    pub fn sections(&self) -> &[Node] {
        self.get("tables").and_then(|tables| tables.entries().ok()).unwrap_or_default()
    }

    fn item(&self, name: &str) -> Option<&Node> {
        self.items.iter().rfind(|item| item.key.eq_ignore_ascii_case(name))
    }

    pub fn locales(&self) -> Result<Option<Locales>> {
        let Some(node) = self.get("locale") else { return Ok(None) };
        let mut locales = Locales::default();
        let is_weighted = matches!(node.data, Data::Table(_));
        for entry in if is_weighted { node.entries()? } else { node.each() } {
            let (name, weight) = if is_weighted { (&*entry.key, entry.positive()?) } else { (entry.text()?, 1.0) };
            if !locales.add(name, weight) {
                return Err(entry.unknown("locale", name, locale_names()));
            }
        }
        Ok(Some(locales))
    }
}

fn read(path: &Path) -> Result<Node> {
    let mut root = Node::read(path)?;
    if let Some(version) = root.entries()?.iter().find(|node| node.key.eq_ignore_ascii_case("version")) {
        match version.data {
            Data::Int(VERSION) => {}
            Data::Int(2..) => return Err(version.error("the profile is for a newer release. Upgrade seedbed")),
            _ => return Err(version.error(format_args!("version must be {VERSION}"))),
        }
    }
    vocabulary::check_file(&mut root).map(|()| root)
}

/// `seen` are the files that have been included, so that none is read twice.
fn gather_items(root: &Node, seen: &mut Vec<PathBuf>, items: &mut Vec<Node>) -> Result<()> {
    for include in root.get("include").map_or(&[][..], Node::each) {
        let path = include.path()?;
        let unreadable = |error| Error::usage(format!("{}: cannot read {}: {error}", include.line, path.display()));
        let identity = path.canonicalize().map_err(unreadable)?;
        if seen.contains(&identity) {
            continue;
        }
        seen.push(identity);
        let included = read(&path)?;
        if let Some(other) =
            included.entries()?.iter().find(|node| !matches!(&*node.key, "version" | "include" | "items"))
        {
            return Err(other.error(format_args!("an included file shares only items, and cannot have {}", other.key)));
        }
        gather_items(&included, seen, items)?;
    }
    items.extend_from_slice(root.get("items").map_or(Ok(&[][..]), Node::entries)?);
    Ok(())
}
