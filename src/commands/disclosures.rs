//! What a run keeps word for word, and `--strict`.

use crate::core::error::{Error, Result, some_of};
use crate::model::{Disclosure, TableModel, column_of};
use crate::plan::Program;
use crate::profile::TableLines;
use crate::schema::{ColumnId, Table};

#[derive(Default)]
pub struct Tally {
    kept: Vec<Disclosure>,
    /// The columns that no profile line lets through.
    unapproved: Vec<String>,
}

impl Tally {
    /// `is_used` tells whether a column's part of the model goes anywhere.
    pub fn add(&mut self, table: &Table, model: &TableModel, lines: &TableLines, is_used: impl Fn(ColumnId) -> bool) {
        let used = |name: &String| column_of(table, name).filter(|id| is_used(*id));
        for mut disclosure in model.disclosures() {
            let names = disclosure.column.as_ref().map_or(&disclosure.values[..], std::slice::from_ref);
            let columns: Vec<_> = names.iter().filter_map(used).collect();
            let unapproved = columns.iter().filter(|id| !lines.approves(**id));
            self.unapproved.extend(unapproved.map(|id| format!("{}.{}", table.name, table.columns[*id].name)));
            if disclosure.column.is_none() {
                disclosure.values = table.column_names(&columns);
            }
            self.kept.extend((!columns.is_empty()).then_some(disclosure));
        }
    }

    pub fn finish(self, is_strict: bool) -> Result<Vec<Disclosure>> {
        if !is_strict || self.unapproved.is_empty() {
            return Ok(self.kept);
        }
        Err(Error::fatal(format!(
            "--strict: values of {} would be kept word for word. In the profile, give each column keep = \"common\" to allow \
             that, or personal = true to make it up. `seedbed plan` writes the lines",
            some_of(self.unapproved)
        )))
    }
}

pub fn of_plan(program: &Program, lines: &[TableLines], is_strict: bool) -> Result<Vec<Disclosure>> {
    let mut tally = Tally::default();
    for (id, table) in program.filled().map(|id| (id, &program.tables[id])).filter(|(_, table)| table.count.rows > 0) {
        let copied = table.requests.extra.iter().filter(|request| request.is_verbatim()).count();
        if copied > 0 {
            let values = vec![format!(
                "every column that is not marked personal, in the {copied} that the profile keeps or needs"
            )];
            let (table, column) = (table.table.name.to_string(), Some("*".into()));
            tally.kept.push(Disclosure { table, column, values, is_quantity: false });
        }
        if let Some(model) = table.learned.as_ref().filter(|_| copied as u64 != table.count.rows) {
            tally.add(&table.table, model, &lines[id], |column| table.columns[column].learned.is_some());
        }
    }
    tally.finish(is_strict)
}
