//! Real email addresses, wherever in the target they turn up.

use std::collections::HashSet;

use super::Subject;
use super::figures::{Shared, TableFigures};
use super::side::Sample;
use crate::core::random::fingerprint;
use crate::core::value::Value;

#[derive(Default)]
pub struct Contacts {
    real: HashSet<u64>,
    /// Each column of the target that holds any, with whether the profile allows that.
    held: Vec<(String, String, HashSet<u64>, bool)>,
}

fn addresses(sample: &Sample, column: usize) -> HashSet<u64> {
    let texts = sample.rows.iter().map(|row| &row[column]).filter(|cell| {
        cell.as_str().map_or(matches!(cell, Value::Json(_) | Value::Array(_)), |text| text.contains('@'))
    });
    let is_real = |(name, host): (&str, &str)| !name.is_empty() && host.contains('.') && !host.contains("example");
    let within = |text: String| {
        let words = text.split(|symbol: char| !symbol.is_alphanumeric() && !"@._+-".contains(symbol));
        let words = words.map(|word| word.trim_end_matches('.').to_lowercase());
        Vec::from_iter(words.filter(|word| word.split_once('@').is_some_and(is_real)).map(|word| fingerprint([word])))
    };
    texts.map(Value::to_string).flat_map(within).collect()
}

impl Contacts {
    pub(super) fn note(&mut self, subject: &Subject, source: Option<&Sample>, target: &Sample) {
        self.real.extend(
            source
                .into_iter()
                .flat_map(|source| (0..source.table.columns.len()).flat_map(|column| addresses(source, column))),
        );
        for (id, column) in target.table.columns.iter().enumerate().filter(|_| !target.table.is_migration_table()) {
            let found = Some(addresses(target, id)).filter(|found| !found.is_empty());
            let is_approved = subject.has_copies || subject.lets_through(id);
            self.held
                .extend(found.map(|found| (target.table.name.to_string(), column.name.clone(), found, is_approved)));
        }
    }

    /// Adds the leaks that comparing each column with its own counterpart has not found.
    pub fn add_to(self, tables: &mut [TableFigures]) {
        for (name, column, found, is_approved) in self.held {
            let (matches, columns) = (found.intersection(&self.real).count(), vec![column]);
            let Some(table) = tables.iter_mut().find(|table| table.name == name && matches > 0) else { continue };
            table.shared_values.retain(|shared| shared.columns != columns || shared.matches >= matches);
            if table.shared_values.iter().all(|shared| shared.columns != columns) {
                table.shared_values.push(Shared::new(columns, (matches, found.len()), 0.0, true, is_approved));
            }
        }
    }
}
