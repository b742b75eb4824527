//! Finding the tables and columns that each line is about.

use std::collections::BTreeMap;

use super::vocabulary::{COMPANIONS, GENERATORS, generator};
use super::{Data, Node, Profile};
use crate::core::error::Result;
use crate::items;
use crate::model::place_of;
use crate::schema::names::{among, subject, words};
use crate::schema::{ColumnId, Schema, Table};

/// How many of a profile's own items may stand for one another.
const LONGEST_CHAIN: usize = 16;

/// What a profile says of one table.
#[derive(Debug, Clone, Default)]
pub struct TableLines {
    /// Those of a glob come first, and are marked.
    keys: Vec<(Node, bool)>,
    pub columns: BTreeMap<ColumnId, Node>,
    /// The columns that have a line only because they go by the name of one of the profile's items.
    pub(super) implied: Vec<ColumnId>,
}

impl TableLines {
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.keys.iter().map(|(node, _)| node).rfind(|node| node.key == key)
    }

    /// Each with whether it is a glob's.
    pub(super) fn all(&self, key: &str) -> impl Iterator<Item = &(Node, bool)> {
        self.keys.iter().filter(move |(node, _)| node.key == key)
    }

    /// The lines that existing rows can be checked against. An expression that reads today's date is not among them.
    pub fn only_rules(&self) -> Self {
        let is_checkable =
            |expr: &Node| ["now", "current_"].iter().all(|clock| !expr.to_string().to_lowercase().contains(clock));
        let expression = |(id, line): (&ColumnId, &Node)| {
            Some((
                *id,
                line.beside(&line.key, Data::Table(vec![line.get("expr").filter(|expr| is_checkable(expr))?.clone()])),
            ))
        };
        Self {
            keys: self.keys.iter().filter(|(node, _)| among(&node.key, "rules per")).cloned().collect(),
            columns: self.columns.iter().filter_map(expression).collect(),
            implied: Vec::new(),
        }
    }

    /// A table's line that is not in the user's file.
    pub fn add(&mut self, node: Node) {
        self.keys.insert(0, (node, false));
    }

    /// A column's line that is not in the user's file. What the user has said of the column stays.
    pub fn add_column(&mut self, column: ColumnId, node: Node) {
        let merged = match self.columns.get(&column) {
            Some(own) => Node { line: node.line.clone(), ..overlaid(&node, own) },
            None => node,
        };
        self.columns.insert(column, merged);
    }

    pub fn guesses(&self) -> impl Iterator<Item = &Node> {
        self.keys.iter().map(|(node, _)| node).filter(|node| node.line.is_guess())
    }

    pub fn drop_guesses(&mut self) {
        self.keys.retain(|(node, _)| !node.line.is_guess());
        self.columns.retain(|_, node| !node.line.is_guess());
    }

    pub fn has_generator(&self, column: ColumnId) -> bool {
        self.columns.get(&column).and_then(generator).is_some()
    }

    /// Whether a line lets the column's source values through.
    pub fn approves(&self, column: ColumnId) -> bool {
        let is_on = |node: &Node| node.flag().unwrap_or(true);
        self.get("keep").is_some_and(|keep| keep.flag().unwrap_or(false))
            || self.columns.get(&column).and_then(|node| node.get("keep")).is_some_and(is_on)
    }
}

/// One entry for each table. A name that matches nothing is an error.
pub fn bind(profile: &Profile, schema: &Schema) -> Result<Vec<TableLines>> {
    bind_to(profile, schema, true)
}

/// For a source, which may lack some of the target's tables and columns.
pub fn bind_source(profile: &Profile, schema: &Schema) -> Result<Vec<TableLines>> {
    bind_to(profile, schema, false)
}

/// Adds a base profile's rules and its lines for the columns that `lines` leave open, as guesses. It may name tables and
/// columns that the schema lacks.
pub fn bind_base(base: &Profile, schema: &Schema, lines: &mut [TableLines]) -> Result<()> {
    for (base, lines) in bind_to(base, schema, false)?.into_iter().zip(lines) {
        for (node, _) in base.keys {
            if node.key != "rules" {
                return Err(node.error(format_args!("a base profile has only columns and rules, not {}", node.key)));
            }
            let is_overruled = |rule: &Node| {
                lines.columns.values().any(|own| generator(own).is_some() && rule.to_string().contains(&own.key))
            };
            let rules = node.each().iter().filter(|rule| !is_overruled(rule)).cloned().collect();
            lines.add(node.beside(&node.key, Data::List(rules)).into_guess());
        }
        for (column, node) in base.columns {
            lines.columns.entry(column).or_insert_with(|| node.into_guess());
        }
    }
    Ok(())
}

fn bind_to(profile: &Profile, schema: &Schema, is_strict: bool) -> Result<Vec<TableLines>> {
    let mut lines = vec![TableLines::default(); schema.tables.len()];
    let is_glob = |section: &Node| section.key.contains(['*', '?']);
    let mut sections: Vec<_> = profile.sections().iter().collect();
    sections.sort_by_key(|section| !is_glob(section));
    for section in sections {
        let mut tables = schema.matching(&section.key);
        tables.retain(|id| !is_glob(section) || !schema.tables[*id].is_migration_table());
        if tables.is_empty() && is_strict {
            return Err(section.unknown("table", &section.key, schema.tables.iter().map(|table| &table.name)));
        }
        let keys =
            section.entries()?.iter().filter(|node| node.key != "columns").map(|node| (node.clone(), is_glob(section)));
        tables.iter().for_each(|id| lines[*id].keys.extend(keys.clone()));
        for column in section.get("columns").map_or(Ok(&[][..]), Node::entries)? {
            let found: Vec<_> =
                tables.iter().filter_map(|id| Some((*id, column_of(&schema.tables[*id], &column.key)?))).collect();
            if found.is_empty() && is_strict {
                let known = tables.iter().flat_map(|id| &schema.tables[*id].columns).map(|column| &column.name);
                return Err(column.unknown("column", &column.key, known));
            }
            for (id, own) in found {
                let merged = lines[id].columns.get(&own).map_or(column.clone(), |earlier| overlaid(earlier, column));
                lines[id].columns.insert(own, merged);
            }
        }
    }
    for (table, lines) in schema
        .tables
        .iter()
        .zip(&mut lines)
        .filter(|(table, _)| !profile.items.is_empty() && !table.is_migration_table())
    {
        apply_items(profile, table, lines)?;
    }
    Ok(lines)
}

pub(super) fn column_of(table: &Table, name: &str) -> Option<ColumnId> {
    place_of(&table.columns, name, |column| column.name.clone())
}

fn apply_items(profile: &Profile, table: &Table, lines: &mut TableLines) -> Result<()> {
    for (id, column) in table.columns.iter().enumerate() {
        let is_open =
            !table.is_linked(id) && column.generated.is_none() && column.sequence.is_none() && !lines.has_generator(id);
        let mut line = lines.columns.remove(&id);
        if let Some(item) = item_for(profile, table, id)?.filter(|_| is_open) {
            let named = item.beside(&column.name, Data::Table(vec![item.beside("item", Data::Text(item.key.clone()))]));
            line = Some(line.map_or(named.clone(), |own| overlaid(&named, &own)));
            lines.implied.push(id);
        }
        lines.columns.extend(line.map(|line| expanded(profile, line)).transpose()?.map(|line| (id, line)));
    }
    Ok(())
}

/// The profile's item that the column goes by, or that replaces the library's choice for it.
fn item_for<'a>(profile: &'a Profile, table: &Table, id: ColumnId) -> Result<Option<&'a Node>> {
    let name = [subject(&table.name.name), words(&table.columns[id].name)].concat();
    for item in profile.items.iter().rev() {
        let others =
            item.get("names").map_or(&[][..], Node::each).iter().map(Node::text).collect::<Result<Vec<_>>>()?;
        let own = items::named(&item.key).is_none().then_some(&*item.key);
        if own.into_iter().chain(others).map(words).any(|phrase| !phrase.is_empty() && name.ends_with(&phrase)) {
            return Ok(Some(item));
        }
    }
    Ok(items::choose(table, id).and_then(|chosen| profile.item(chosen.name)))
}

/// With one of the profile's own items replaced by what that item says.
pub(super) fn expanded(profile: &Profile, mut column: Node) -> Result<Node> {
    let mut seen = Vec::new();
    while let Some(name) = column.get("item").map(Node::text).transpose()?.map(str::to_lowercase) {
        // Inside its own definition, a name is the library's.
        let Some(item) = profile.item(&name).filter(|_| !seen.contains(&name) && seen.len() < LONGEST_CHAIN) else {
            break;
        };
        let own = column.entries()?.iter().filter(|node| node.key != "item");
        let mut entries: Vec<_> = item.entries()?.iter().chain(own).cloned().collect();
        if generator(item).is_none() {
            entries.push(column.beside("item", Data::Text(name.clone())));
        }
        column = column.beside(&column.key, Data::Table(entries));
        seen.push(name);
    }
    Ok(column)
}

/// A later generator replaces an earlier one with its companions, and other keys add up.
fn overlaid(earlier: &Node, later: &Node) -> Node {
    let is_replaced = |node: &Node| {
        generator(later).is_some()
            && (among(&node.key, GENERATORS) || COMPANIONS.iter().any(|(name, _)| *name == node.key))
    };
    let [kept, new] = [earlier, later].map(|node| node.entries().unwrap_or_default());
    later.beside(&later.key, Data::Table(kept.iter().filter(|node| !is_replaced(node)).chain(new).cloned().collect()))
}

impl Node {
    /// The table that the line names; None for `false`.
    pub fn table_or_none(&self, schema: &Schema) -> Result<Option<crate::schema::TableId>> {
        match &self.data {
            super::Data::Bool(false) => Ok(None),
            super::Data::Text(name) => match schema.matching(name)[..] {
                [id] => Ok(Some(id)),
                _ => Err(self.unknown("table", name, schema.tables.iter().map(|table| &table.name))),
            },
            _ => Err(self.expected(r#"a table, as in "tenants", or false"#)),
        }
    }
}
