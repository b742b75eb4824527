//! Comparing a target with its source: is it valid, alike and private? Nothing here holds a value that the model does not.

mod chart;
mod columns;
mod contacts;
mod families;
mod figures;
mod findings;
mod joins;
mod leaks;
mod months;
mod nearness;
mod owners;
mod page;
mod pairs;
mod rules;
mod side;
mod spelling;

pub use columns::showable;
pub use contacts::Contacts;
pub use figures::{Assessment, Kept, Pair, TableFigures};
pub use page::{headline, page};
pub use side::Side;

use self::figures::KeyFigures;
use self::side::View;
use crate::core::error::Result;
use crate::items::Locales;
use crate::model::{self, Model, TableModel, link_name};
use crate::profile::TableLines;
use crate::schema::names::squashed;
use crate::schema::{ColumnId, TableId, memberships};

/// One table, as the model and each side have it.
pub struct Subject<'a> {
    pub model: &'a Model,
    pub learned: &'a TableModel,
    /// In the target.
    pub id: TableId,
    /// In the source, if its rows can be read.
    pub source_id: Option<TableId>,
    pub lines: &'a TableLines,
    /// The profile copies real rows into it.
    pub has_copies: bool,
    /// The target is a slice, whose ordinary numbers are the source's.
    pub has_real_numbers: bool,
    pub locales: &'a Locales,
    pub phase: usize,
    /// The tables that are in a cycle of keys.
    pub cyclic: &'a [String],
}

pub fn compare<'a>(
    subject: &Subject,
    source: Option<&mut Side<'a>>,
    target: &mut Side<'a>,
    contacts: &mut Contacts,
) -> Result<TableFigures> {
    let mut source = source.zip(subject.source_id).map(|(side, id)| View::of(side, id)).transpose()?;
    let mut target = View::of(target, subject.id)?;
    let keys = orphans(source.as_mut(), &mut target)?;
    let rules = rules::check(subject, source.as_mut(), &mut target)?;
    let families = families::compare(subject, source.as_mut(), &mut target)?;
    let joins =
        source.as_mut().map(|source| joins::compare(subject, source, &mut target)).transpose()?.unwrap_or_default();
    let owners = source.as_mut().map(|view| view.owners(&subject.model.owners)).transpose()?.unwrap_or_default();
    let (source, target) = (source.as_ref().map(View::sample), target.sample());
    let series = columns::gather(subject, source.as_ref(), &target);
    let has_rows = source.is_some();
    contacts.note(subject, source.as_ref(), &target);
    let missing = subject
        .learned
        .columns
        .iter()
        .filter(|column| column.content.is_some() && model::column_of(target.table, &column.name).is_none());
    Ok(TableFigures {
        name: target.table.name.to_string(),
        phase: subject.phase,
        rows: Pair {
            source: source.as_ref().map_or(subject.learned.rows, |source| source.total),
            target: target.total,
        },
        sampled: Pair { source: source.as_ref().map(|source| source.rows.len()), target: Some(target.rows.len()) },
        is_copied: subject.learned.is_copied,
        has_copies: subject.has_copies,
        missing_columns: missing.map(|column| column.name.clone()).collect(),
        keys,
        rules,
        columns: columns::compare(&series, has_rows),
        families,
        months: months::compare(subject, &target),
        joins,
        correlations: has_rows.then(|| pairs::correlations(&series)).flatten(),
        dependences: if has_rows { pairs::dependences(&series) } else { Vec::new() },
        shared_values: source.as_ref().map(|source| leaks::shared_values(subject, source, &target)).unwrap_or_default(),
        owner_values: source
            .as_ref()
            .map(|source| owners::owner_values(subject, source, &owners, &target))
            .unwrap_or_default(),
        copied_rows: source.as_ref().and_then(|source| leaks::copied_rows(subject, source, &target)),
        closest_row: has_rows.then(|| nearness::closest_row(subject, &series)).flatten(),
    })
}

fn orphans(mut source: Option<&mut View>, target: &mut View) -> Result<Vec<KeyFigures>> {
    let (schema, table) = (target.side.schema, target.table);
    let mut figures = Vec::new();
    for key in table.foreign_keys.iter().filter(|key| !schema.tables[key.parent].is_foreign) {
        let name = link_name(schema, table, key);
        let theirs = source.as_mut().and_then(|view| {
            let (schema, table) = (view.side.schema, view.table);
            let key = model::find(&table.foreign_keys, &name, |key| link_name(schema, table, key))?;
            view.orphans(key, true).transpose()
        });
        figures.push(KeyFigures {
            orphans: Pair { source: theirs.transpose()?, target: target.orphans(key, false)? },
            columns: table.column_names(&key.columns),
            parent: schema.list([key.parent]),
            parent_columns: schema.tables[key.parent].column_names(&key.parent_columns),
            is_inferred: key.is_inferred,
            is_membership: memberships::is_membership(table, key),
        });
    }
    Ok(figures)
}

impl Subject<'_> {
    /// Whether the profile gives the target's column of this name a generator.
    fn is_stated(&self, name: &str) -> bool {
        self.lines
            .columns
            .iter()
            .any(|(id, line)| self.lines.has_generator(*id) && squashed(&line.key) == squashed(name))
    }

    /// Whether the profile has the column filled with values that may be the source's.
    fn lets_through(&self, column: ColumnId) -> bool {
        self.lines.columns.get(&column).is_some_and(|line| {
            line.get("keep").is_some_and(|keep| keep.flag().unwrap_or(false))
                || ["query", "file", "value", "values"].iter().any(|key| line.get(key).is_some())
        })
    }
}
