//! Arrays and JSON: their shape is kept, and their leaves are treated as columns are.

use std::collections::HashMap;

use serde_json::Value as Json;

use super::{observe, smoothed};

use crate::core::value::Value;
use crate::items;
use crate::model::{Document, Member, Part, Shape};
use crate::privacy::{Cell, Parties, Public, Subject};
use crate::schema::{Column, Table, TableName, Type};

const MOST_DOCUMENTS: usize = 5000;
const MOST_ELEMENTS: usize = 100_000;
const MOST_KEYS: usize = 200;
const DEEPEST: usize = 8;

/// A part of a document, and the sampled row that it is in.
type Node<'a> = (&'a Json, u32);

/// None if the cells are neither arrays nor documents.
pub fn shape(subject: &Subject, cells: &[Cell], parties: &Parties) -> Option<Shape> {
    array(subject, cells, parties).or_else(|| {
        let present = cells.iter().filter(|(value, _)| value.is_present()).take(MOST_DOCUMENTS);
        let is_document = |value: &Value| {
            *subject.ty == Type::Json || value.as_str().is_some_and(|text| text.starts_with(['{', '[']))
        };
        let parsed: Vec<_> = present
            .clone()
            .filter(|(value, _)| is_document(value))
            .filter_map(|(value, row)| Some((value.to_json()?, *row)))
            .collect();
        let nodes: Vec<_> = parsed.iter().map(|(json, row)| (json, *row)).collect();
        let reader = Documents { subject, parties };
        (reader.is_shared(&nodes) && nodes.len() * 2 > present.count())
            .then(|| Shape::Document(reader.document(&nodes, &[&subject.table.name.name, subject.name])))
    })
}

/// A whole array is kept if it says no more than its elements' own levels do.
pub fn kept_array(value: &Value, shape: &Shape) -> Option<Public> {
    let (Value::Array(items), Shape::Array { element, .. }) = (value, shape) else { return None };
    items.iter().map(|item| element.kept(item).filter(|_| item.is_present())).collect::<Option<_>>().map(Public::array)
}

fn array(subject: &Subject, cells: &[Cell], parties: &Parties) -> Option<Shape> {
    let arrays: Vec<_> = cells
        .iter()
        .filter_map(|(value, row)| if let Value::Array(items) = value { Some((items, *row)) } else { None })
        .collect();
    let lengths = smoothed(arrays.iter().map(|(items, row)| (items.len(), *row)), &parties.owners())?;
    let elements: Vec<_> =
        arrays.iter().flat_map(|(items, row)| items.iter().map(|item| (item, *row))).take(MOST_ELEMENTS).collect();
    let ty = if let Type::Array(element) = subject.ty { element } else { subject.ty };
    let repeats =
        |items: &[Value]| items.iter().enumerate().take(20).any(|(place, item)| items[..place].contains(item));
    Some(Shape::Array {
        lengths,
        element: Box::new(observe(&Subject { ty, is_unique: false, ..*subject }, &elements, parties).content),
        has_repeats: arrays.iter().filter(|(items, _)| repeats(items)).count() * 100 > arrays.len(),
    })
}

struct Documents<'a> {
    subject: &'a Subject<'a>,
    parties: &'a Parties,
}

impl Documents<'_> {
    fn is_shared(&self, nodes: &[Node]) -> bool {
        self.parties.owners().allows_statistic(nodes.len(), nodes.iter().map(|(_, row)| *row))
    }

    /// `path` holds the names of the table, the column and the keys that lead to the nodes.
    fn document(&self, nodes: &[Node], path: &[&str]) -> Document {
        let kinds: [fn(&Json) -> bool; 6] =
            [Json::is_null, Json::is_boolean, Json::is_number, Json::is_string, Json::is_array, Json::is_object];
        let (mut parts, mut outcomes) = (Vec::new(), Vec::new());
        for is_kind in kinds.into_iter().filter(|_| path.len() < DEEPEST + 2) {
            let nodes: Vec<_> = nodes.iter().copied().filter(|(json, _)| is_kind(json)).take(MOST_ELEMENTS).collect();
            if self.is_shared(&nodes) {
                outcomes.extend(std::iter::repeat_n(parts.len() as u32, nodes.len()));
                parts.push(self.part(&nodes, path));
            }
        }
        Document { parts, odds: outcomes.into_iter().collect() }
    }

    /// The nodes are all of one kind.
    fn part(&self, nodes: &[Node], path: &[&str]) -> Part {
        match nodes[0].0 {
            Json::Null => Part::Null,
            Json::Bool(_) => self.leaf(nodes, path, Type::Bool),
            Json::Number(_) if nodes.iter().all(|(json, _)| json.is_i64()) => self.leaf(nodes, path, Type::BIGINT),
            Json::Number(_) => self.leaf(nodes, path, Type::Float),
            Json::String(_) => self.leaf(nodes, path, Type::TEXT),
            Json::Array(_) => {
                let lists = || nodes.iter().filter_map(|(json, row)| Some((json.as_array()?, *row)));
                let elements: Vec<_> =
                    lists().flat_map(|(items, row)| items.iter().map(move |item| (item, row))).collect();
                let singular = crate::schema::names::singular(path[path.len() - 1]);
                let element = self.document(&elements, &[&path[..1], &path[..path.len() - 1], &[&*singular]].concat());
                Part::List {
                    lengths: smoothed(lists().map(|(items, row)| (items.len(), row)), &self.parties.owners())
                        .unwrap_or_default(),
                    element,
                }
            }
            Json::Object(_) => self.object(nodes, path),
        }
    }

    fn object(&self, nodes: &[Node], path: &[&str]) -> Part {
        let objects = || nodes.iter().filter_map(|(json, row)| Some((json.as_object()?, *row)));
        let (mut by_key, mut places) = (Vec::<(&str, Vec<Node>)>::new(), HashMap::new());
        for (key, node) in
            objects().flat_map(|(object, row)| object.iter().map(move |(key, value)| (key, (value, row))))
        {
            let place = *places.entry(key).or_insert(by_key.len());
            by_key.resize_with(by_key.len().max(place + 1), || (key, Vec::new()));
            by_key[place].1.push(node);
        }
        let filters = [self.parties.filter(self.subject.name, &[]), self.parties.every_person()];
        let (mut members, mut unnamed) = (Vec::new(), Vec::new());
        for (key, values) in by_key {
            // A key that most documents lack may be one person's, however few people there are.
            let filter = &filters[usize::from(values.len() * 2 < nodes.len())];
            let kept = filter.keep_json_key(key, values.iter().map(|(_, row)| *row));
            if let Some(kept) = kept.filter(|_| members.len() < MOST_KEYS) {
                let share = (1000.0 * values.len() as f64 / nodes.len() as f64).round() / 1000.0;
                members.push(Member { key: kept, share, value: self.document(&values, &[path, &[key]].concat()) });
            } else {
                unnamed.extend(values);
            }
        }
        let counts = objects().map(|(object, row)| {
            (object.keys().filter(|key| members.iter().all(|member| *member.key != **key)).count(), row)
        });
        let others = smoothed(counts, &self.parties.owners())
            .filter(|_| self.is_shared(&unnamed))
            .map(|counts| (counts, self.document(&unnamed, &[&path[..1], path].concat())));
        Part::Object { members, others }
    }

    /// A leaf is named as a column would be, with the key above it for its table.
    fn leaf(&self, nodes: &[Node], path: &[&str], ty: Type) -> Part {
        let named = |table: &str, column: &str| {
            let table =
                Table { columns: vec![Column::new(column, ty.clone(), "")], ..Table::named(TableName::bare(table)) };
            items::choose(&table, 0)
        };
        let name = path[path.len() - 1];
        let by_context = [named(path[path.len() - 2], name), named(path[0], name)];
        // The one that lets least through.
        let item = by_context.into_iter().flatten().min_by_key(|item| std::cmp::Reverse(item.privacy));
        let values: Vec<_> = nodes.iter().map(|(json, _)| Value::from_json_leaf(json)).collect();
        let cells: Vec<_> = values.iter().zip(nodes).map(|(value, (_, row))| (value, *row)).collect();
        let content =
            observe(&Subject { name, ty: &ty, item, is_unique: false, ..*self.subject }, &cells, self.parties).content;
        Part::Leaf { item: item.map(|item| item.name.into()), content: Box::new(content), ty }
    }
}
