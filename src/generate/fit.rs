//! Whether a column still has the distribution that its profile line gives it, after constraints and unique keys.

use crate::core::random::{ByFingerprint, fingerprint};
use crate::core::stats;
use crate::core::value::{Record, Value};
use crate::plan::TablePlan;
use crate::profile::{Distribution, Line, Pool, Recipe};
use crate::schema::ColumnId;

const CLASSES: usize = 20;
const SIGNIFICANT: f64 = 0.001;
/// The share of the rows that must be out of place, since in a large table any bend is significant.
const NOTICEABLE: f64 = 0.05;

pub struct Fit<'a> {
    column: ColumnId,
    line: &'a Line,
    sorter: Sorter<'a>,
    /// The last class is for what the distribution has, and the column cannot hold.
    shares: Vec<f64>,
    counts: Vec<u64>,
}

enum Sorter<'a> {
    /// With the last tick of each class.
    Ticks(&'a Distribution, Vec<i64>),
    Values(ByFingerprint<usize>),
}

impl<'a> Fit<'a> {
    pub fn all_of(plan: &'a TablePlan) -> Vec<Self> {
        let fit = |(column, own): (&ColumnId, &'a crate::profile::ColumnProfile)| {
            let (sorter, mut shares) = match own.recipe()? {
                Recipe::Distribution(distribution) => of_distribution(distribution),
                Recipe::Pool(pool) if pool.sampling != crate::profile::Sampling::Sequential => of_pool(pool)?,
                _ => return None,
            };
            shares.push((1.0 - shares.iter().sum::<f64>()).max(0.0));
            Some(Self { column: *column, line: &own.line, sorter, counts: vec![0; shares.len()], shares })
        };
        plan.profile.columns.iter().filter_map(fit).collect()
    }

    pub fn add(&mut self, row: &impl Record) {
        let class = match (&self.sorter, &*row.cell(self.column)) {
            (_, Value::Null | Value::Unset) => None,
            (Sorter::Ticks(distribution, ends), value) => {
                distribution.grid.tick(value).map(|tick| ends.partition_point(|end| *end < tick))
            }
            (Sorter::Values(classes), value) => classes.get(&fingerprint([value])).copied(),
        };
        class.into_iter().for_each(|class| self.counts[class] += 1);
    }

    pub fn warning(&self, plan: &TablePlan) -> Option<String> {
        let (outcome, rows) =
            (stats::goodness_of_fit(&self.counts, &self.shares)?, self.counts.iter().sum::<u64>() as f64);
        let gaps = self.counts.iter().zip(&self.shares).map(|(count, share)| (*count as f64 / rows - share).abs());
        let astray = gaps.sum::<f64>() / 2.0;
        (outcome.p_value < SIGNIFICANT && astray > NOTICEABLE).then(|| format!(
"{}: constraints have bent {}.{} out of its distribution: {:.0}% of its values are out of place (chi-square {:.0}, p < {SIGNIFICANT})",
self.line, plan.table.name, plan.table.columns[self.column].name, 100.0 * astray, outcome.statistic))
    }
}

/// Classes of about equal probability under the whole distribution, not only the part that the column allows.
fn of_distribution(distribution: &Distribution) -> (Sorter<'_>, Vec<f64>) {
    let mut ends: Vec<_> =
        (1..CLASSES).map(|class| distribution.uncut_tick(class as f64 / CLASSES as f64)).chain([i64::MAX]).collect();
    ends.dedup();
    let mut below = 0.0;
    let reached = ends.iter().map(|end| distribution.uncut_share(*end));
    let shares = reached.map(|reached| reached - std::mem::replace(&mut below, reached)).collect();
    (Sorter::Ticks(distribution, ends), shares)
}

/// None for values without weights, which are a list rather than a distribution.
fn of_pool(pool: &Pool) -> Option<(Sorter<'static>, Vec<f64>)> {
    let totals = pool.totals.as_ref()?;
    let (whole, mut before) = (totals.last()? + pool.ruled_out, 0.0);
    let (mut classes, mut shares) = (ByFingerprint::default(), vec![0.0]);
    for (value, total) in pool.values.iter().zip(totals) {
        if shares[shares.len() - 1] >= 1.0 / CLASSES as f64 {
            shares.push(0.0);
        }
        let class = *classes.entry(fingerprint([value])).or_insert(shares.len() - 1);
        shares[class] += (total - std::mem::replace(&mut before, *total)) / whole;
    }
    Some((Sorter::Values(classes), shares))
}
