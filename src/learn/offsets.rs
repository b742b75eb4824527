//! A number or a time that is best drawn as its distance from another value, or as a multiple of one.

use std::collections::HashMap;

use super::content::{self, Observed};
use super::evidence::Evidence;
use crate::core::value::Value;
use crate::model::{TermId, Unit, evaluate};
use crate::schema::{ColumnId, Expr};

const LOOKED_AT: usize = 1000;
const MOST_FACTORS: usize = 12;
/// With fewer different values, a tree can tell them apart by itself.
const FEWEST_BASES: usize = 20;

/// The column minus the formula. A row where only the formula is NULL is left out.
pub fn differences(evidence: &Evidence, id: ColumnId, from: &Expr) -> Observed {
    let is_time = evidence.series[id].scale.is_some_and(|scale| scale.unit.is_moment());
    gaps(evidence, id, from, &|point, base| {
        if is_time { content::duration(point - base) } else { Value::Float(((point - base) * 1e6).round() / 1e6) }
    })
}

/// The column divided by the formula.
pub fn ratios(evidence: &Evidence, id: ColumnId, from: &Expr) -> Observed {
    gaps(evidence, id, from, &|point, base| {
        if base > 0.0 { Value::Float(hundredths(point, base) / 100.0) } else { Value::Unset }
    })
}

fn gaps(evidence: &Evidence, id: ColumnId, from: &Expr, gap: &dyn Fn(f64, f64) -> Value) -> Observed {
    let of_row = |row: usize| match (evidence.point(id, row), evaluate(from, &|term| evidence.point(term, row))) {
        (Some(point), Some(base)) => gap(point, base),
        (None, _) => Value::Null,
        (_, None) => Value::Unset,
    };
    content::of_gaps(evidence, (0..evidence.rows().len()).map(of_row).collect())
}

fn hundredths(point: f64, base: f64) -> f64 {
    (100.0 * point / base).round()
}

/// A number that the column is nearly always one of a few multiples of, as a price is of the list price.
pub fn multiplicand(evidence: &Evidence, id: ColumnId, earlier: &[TermId]) -> Option<Expr> {
    let number = |term: TermId| evidence.series[term].scale.filter(|scale| scale.unit == Unit::Number);
    let scale = number(id)?;
    let is_base = |term: &TermId| {
        let pair = |row: usize| {
            evidence.point(id, row).zip(evidence.point(*term, row)).filter(|(own, base)| *own != 0.0 && *base > 0.0)
        };
        let pairs: Vec<_> = (0..evidence.rows().len()).filter_map(pair).take(LOOKED_AT).collect();
        let fits =
            |(own, base): &&(f64, f64)| (hundredths(*own, *base) / 100.0 * base - own).abs() <= 0.501 * scale.tick();
        let commonest = |kinds: &mut dyn Iterator<Item = f64>| {
            let mut counts: HashMap<u64, usize> = HashMap::new();
            kinds.for_each(|kind| *counts.entry(kind.to_bits()).or_default() += 1);
            let mut counts: Vec<_> = counts.into_values().collect();
            counts.sort_unstable();
            (counts.iter().rev().take(MOST_FACTORS).sum::<usize>(), counts.len())
        };
        let (explained, _) = commonest(&mut pairs.iter().filter(fits).map(|(own, base)| hundredths(*own, *base)));
        let (by_difference, _) = commonest(&mut pairs.iter().map(|(own, base)| ((own - base) / scale.tick()).round()));
        let ((by_value, _), (_, bases)) =
            (commonest(&mut pairs.iter().map(|own| own.0)), commonest(&mut pairs.iter().map(|own| own.1)));
        bases >= FEWEST_BASES
            && explained * 100 >= pairs.len() * 97
            && by_difference.max(by_value) * 100 < pairs.len() * 90
    };
    earlier.iter().copied().filter(|term| number(*term).is_some()).find(is_base).map(Expr::Column)
}
