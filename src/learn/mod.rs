//! Samples to a [`Model`].

mod columns;
mod content;
mod evidence;
mod families;
mod grow;
mod links;
mod ownership;
mod parties;
mod rules;
mod series;
pub mod tenants;

use std::collections::HashMap;

pub use evidence::{Relative, key_hash};
pub use ownership::{OwnerChoice, OwnerIds, OwnerPaths};

pub use rules::histories::in_order_of_events;

use self::evidence::Evidence;
use self::families::Families;
use self::rules::PendingRule;
use crate::core::error::Result;
use crate::core::value::Row;
use crate::db::RowSource;
use crate::items::LocaleDetector;
use crate::model::{ColumnModel, Model, TableModel};
use crate::privacy::PrivacyFilter;
use crate::schema::{ColumnId, Schema, Table, TableId, graph};

struct Learner<'a> {
    schema: &'a Schema,
    reader: &'a mut dyn RowSource,
    /// The tables that may be read.
    tables: &'a [TableId],
    learned: HashMap<TableId, TableModel>,
    /// Rules of a child table that showed in its parent's families.
    handed_down: HashMap<(TableId, ColumnId), PendingRule>,
    locale_detector: LocaleDetector,
    owners: Vec<OwnerPaths<'a>>,
    /// The most of each owner that any table has shown, as far as the privacy filter counts.
    owner_counts: Vec<usize>,
}

/// What to learn.
pub struct Scope<'a> {
    pub tables: &'a [TableId],
    /// Those in which a row's owner may be looked up.
    pub readable: &'a [TableId],
    pub owner: OwnerChoice,
    pub copies_migration_tables: bool,
}

/// `on_table` is told of each table as its turn comes. Also returns warnings.
pub fn learn(
    schema: &Schema,
    scope: &Scope,
    reader: &mut dyn RowSource,
    on_table: &dyn Fn(&Table),
) -> Result<(Model, Vec<String>)> {
    let Scope { tables, readable, owner, copies_migration_tables } = *scope;
    let owners = ownership::choose(schema, tables, readable, owner, reader)?;
    let tenant = tenants::find(schema, tables, readable, reader)?;
    let mut learner = Learner {
        schema,
        reader,
        tables,
        learned: HashMap::new(),
        handed_down: HashMap::new(),
        locale_detector: LocaleDetector::default(),
        owner_counts: vec![0; owners.len()],
        owners,
    };
    for id in graph::phases(schema, tables).concat() {
        let table = &schema.tables[id];
        on_table(table);
        let model = match (table.is_migration_table(), copies_migration_tables) {
            (true, true) => migration_table(table, &learner.reader.whole(table)?),
            (true, false) => TableModel::empty(&table.name),
            (false, _) => learner.table(id)?,
        };
        learner.learned.insert(id, model);
    }
    let tables = tables.iter().filter_map(|id| learner.learned.remove(id)).collect();
    let owners: Vec<_> = learner.owners.into_iter().map(|paths| paths.owner).collect();
    let warnings = owners
        .iter()
        .zip(learner.owner_counts)
        .filter_map(|(owner, count)| PrivacyFilter::too_few_owners(owner, count));
    Ok((Model { locales: learner.locale_detector.guess(), owners: owners.clone(), tenant, tables }, warnings.collect()))
}

impl Learner<'_> {
    fn table(&mut self, id: TableId) -> Result<TableModel> {
        let table = &self.schema.tables[id];
        let sample = self.reader.sample(table)?;
        if sample.rows.is_empty() {
            return Ok(TableModel::empty(&table.name));
        }
        let mut evidence = Evidence::gather(self.schema, id, sample, &self.learned, &self.owners, self.reader)?;
        let (owners, all) = (evidence.parties.owners(), 0..evidence.rows().len() as u32);
        self.locale_detector.listen(table, evidence.rows(), |rows| owners.allows(rows.iter().copied()));
        let counts = self.owner_counts.iter_mut().zip(&self.owners).filter(|(_, paths)| paths.reaches(id));
        counts.zip(owners.each()).for_each(|((most, _), owner)| *most = owner.count(all.clone()).max(*most));
        let mut known: Vec<_> = (0..table.columns.len()).map(|column| self.handed_down.remove(&(id, column))).collect();
        let (mut counted, mut generations) = (Vec::new(), Vec::new());
        for (child, key) in
            self.schema.referrers(id).filter(|(child, key)| self.tables.contains(child) && key.tag.is_none())
        {
            let Some(mut families) = Families::read(&evidence, child, key, self.reader)? else { continue };
            if self.owners.iter().any(|paths| paths.reaches(id) && paths.reaches(child)) {
                families.average_rare_sizes(&evidence.parties.owners());
            }
            rules::totals::find(&evidence, &families, &mut known);
            let history = (child != id).then(|| rules::histories::find(&evidence, &families, &mut known)).flatten();
            let balance = (child != id).then(|| rules::balances::find(&families)).flatten();
            for (column, rule) in history.into_iter().chain(balance).chain(rules::siblings::find(&families)) {
                if child == id {
                    known[column].get_or_insert(rule);
                } else {
                    self.handed_down.entry((child, column)).or_insert(rule);
                }
            }
            if child == id && generations.is_empty() {
                generations.push((key, families::generations(&evidence, &families, self.reader)?));
            }
            counted.push(families.counts());
        }
        let links = links::learn(&evidence, generations.pop());
        let mut columns = columns::learn(&evidence, &links, known);
        let families = families::learn(&mut evidence, &columns, counted);
        let used = columns.iter().flat_map(|(_, column)| column.terms());
        let used = used
            .chain(links.iter().flat_map(|link| link.terms()))
            .chain(families.iter().flat_map(|family| family.terms()));
        let terms = used.map(|term| (term, evidence.series[term].term.clone())).collect();
        let unique = rules::uniqueness::find(&evidence);
        let (rows, is_copied) = (evidence.total, evidence.is_lookup);
        let mut listed = evidence.listed();
        for (id, column) in &mut columns {
            (column.content, column.listed) =
                (evidence.observed[*id].take().map(|observed| observed.content), listed[*id].take());
        }
        columns::share_people(table, &mut columns);
        let columns = columns.into_iter().map(|(_, column)| column).collect();
        let name = table.name.clone();
        Ok(TableModel { name, rows, is_copied, filter: None, terms, links, columns, families, unique })
    }
}

/// Its rows describe the schema and no person, and are kept whole.
fn migration_table(table: &Table, rows: &[Row]) -> TableModel {
    let listed = |id: ColumnId| ColumnModel {
        name: table.columns[id].name.clone(),
        listed: Some(rows.iter().map(|row| PrivacyFilter::keep_migration(table, id, &row[id])).collect()),
        ..ColumnModel::default()
    };
    let columns = (0..table.columns.len()).map(listed).collect();
    TableModel { rows: rows.len() as u64, is_copied: true, columns, ..TableModel::empty(&table.name) }
}
