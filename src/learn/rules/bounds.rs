//! Order and bounded differences, within a row and across keys, and what a column is best measured from.

use super::Trial;
use crate::learn::evidence::Evidence;
use crate::model::{Bound, Scale, TermId, Unit, evaluate, start_of_day, start_of_year, year_of};
use crate::privacy::sorted;
use crate::schema::ColumnId;
use crate::schema::Expr::{self, Column};

const FEWEST_TIES: usize = 5;
const MOST_BOUNDS: usize = 10;
const MOST_ADDENDS: usize = 40;
/// With fewer rows, leaving out the extreme differences would cut off more than 1% of them.
const ENOUGH_FOR_LIMITS: usize = 400;
const LOOKED_AT: usize = 1000;
/// A column is measured from another that leaves this much of its spread, or that it equals this often.
const NARROW: f64 = 0.25;
const OFTEN: f64 = 0.3;
/// A tree can tell this many different values apart by itself.
const FEW_VALUES: usize = 30;

/// The column's bounds, the firmest first, and the formula to measure it from if one suits.
pub fn find(
    evidence: &Evidence,
    id: ColumnId,
    earlier: &[TermId],
    creation: Option<ColumnId>,
) -> (Vec<Bound>, Option<Expr>) {
    let singles: Vec<_> = earlier.iter().filter_map(|other| comparable(evidence, id, *other)).collect();
    let candidates = [singles.clone(), tight_sums(evidence, id, earlier)].concat();
    // The size of a family is planned, and may come out otherwise.
    let is_stored = |from: &&Expr| from.columns().iter().all(|term| evidence.series[*term].column.is_some());
    let mut found: Vec<_> = candidates.iter().filter(is_stored).filter_map(|from| order(evidence, id, from)).collect();
    let is_inherited = |bound: &Bound| bound.from.columns().iter().any(|term| evidence.series[*term].relative > 0);
    found.sort_by_key(|(bound, trial)| {
        (is_inherited(bound), std::cmp::Reverse(trial.broken_by_chance * 100 / trial.rows))
    });
    found.truncate(MOST_BOUNDS);
    let limits: Vec<_> = found.iter().filter_map(|(bound, _)| limits(evidence, id, &bound.from)).collect();
    // A row's other times count from its creation, unless another is nearer.
    let created =
        found.iter().map(|(bound, _)| &bound.from).find(|from| creation.is_some_and(|own| from.columns() == [own]));
    let has_many = evidence.observed[id].as_ref().is_some_and(|observed| observed.distinct > FEW_VALUES);
    let base = has_many.then(|| base(evidence, id, candidates).or(created.cloned())).flatten();
    (found.into_iter().map(|(bound, _)| bound).chain(limits).collect(), base)
}

/// For a creation time. Its delays are learned apart, so it has only orders: first after its parents, however
/// seldom chance would break that, and then before their ends.
pub fn of_creation(evidence: &Evidence, id: ColumnId, earlier: &[TermId], since: &[&Expr]) -> Vec<Bound> {
    let after = |from: &&Expr| {
        let found = order(evidence, id, from).map(|(bound, _)| bound).filter(|bound| bound.least.is_some());
        found.unwrap_or_else(|| Bound { from: (*from).clone(), least: Some(0.0), most: None })
    };
    let others =
        earlier.iter().filter_map(|other| comparable(evidence, id, *other)).filter(|from| !since.contains(&from));
    let mut found: Vec<_> = others.filter_map(|from| order(evidence, id, &from)).collect();
    let depth = |bound: &Bound| bound.from.columns().iter().map(|term| evidence.series[*term].term.via.len()).max();
    found.sort_by_key(|(bound, _)| (depth(bound), bound.most.is_none()));
    since.iter().map(after).chain(found.into_iter().take(MOST_BOUNDS).map(|(bound, _)| bound)).collect()
}

pub fn orders(evidence: &Evidence, term: TermId, other: TermId) -> bool {
    ordered(evidence, term, other).is_some()
}

pub fn ordered(evidence: &Evidence, term: TermId, other: TermId) -> Option<(Bound, Trial)> {
    order(evidence, term, &comparable(evidence, term, other)?)
}

/// The other term in the units of the first, if the two are of a kind.
pub fn comparable(evidence: &Evidence, term: TermId, other: TermId) -> Option<Expr> {
    match (evidence.series[term].scale?.unit, evidence.series[other].scale?.unit) {
        (Unit::Year, theirs) if theirs.is_moment() => Some(year_of(other)),
        (ours, Unit::Year) if ours.is_moment() => Some(start_of_year(other)),
        (Unit::Day, theirs) if theirs.is_moment() && theirs != Unit::Day => Some(start_of_day(other)),
        (ours, theirs) => (ours == theirs || (ours.is_moment() && theirs.is_moment())).then_some(Column(other)),
    }
}

fn gap(evidence: &Evidence, term: TermId, from: &Expr, ours: usize, theirs: usize) -> Option<f64> {
    let gap = evidence.point(term, ours)? - evaluate(from, &|term| evidence.point(term, theirs))?;
    Some(if gap.abs() < 1e-7 { 0.0 } else { gap })
}

fn order(evidence: &Evidence, term: TermId, from: &Expr) -> Option<(Bound, Trial)> {
    let (rows, scale) = (evidence.rows().len(), evidence.series[term].scale?);
    let trial = |test: &dyn Fn(f64) -> bool| {
        Trial::passed(rows, |ours, theirs| gap(evidence, term, from, ours, theirs).map(test))
    };
    let is_inherited = from.columns().iter().any(|other| evidence.series[*other].relative > 0);
    let sign = [1.0, -1.0].into_iter().find_map(|sign| Some((sign, trial(&|gap| sign * gap >= 0.0)?)));
    // Of the many numbers in other tables, some are always larger without meaning anything.
    let (sign, found) = sign.filter(|(_, found)| {
        !is_inherited || scale.unit != Unit::Number || found.broken_by_chance * 20 >= found.rows
    })?;
    let ties = (0..rows).filter(|row| gap(evidence, term, from, *row, *row) == Some(0.0)).count();
    let margin =
        Some(if (ties + found.broken) * 100 <= found.rows { sign * margin(evidence, scale, from) } else { 0.0 });
    let (least, most) = if sign > 0.0 { (margin, None) } else { (None, margin) };
    Some((Bound { from: from.clone(), least, most }, found))
}

/// The least difference between two values that are not equal.
fn margin(evidence: &Evidence, scale: Scale, from: &Expr) -> f64 {
    let ticks = from.columns().into_iter().filter_map(|term| evidence.series[term].scale).map(|scale| scale.tick());
    if matches!(from, Column(_)) { ticks.fold(scale.tick(), f64::min) } else { scale.tick() }
}

/// How far apart two times are at least and at most, with the extremes left out.
fn limits(evidence: &Evidence, id: ColumnId, from: &Expr) -> Option<Bound> {
    evidence.series[id].scale.filter(|scale| scale.unit.is_dated())?;
    let gaps =
        sorted((0..evidence.rows().len()).filter_map(|row| Some((gap(evidence, id, from, row, row)?, row as u32))));
    let owners = evidence.parties.owners();
    let is_enough = gaps.len() >= ENOUGH_FOR_LIMITS && owners.allows(gaps.iter().map(|(_, row)| *row));
    let [least, most] = [0, gaps.len()].map(|end| is_enough.then(|| owners.inner_mean(&gaps, end)));
    least.map(|_| Bound { from: from.clone(), least, most })
}

/// Sums and differences of two earlier numbers that the column often equals, as losses do games less wins.
fn tight_sums(evidence: &Evidence, id: ColumnId, earlier: &[TermId]) -> Vec<Expr> {
    let is_number = |term: &TermId| {
        evidence.series[*term].relative == 0
            && evidence.series[*term].scale.is_some_and(|scale| scale.unit == Unit::Number)
    };
    let addends: Vec<_> =
        earlier.iter().copied().filter(|term| is_number(term) && is_number(&id)).take(MOST_ADDENDS).collect();
    let is_filled = |term: TermId, row: usize| evidence.point(term, row).is_some_and(|point| point != 0.0);
    let rows: Vec<_> = (0..evidence.rows().len()).filter(|row| is_filled(id, *row)).take(LOOKED_AT / 2).collect();
    let mut tight = Vec::new();
    for (a, b) in addends.iter().flat_map(|a| addends.iter().map(move |b| (*a, *b))).filter(|(a, b)| a != b) {
        for formula in [Some(Column(a) - Column(b)), (a < b).then(|| Column(a) + Column(b))].into_iter().flatten() {
            let filled = rows.iter().filter(|row| is_filled(b, **row) && is_filled(a, **row));
            let ties = filled.filter(|row| gap(evidence, id, &formula, **row, **row) == Some(0.0)).count();
            tight.extend((ties >= FEWEST_TIES.max(rows.len() / 50)).then_some((ties, formula)));
        }
    }
    tight.sort_by_key(|(ties, _)| std::cmp::Reverse(*ties));
    let formulas = tight.into_iter().map(|(_, formula)| formula);
    formulas.filter(|formula| order(evidence, id, formula).is_some()).take(2).collect()
}

fn base(evidence: &Evidence, id: ColumnId, candidates: Vec<Expr>) -> Option<Expr> {
    let rows: Vec<_> =
        (0..evidence.rows().len()).filter(|row| evidence.point(id, *row).is_some()).take(LOOKED_AT).collect();
    let spread = |mut points: Vec<f64>| {
        points.sort_by(f64::total_cmp);
        points[points.len() * 9 / 10] - points[points.len() / 10]
    };
    let own = spread(rows.iter().filter_map(|row| evidence.point(id, *row)).collect());
    let rate = |from: Expr| {
        let gaps: Vec<_> = rows.iter().filter_map(|row| gap(evidence, id, &from, *row, *row)).collect();
        let ties = |shift: usize| {
            let pairs = rows.iter().zip(rows.iter().cycle().skip(shift));
            pairs.filter(|(ours, theirs)| gap(evidence, id, &from, **ours, **theirs) == Some(0.0)).count() as f64
                / rows.len() as f64
        };
        let left = (gaps.len() * 10 >= rows.len() * 9 && own > 0.0).then(|| spread(gaps) / own)?;
        let (tied, by_chance) = (ties(0), ties(1));
        let is_tied = tied - 2.0 * by_chance >= OFTEN;
        (left <= NARROW || is_tied).then_some((if is_tied { -tied } else { left }, from))
    };
    candidates.into_iter().filter_map(rate).min_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, from)| from)
}
