//! Finding the topmost owners: tables that rows reach by required keys, and never cross.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::{CATALOGUES, CLIENTS, OwnerIds, OwnerPaths, TENANTS, is_named};
use crate::core::error::Result;
use crate::core::value::Row;
use crate::db::RowSource;
use crate::learn::evidence::Relative;
use crate::model::Owner;
use crate::privacy::describes_people;
use crate::schema::names::{among, words};
use crate::schema::{Schema, TableId, graph};

const TRIED_ROWS: u64 = 2000;
/// Real data has a few bad rows, and staff who act in a customer's account.
const TOLERATED_CROSSINGS: f64 = 0.1;
const FEWEST_WITNESSES: usize = 10;

/// What a profile says.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OwnerChoice {
    #[default]
    Inferred,
    Table(TableId),
    Nobody,
}

struct Finder<'a, 'r> {
    schema: &'a Schema,
    tables: &'a [TableId],
    reader: &'r mut dyn RowSource,
    samples: HashMap<TableId, Arc<Vec<Row>>>,
}

/// The owners that any of `tables` reaches. Only those tables are sampled.
pub fn choose<'a>(
    schema: &'a Schema,
    tables: &'a [TableId],
    readable: &'a [TableId],
    choice: OwnerChoice,
    reader: &mut dyn RowSource,
) -> Result<Vec<OwnerPaths<'a>>> {
    let paths = |id: TableId, is_stated| {
        OwnerPaths::new(schema, Owner::Table(schema.tables[id].name.clone()), is_stated, readable)
    };
    match choice {
        OwnerChoice::Inferred => {}
        OwnerChoice::Table(id) => return Ok(vec![paths(id, true)]),
        OwnerChoice::Nobody => return Ok(Vec::new()),
    }
    let all: Vec<_> = (0..schema.tables.len()).collect();
    let may_own = |id: &TableId| {
        let table = &schema.tables[*id];
        !schema.is_vocabulary(*id)
            && !table.is_migration_table()
            && !is_named(&table.name.name, CATALOGUES)
            && schema.referrers(*id).next().is_some()
    };
    let mut candidates: Vec<_> =
        graph::phases(schema, &all).concat().into_iter().filter(may_own).map(|id| (id, paths(id, false))).collect();
    candidates.retain(|(id, paths)| {
        all.iter().any(|other| other != id && paths.reaches(*other)) && tables.iter().any(|id| paths.reaches(*id))
    });
    let mut finder = Finder { schema, tables, reader, samples: HashMap::new() };
    let mut chosen: Vec<usize> = Vec::new();
    for (place, (id, paths)) in candidates.iter().enumerate() {
        let is_tenant = |id: TableId| is_named(&schema.tables[id].name.name, TENANTS);
        // A tenant stays an owner below a table that may only seem to be one, such as that of its founders.
        let is_below = chosen.iter().map(|above| &candidates[*above]).any(|(above, theirs)| {
            theirs.reaches(*id) && !paths.reaches(*above) && (is_tenant(*above) || !is_tenant(*id))
        });
        if !is_below && (is_tenant(*id) || !(finder.is_crossed(paths)? || finder.is_shared(*id, paths, &candidates)?)) {
            chosen.push(place);
        }
    }
    let chosen =
        candidates.into_iter().enumerate().filter(|(place, _)| chosen.contains(place)).map(|(_, (_, paths))| paths);
    let columns =
        tenant_columns(schema).into_iter().map(|name| OwnerPaths::new(schema, Owner::Column(name), false, readable));
    Ok(chosen.chain(columns).collect())
}

/// Such as a `tenant_id` whose table is in another database.
fn tenant_columns(schema: &Schema) -> BTreeSet<String> {
    let is_tenant = |name: &str| match &words(name)[..] {
        [kind] => among(kind, "tenant"),
        [kind, key] => among(kind, TENANTS) && among(key, "id uuid key slug"),
        _ => false,
    };
    let columns = schema.tables.iter().filter(|table| !is_named(&table.name.name, TENANTS)).flat_map(|table| {
        table.columns.iter().enumerate().filter(|(id, column)| is_tenant(&column.name) && !table.is_linked(*id))
    });
    columns.map(|(_, column)| column.name.clone()).collect()
}

impl<'a> Finder<'a, '_> {
    fn rows(&mut self, id: TableId) -> Result<Relative<'a>> {
        if !self.samples.contains_key(&id) {
            self.samples.insert(id, Arc::new(self.reader.some_rows(&self.schema.tables[id], TRIED_ROWS)?));
        }
        Ok(Relative::own(id, Arc::clone(&self.samples[&id])))
    }

    /// Whether rows have two keys that lead to different rows of it, as a rental's customer and film do to two stores.
    fn is_crossed(&mut self, paths: &OwnerPaths<'a>) -> Result<bool> {
        for id in self.tables.iter().copied().filter(|id| paths.distances[*id] > Some(0) && paths.keys(*id).count() > 1)
        {
            let rows = self.rows(id)?;
            let ways =
                paths.keys(id).map(|key| paths.through(&rows, key, &[], self.reader)).collect::<Result<Vec<_>>>()?;
            let owners = |row: usize| ways.iter().filter_map(|ids| ids[row]).collect::<Vec<_>>();
            let compared: Vec<_> = (0..rows.places.len()).map(owners).filter(|owners| owners.len() > 1).collect();
            let crossing = compared.iter().filter(|owners| owners.iter().any(|owner| *owner != owners[0])).count();
            if crossing as f64 > TOLERATED_CROSSINGS * compared.len() as f64 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether it only serves another table's rows: those of tenants, or of people who go from one of its rows to another.
    fn is_shared(
        &mut self,
        id: TableId,
        paths: &OwnerPaths<'a>,
        candidates: &[(TableId, OwnerPaths<'a>)],
    ) -> Result<bool> {
        let schema = self.schema;
        let is_client =
            |id: TableId| [TENANTS, CLIENTS].iter().any(|names| is_named(&schema.tables[id].name.name, names));
        let below = || (0..schema.tables.len()).filter(|other| *other != id && paths.reaches(*other));
        let has_members = below().any(|other| describes_people(&schema.tables[other]));
        for (other, theirs) in
            candidates.iter().filter(|(other, theirs)| !is_client(id) && !paths.reaches(*other) && !theirs.reaches(id))
        {
            let are_people = describes_people(&schema.tables[*other]);
            if is_client(*other) && !has_members && below().all(|table| theirs.reaches(table)) {
                return Ok(true);
            }
            for table in below().filter(|table| are_people && theirs.reaches(*table) && self.tables.contains(table)) {
                let rows = self.rows(table)?;
                if is_spread(&theirs.ids(&rows, &[], self.reader)?, &paths.ids(&rows, &[], self.reader)?) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// Whether many of the people with several rows have them in different places, which are fewer than the people.
pub fn is_spread(people: &OwnerIds, places: &OwnerIds) -> bool {
    let mut pairs: Vec<_> = people.iter().zip(places).filter_map(|(person, place)| person.zip(*place)).collect();
    pairs.sort_unstable();
    let each = || pairs.chunk_by(|left, right| left.0 == right.0);
    let returning: Vec<_> = each().filter(|rows| rows.len() > 1).collect();
    let moving = returning.iter().filter(|rows| rows[0].1 != rows[rows.len() - 1].1).count();
    let places: BTreeSet<_> = pairs.iter().map(|(_, place)| place).collect();
    returning.len() >= FEWEST_WITNESSES && moving * 3 > returning.len() && places.len() < each().count()
}
