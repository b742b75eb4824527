//! The texts of a column that pass because a group shares them in the source.

use std::collections::{HashMap, HashSet};

use serde_json::Value as Json;

use crate::core::value::Row;
use crate::items::{self, Privacy};
use crate::model::{ColumnModel, Content, Document, Level, Part, Shape};
use crate::schema::{ColumnId, Table};

#[derive(Default)]
pub struct CommonValues {
    pub values: HashSet<String>,
    /// Of JSON objects.
    pub keys: HashSet<String>,
    pub prefixes: Vec<String>,
}

impl CommonValues {
    /// `rows` are some of the table's in the whole source.
    pub fn new(table: &Table, id: ColumnId, learned: Option<&ColumnModel>, rows: &[Row]) -> Self {
        let mut common = Self::default();
        if let Some(learned) = learned.filter(|_| !table.columns[id].marks.is_personal) {
            learned.content.iter().for_each(|content| common.add(content));
            if !common.values.is_empty() && !table.columns[id].marks.is_public {
                common.drop_repeated_names(table, id, rows);
            }
            common.values.extend(learned.listed.iter().flatten().map(ToString::to_string));
        }
        common
    }

    /// A text that mostly repeats a personal column of its row is a name, however many people have it.
    fn drop_repeated_names(&mut self, table: &Table, id: ColumnId, rows: &[Row]) {
        let is_personal = |own: &ColumnId| {
            *own != id && items::choose(table, *own).is_some_and(|item| item.privacy == Privacy::Personal)
        };
        let (personal, mut votes) = (Vec::from_iter((0..table.columns.len()).filter(is_personal)), HashMap::new());
        for row in rows {
            let document = row[id].to_json().filter(|own| own.is_object() || own.is_array());
            for text in document.as_ref().map_or_else(|| Vec::from_iter(row[id].as_str()), texts) {
                let is_repeated =
                    personal.iter().any(|own| row[*own].as_str().is_some_and(|own| own.eq_ignore_ascii_case(text)));
                *votes.entry(text.to_owned()).or_insert(0) += if is_repeated { 1 } else { -1 };
            }
        }
        self.values.retain(|value| votes.get(value).is_none_or(|votes| *votes < 0));
    }

    fn add(&mut self, content: &Content) {
        let kept = content
            .levels
            .iter()
            .filter_map(|level| if let Level::Kept(value) = level { Some(value.get()) } else { None });
        self.values.extend(kept.filter(|value| value.as_str().is_some()).map(|value| value.to_string()));
        match &content.rest {
            Shape::MadeUp { .. } => {}
            Shape::Codes { masks, .. } => self.prefixes.extend(masks.iter().map(|mask| mask.prefix.get())),
            Shape::Array { element, .. } => self.add(element),
            Shape::Document(document) => self.add_document(document),
        }
    }

    fn add_document(&mut self, document: &Document) {
        for part in &document.parts {
            match part {
                Part::Null => {}
                Part::Leaf { content, .. } => self.add(content),
                Part::List { element, .. } => self.add_document(element),
                Part::Object { members, .. } => {
                    self.keys.extend(members.iter().map(|member| member.key.get()));
                    members.iter().for_each(|member| self.add_document(&member.value));
                }
            }
        }
    }
}

fn texts(document: &Json) -> Vec<&str> {
    match document {
        Json::Array(items) => items.iter().flat_map(texts).collect(),
        Json::Object(members) => members.values().flat_map(texts).collect(),
        leaf => Vec::from_iter(leaf.as_str()),
    }
}
