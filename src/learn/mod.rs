//! Samples to a [`Model`].

mod categories;
mod columns;
mod content;
mod evidence;
mod families;
mod grow;
mod links;
mod lookups;
mod offsets;
mod ownership;
mod parties;
mod rules;
mod series;
mod siblings;
pub mod tenants;
mod timeline;

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

pub use evidence::{Relative, key_hash};
pub use ownership::{OwnerChoice, OwnerIds, OwnerPaths};

pub use rules::histories::in_order_of_events;

use self::evidence::Evidence;
use self::families::{Families, SizesByParent};
use self::lookups::SharedRows;
use self::rules::PendingRule;
use self::rules::totals::Division;
use self::series::Series;
use self::timeline::Creation;
use crate::core::error::Result;
use crate::core::value::Row;
use crate::db::RowSource;
use crate::db::Sample;
use crate::items::LocaleDetector;
use crate::model::family_name;
use crate::model::{ColumnModel, Model, TableModel};
use crate::model::{Generation, Rule, link_name};
use crate::privacy::PrivacyFilter;
use crate::schema::ForeignKey;
use crate::schema::{ColumnId, Schema, Table, TableId, graph};

const MOST_OTHER_FAMILIES: usize = 12;

struct Learner<'a> {
    schema: &'a Schema,
    reader: &'a mut dyn RowSource,
    /// The tables that may be read.
    tables: &'a [TableId],
    learned: HashMap<TableId, TableModel>,
    /// Rules of a child table that showed in its parent's families.
    handed_down: HashMap<(TableId, ColumnId), PendingRule>,
    /// As those, but a column that is a total of its own children adds up because they do.
    balances: HashMap<(TableId, ColumnId), PendingRule>,
    locale_detector: LocaleDetector,
    owners: Vec<OwnerPaths<'a>>,
    /// The most of each owner that any table has shown, as far as the privacy filter counts.
    owner_counts: Vec<usize>,
    /// For each child table, its columns that divide a parent's, with the key to that parent.
    divisions: HashMap<TableId, Vec<(&'a ForeignKey, Division)>>,
    family_sizes: HashMap<TableId, Vec<SizesByParent>>,
    tenants: Option<TableId>,
    /// The lookups that only their rows show to be such.
    lookups: HashMap<TableId, SharedRows>,
}

/// What to learn.
pub struct Scope<'a> {
    pub tables: &'a [TableId],
    /// Those in which a row's owner may be looked up.
    pub readable: &'a [TableId],
    pub owner: OwnerChoice,
    /// The model is for another database, which needs copies of the lookups and migration tables.
    pub is_for_copy: bool,
    pub detail: Detail,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// All that rows are made from.
    Full,
    /// Only the lookups, and the values that a group shares.
    Categories,
}

/// `on_table` is told of each table as its turn comes. Also returns warnings.
pub fn learn(
    schema: &Schema,
    scope: &Scope,
    reader: &mut dyn RowSource,
    on_table: &dyn Fn(&Table),
) -> Result<(Model, Vec<String>)> {
    let Scope { tables, readable, owner, is_for_copy, detail } = *scope;
    let tenant = tenants::find(schema, tables, readable, reader)?;
    let tenants = tenant.as_ref().and_then(|tenant| schema.find(&tenant.table));
    let lookups = if is_for_copy { lookups::find(schema, scope, tenants, reader)? } else { HashMap::new() };
    let schema = &schema.with_lookups(lookups.keys().copied());
    let owners = ownership::choose(schema, tables, readable, owner, reader)?;
    let mut learner = Learner {
        schema,
        reader,
        tables,
        learned: HashMap::new(),
        handed_down: HashMap::new(),
        balances: HashMap::new(),
        locale_detector: LocaleDetector::default(),
        owner_counts: vec![0; owners.len()],
        owners,
        divisions: HashMap::new(),
        family_sizes: HashMap::new(),
        tenants,
        lookups,
    };
    for id in graph::phases(schema, tables).concat() {
        let table = &schema.tables[id];
        on_table(table);
        let model = match (table.is_migration_table(), is_for_copy) {
            (true, true) => migration_table(table, &learner.reader.whole(table)?),
            (true, false) => TableModel::empty(&table.name),
            (false, _) if detail == Detail::Categories => learner.categories(id)?,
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

/// What a table's children show of it.
struct OfFamilies<'a> {
    /// For each column, with those that its parents' families showed.
    rules: Vec<Option<Rule>>,
    counted: Vec<families::Counts>,
    /// Under a key to the table itself.
    generations: Option<(&'a ForeignKey, Vec<Generation>)>,
}

impl<'a> Learner<'a> {
    fn table(&mut self, id: TableId) -> Result<TableModel> {
        let (table, sample) = (&self.schema.tables[id], self.sample(id)?);
        if sample.rows.is_empty() {
            return Ok(TableModel::empty(&table.name));
        }
        let mut evidence = Evidence::gather(self.schema, id, sample, &self.learned, &self.owners, self.reader)?;
        evidence.observed =
            (0..evidence.table.columns.len()).into_par_iter().map(|own| evidence.observe(own)).collect();
        evidence.series = Series::all(&evidence, &self.learned);
        self.note_owners(&evidence);
        self.add_other_families(&mut evidence);
        let OfFamilies { mut rules, counted, generations } = self.families(&evidence)?;
        let mut divided = None;
        for (key, Division { part, total }) in self.divisions.remove(&id).unwrap_or_default() {
            let is_total = |own: &Series| {
                own.column == Some(total) && evidence.relatives[own.relative].path.iter().map(|key| key.id).eq([key.id])
            };
            let Some(term) = evidence.series.iter().position(is_total).filter(|_| rules[part].is_none()) else {
                continue;
            };
            (rules[part], divided) =
                (Some(Rule::SharesTotal { link: link_name(self.schema, table, key), term }), Some(key));
        }
        let periods = rules::periods::find(&evidence, &rules, self.reader)?;
        periods.iter().for_each(|periods| rules[periods.end] = Some(periods.rule.clone()));
        let creation = Creation::find(&evidence, &rules);
        let is_walked = |key: &&ForeignKey| {
            rules.iter().any(
                |rule| matches!(rule, Some(Rule::Walks { link, .. }) if *link == link_name(self.schema, table, key)),
            )
        };
        let timed =
            periods.as_ref().filter(|own| creation.as_ref().is_some_and(|creation| creation.column == own.start));
        let owner = table.foreign_keys.iter().find(is_walked).or(timed.map(|periods| periods.key)).or(divided);
        let hints = links::Hints { generations, owner, creation: creation.as_ref(), tenants: self.tenants };
        let (links, first) = links::learn(&evidence, hints);
        let timeline = creation.as_ref().map(|own| own.model(&evidence, first, &rules, self.reader)).transpose()?;
        let known = columns::Known { links: &links, creation: creation.as_ref(), periods: periods.as_ref() };
        let mut columns = columns::learn(&evidence, &known, rules);
        for (id, column) in &mut columns {
            column.references = rules::documents::find_references(&evidence, *id, self.tables, self.reader)?;
        }
        let families = families::learn(&mut evidence, &columns, counted);
        let used = columns.iter().flat_map(|(_, column)| column.terms());
        let used = used
            .chain(links.iter().flat_map(|link| link.terms()))
            .chain(families.iter().flat_map(|family| family.terms()))
            .chain(timeline.iter().flat_map(|timeline| timeline.terms()));
        let terms = used.map(|term| (term, evidence.series[term].term.clone())).collect();
        // Making a total unique would change the key's other columns, and so the children that were added up.
        let is_late = |name: &String| columns.iter().any(|(_, own)| own.is_late && own.name == *name);
        let mut unique = rules::uniqueness::find(&evidence);
        unique.retain(|key| key.len() == 1 || !key.iter().any(is_late));
        // A lookup's rows that are not shared are made up, after the others.
        let rows = if self.lookups.contains_key(&id) { self.reader.sample(table)?.total } else { evidence.total };
        let is_copied = evidence.is_lookup;
        let mut listed = evidence.listed();
        for (id, column) in &mut columns {
            (column.content, column.listed) =
                (evidence.observed[*id].take().map(|observed| observed.content), listed[*id].take());
        }
        columns::share_people(table, &mut columns);
        let columns = columns.into_iter().map(|(_, column)| column).collect();
        let name = table.name.clone();
        Ok(TableModel { name, rows, is_copied, filter: None, terms, links, columns, families, unique, timeline })
    }

    fn sample(&mut self, id: TableId) -> Result<Sample> {
        let (table, sample) = (&self.schema.tables[id], self.reader.sample(&self.schema.tables[id])?);
        let Some((shared, key)) = self.lookups.get(&id).zip(table.primary_key()) else { return Ok(sample) };
        let is_shared = |row: &&Row| key_hash(row, &key).is_some_and(|hash| shared.contains(&hash));
        let rows: Vec<_> = sample.rows.iter().filter(is_shared).cloned().collect();
        Ok(Sample { total: rows.len() as u64, rows: Arc::new(rows) })
    }

    fn add_other_families(&self, evidence: &mut Evidence) {
        let (schema, mut series) = (self.schema, Vec::new());
        for (index, parent) in evidence.relatives.iter().enumerate().filter(|(_, own)| own.path.len() == 1) {
            let Some(model) = self.learned.get(&parent.table).filter(|own| !own.is_copied) else { continue };
            let own = family_name(schema, evidence.table, parent.path[0]);
            let others = self.family_sizes.get(&parent.table).into_iter().flatten().filter(|other| other.family != own);
            series.extend(
                others
                    .take(MOST_OTHER_FAMILIES)
                    .filter_map(|other| Series::of_other_family(evidence, index, model, other)),
            );
        }
        evidence.series.extend(series);
    }

    fn note_owners(&mut self, evidence: &Evidence) {
        let (owners, all) = (evidence.parties.owners(), 0..evidence.rows().len() as u32);
        self.locale_detector.listen(evidence.table, evidence.rows(), |rows| owners.allows(rows.iter().copied()));
        let counts = self.owner_counts.iter_mut().zip(&self.owners).filter(|(_, paths)| paths.reaches(evidence.id));
        counts.zip(owners.each()).for_each(|((most, _), owner)| *most = owner.count(all.clone()).max(*most));
    }

    /// Also hands down to each child table the rules that its families show.
    fn families(&mut self, evidence: &Evidence<'a>) -> Result<OfFamilies<'a>> {
        let id = evidence.id;
        let handed_down = (0..evidence.table.columns.len()).map(|column| self.handed_down.remove(&(id, column)));
        let (mut known, mut counted, mut generations) = (Vec::from_iter(handed_down), Vec::new(), None);
        for (child, key) in self.schema.referrers(id).filter(|(child, _)| self.tables.contains(child)) {
            let Some(mut families) = Families::read(evidence, child, key, self.reader)? else { continue };
            if self.owners.iter().any(|paths| paths.reaches(id) && paths.reaches(child)) {
                families.average_rare_sizes(&evidence.parties.owners());
            }
            if key.tag.is_none() {
                let divisions = rules::totals::find(evidence, &families, &mut known);
                self.divisions.entry(child).or_default().extend(divisions.into_iter().map(|own| (key, own)));
                let history = (child != id).then(|| rules::histories::find(evidence, &families, &mut known)).flatten();
                let balance = (child != id).then(|| rules::balances::find(&families)).flatten();
                balance.into_iter().for_each(|(column, rule)| _ = self.balances.entry((child, column)).or_insert(rule));
                for (column, rule) in history.into_iter().flatten().chain(rules::siblings::find(&families)) {
                    if child == id {
                        known[column].get_or_insert(rule);
                    } else {
                        self.handed_down.entry((child, column)).or_insert(rule);
                    }
                }
                if child == id && generations.is_none() {
                    generations = Some((key, families::generations(evidence, &families, self.reader)?));
                }
            }
            self.family_sizes.entry(id).or_default().extend(families.by_parent(evidence));
            counted.push(families.counts());
        }
        let known = known.into_iter().zip(0..).map(|(rule, column)| rule.or(self.balances.remove(&(id, column))));
        let rules = known.zip(&evidence.observed).map(|(rule, observed)| rule?(&observed.as_ref()?.content));
        Ok(OfFamilies { rules: rules.collect(), counted, generations })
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
