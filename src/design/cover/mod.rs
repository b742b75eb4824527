//! Test designs: a few rows that between them reach every combination of a table's cases.

mod array;
mod classes;
mod families;
mod feasible;
mod outputs;
mod tally;

use std::collections::BTreeMap;

pub use outputs::Outputs;
pub use tally::{Coverage, tally};

use self::array::Array;
use self::classes::{Factor, Test};
use self::feasible::Oracle;
use crate::core::error::{Error, Result};
use crate::core::random::Address;
use crate::generate::{Pin, Steering, TableOverrides};
use crate::plan::{Plan, TablePlan};
use crate::schema::TableId;

/// In one table.
const MOST_COMBINATIONS: f64 = 2e6;
const MOST_ROWS: f64 = 20_000.0;

pub struct Design {
    pub tables: BTreeMap<TableId, TableDesign>,
    pub rows: Vec<(TableId, u64)>,
}

pub struct TableDesign {
    factors: Vec<Factor>,
    /// The factors of which every combination is wanted.
    sets: Vec<Vec<usize>>,
    array: Array,
    /// The links under which a parent with no, one and many children is wanted.
    links: Vec<usize>,
}

/// `chosen` come parents first.
pub fn design(plan: &Plan, chosen: &[TableId], strength: usize, outputs: &Outputs) -> Result<(Design, Steering)> {
    let (mut tables, mut steering) = (BTreeMap::new(), Steering::new());
    for id in chosen.iter().copied() {
        let table = &plan.tables[id];
        let mut factors = classes::factors(table, &outputs.predicates(id), plan.moments.clock);
        Oracle::new(table, &factors, plan.moments)
            .prune()
            .into_iter()
            .zip(&mut factors)
            .for_each(|(kept, factor)| factor.retain(&kept));
        factors.retain(|factor| !factor.classes.is_empty());
        let wanted = outputs.sets(plan, id, &tables, &mut factors);
        let is_reduced = wanted.is_some();
        let sets = with_singles(&factors, wanted.map_or_else(|| all_sets(table, &factors, strength), Ok)?, is_reduced);
        check_size(table, &factors, &sets)?;
        let (sizes, mut oracle): (Vec<_>, _) =
            (factors.iter().map(|factor| factor.classes.len()).collect(), Oracle::new(table, &factors, plan.moments));
        let array = Array::covering(
            &sizes,
            &sets,
            &mut |row, changed| oracle.allows(row, changed),
            &mut Address::root(0).stream(),
        );
        let pins =
            array.rows.iter().map(|row| oracle.pin(row)).zip(0..).map(|(pin, position)| (position, pin)).collect();
        steering.insert(id, TableOverrides { pins, walks: Vec::new() });
        let links = (0..table.links.len())
            .filter(|link| {
                (!is_reduced || outputs.counted.contains(&(id, table.links[*link].key.columns[0])))
                    && families::is_open(plan, id, *link)
                    && chosen.contains(&table.links[*link].key.parent)
            })
            .collect();
        tables.insert(id, TableDesign { factors, sets, array, links });
    }
    let rows = families::arrange(plan, chosen, &tables, &mut steering);
    Ok((Design { tables, rows }, steering))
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
        sets.iter()
            .flat_map(|set| {
                free.iter().filter(move |next| set.last() < Some(next)).map(move |next| [&set[..], &[*next]].concat())
            })
            .collect()
    };
    Ok((0..size).fold(vec![Vec::new()], extended))
}

/// A value of a unique key can stand in one row only, so it is combined with nothing but the key's other parts.
fn with_singles(factors: &[Factor], sets: Vec<Vec<usize>>, is_reduced: bool) -> Vec<Vec<usize>> {
    let mut singles: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (place, key) in factors
        .iter()
        .enumerate()
        .filter(|(place, _)| !is_reduced || sets.iter().any(|set| set.contains(place)))
        .filter_map(|(place, factor)| Some((place, factor.once?)))
    {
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

impl Pin {
    fn add(&mut self, label: &str, test: &Test) {
        match test {
            Test::Is(column, value) => drop(self.cells.insert(*column, value.clone())),
            Test::Meets(expr) => self.checks.push(crate::schema::Check::new(label, label, expr.strictly())),
            Test::Under(..) => {}
        }
    }
}
