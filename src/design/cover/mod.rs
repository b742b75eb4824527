//! Test designs: a few rows that between them reach every combination of a table's cases.

mod array;
mod classes;
mod families;
mod feasible;
mod outputs;
mod retry;
mod tally;

use std::collections::BTreeMap;

pub use outputs::Outputs;
pub use tally::{Coverage, tally};

use self::array::Array;
use self::classes::Factor;
use self::feasible::Oracle;
use self::retry::Retry;
use crate::core::error::{Error, Result};
use crate::core::random::Address;

use crate::plan::{Program, TablePlan, TableRequests};
use crate::schema::TableId;

/// In one table.
const MOST_COMBINATIONS: f64 = 2e6;
const MOST_ROWS: f64 = 20_000.0;

pub struct Design {
    tables: BTreeMap<TableId, TableDesign>,
    /// Parents first.
    chosen: Vec<TableId>,
}

pub struct TableDesign {
    factors: Vec<Factor>,
    /// The factors of which every combination is wanted.
    sets: Vec<Vec<usize>>,
    array: Array,
    /// The links under which a parent with no, one and many children is wanted.
    links: Vec<usize>,
    retry: Retry,
}

/// A set's place, and a class for each of its factors.
type Combination = (usize, Vec<usize>);

/// `chosen` come parents first.
pub fn design(program: &Program, chosen: Vec<TableId>, strength: usize, outputs: &Outputs) -> Result<Design> {
    let mut tables = BTreeMap::new();
    for id in chosen.iter().copied() {
        let table = &program.tables[id];
        let mut factors = classes::factors(table, &outputs.predicates(id), program.moments.clock);
        let possible = Oracle::new(table, &factors, program.moments).prune();
        factors.iter_mut().zip(possible).for_each(|(factor, is_possible)| factor.retain(&is_possible));
        factors.retain(|factor| !factor.classes.is_empty());
        let wanted = outputs.sets(program, id, &tables, &mut factors);
        let is_reduced = wanted.is_some();
        let sets = with_singles(&factors, wanted.map_or_else(|| all_sets(table, &factors, strength), Ok)?, is_reduced);
        check_size(table, &factors, &sets)?;
        let sizes: Vec<_> = factors.iter().map(|factor| factor.classes.len()).collect();
        let (mut oracle, stream) = (Oracle::new(table, &factors, program.moments), &mut Address::root(0).stream());
        let array = Array::covering(&sizes, &sets, &mut |row, changed| oracle.allows(row, changed), stream);
        let is_wanted = |link: &usize| {
            let key = &table.links[*link].key;
            (!is_reduced || outputs.counted.contains(&(id, key.columns[0])))
                && families::is_open(table, *link)
                && chosen.contains(&key.parent)
        };
        let links = (0..table.links.len()).filter(is_wanted).collect();
        tables.insert(id, TableDesign { factors, sets, array, links, retry: Retry::default() });
    }
    Ok(Design { tables, chosen })
}

impl Design {
    /// Adds the design's rows to each table's `requests`. Returns the number of rows that each table needs.
    pub fn request(&self, program: &Program, requests: &mut [TableRequests]) -> Vec<(TableId, u64)> {
        for (id, design) in &self.tables {
            let oracle = Oracle::new(&program.tables[*id], &design.factors, program.moments);
            requests[*id].slots = (0..).zip(design.array.rows.iter().map(|row| oracle.request(row))).collect();
            requests[*id].is_watched = true;
        }
        families::arrange(program, self, requests)
    }
}

/// Every `strength` of the factors that can be combined, or all of them if there are fewer.
fn all_sets(table: &TablePlan, factors: &[Factor], strength: usize) -> Result<Vec<Vec<usize>>> {
    let free: Vec<_> = (0..factors.len()).filter(|factor| factors[*factor].once.is_none()).collect();
    let size = strength.min(free.len());
    let count: f64 = (0..size).map(|taken| (free.len() - taken) as f64 / (taken + 1) as f64).product();
    if count > MOST_COMBINATIONS / 4.0 {
        return Err(too_large(table));
    }
    let extended = |sets: Vec<Vec<usize>>, _| {
        let pairs = sets.iter().flat_map(|set| free.iter().map(move |next| (set, next)));
        pairs.filter(|(set, next)| set.last() < Some(next)).map(|(set, next)| [&set[..], &[*next]].concat()).collect()
    };
    Ok((0..size).fold(vec![Vec::new()], extended))
}

/// A value of a unique key can stand in one row only, so it is combined with nothing but the key's other parts.
fn with_singles(factors: &[Factor], sets: Vec<Vec<usize>>, is_reduced: bool) -> Vec<Vec<usize>> {
    let mut singles: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    let wanted = (0..factors.len()).filter(|place| !is_reduced || sets.iter().any(|set| set.contains(place)));
    for (place, key) in wanted.filter_map(|place| Some((place, factors[place].once?))) {
        singles.entry(key).or_default().push(place);
    }
    let free = sets
        .into_iter()
        .map(|set| set.into_iter().filter(|factor| factors[*factor].once.is_none()).collect::<Vec<_>>());
    let mut sets: Vec<_> = free.chain(singles.into_values()).filter(|set| !set.is_empty()).collect();
    sets.sort();
    sets.dedup();
    if is_reduced {
        let all = sets.clone();
        sets.retain(|set| {
            !all.iter().any(|other| other.len() > set.len() && set.iter().all(|factor| other.contains(factor)))
        });
    }
    sets
}

fn check_size(table: &TablePlan, factors: &[Factor], sets: &[Vec<usize>]) -> Result<()> {
    let sizes = sets.iter().map(|set| set.iter().map(|factor| factors[*factor].classes.len() as f64).product::<f64>());
    if sizes.clone().sum::<f64>() > MOST_COMBINATIONS || sizes.into_iter().any(|size| size > MOST_ROWS) {
        Err(too_large(table))
    } else {
        Ok(())
    }
}

fn too_large(table: &TablePlan) -> Error {
    Error::usage(format!(
        "{0} has over {MOST_COMBINATIONS} combinations, or needs over {MOST_ROWS} rows. Lower --strength, give it outputs in the profile, or add --skip {0}",
        table.table.name
    ))
}
