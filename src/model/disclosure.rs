//! Listing the source's values that a model holds word for word.

use serde::Serialize;

use super::{ColumnModel, Content, Document, Level, Part, Rule, Shape, TableModel};
use crate::core::value::Value;

#[derive(Debug, Clone, Serialize)]
pub struct Disclosure {
    pub table: String,
    /// None for a table that is copied, whose `values` are then the names of the copied columns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    pub values: Vec<String>,
    /// The values are numbers or times.
    pub is_quantity: bool,
}

impl ColumnModel {
    pub fn keeps_values(&self) -> bool {
        let mut values = Vec::new();
        self.in_column(&mut values);
        self.listed.is_some() || !values.is_empty()
    }

    fn in_column(&self, values: &mut Vec<String>) {
        self.content.iter().for_each(|content| in_content(content, values));
        if let Some(Rule::Documents { cases, .. }) = &self.rule {
            let mut of_cases = Vec::new();
            cases.iter().for_each(|(_, document)| in_document(document, &mut of_cases));
            of_cases.into_iter().for_each(|value| values.extend((!values.contains(&value)).then_some(value)));
        }
    }
}

impl TableModel {
    pub fn disclosures(&self) -> Vec<Disclosure> {
        let disclosure = |column, values: Vec<_>, is_quantity| {
            (!values.is_empty()).then(|| Disclosure { table: self.name.to_string(), column, values, is_quantity })
        };
        let (listed, drawn): (Vec<_>, Vec<_>) = self.columns.iter().partition(|column| column.listed.is_some());
        let drawn = drawn.into_iter().filter_map(|column| {
            let mut values = Vec::new();
            column.in_column(&mut values);
            disclosure(Some(column.name.clone()), values, column.content.as_ref()?.scale.is_some())
        });
        disclosure(None, listed.iter().map(|column| column.name.clone()).collect(), false)
            .into_iter()
            .chain(drawn)
            .collect()
    }
}

fn in_content(content: &Content, values: &mut Vec<String>) {
    for level in &content.levels {
        match level {
            // An array is kept only if its elements are, and they are listed below.
            Level::Kept(value) if matches!(**value, Value::Array(_) | Value::Bool(_)) => {}
            Level::Kept(value) => values.push(value.to_string()),
            _ => {}
        }
    }
    match &content.rest {
        Shape::MadeUp { .. } => {}
        Shape::Codes { masks, .. } => {
            let mut prefixes: Vec<_> =
                masks.iter().filter(|mask| !mask.prefix.is_empty()).map(|mask| format!("{}…", mask.prefix)).collect();
            prefixes.dedup();
            values.extend(prefixes);
        }
        Shape::Array { element, .. } => in_content(element, values),
        Shape::Document(document) => in_document(document, values),
    }
}

fn in_document(document: &Document, values: &mut Vec<String>) {
    for part in &document.parts {
        match part {
            Part::Null => {}
            Part::Leaf { content, .. } => in_content(content, values),
            Part::List { element, .. } => in_document(element, values),
            Part::Object { members, others } => {
                for member in members {
                    values.push(format!("\"{}\":", member.key));
                    in_document(&member.value, values);
                }
                others.iter().for_each(|(_, document)| in_document(document, values));
            }
        }
    }
}
