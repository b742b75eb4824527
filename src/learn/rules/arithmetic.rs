//! A column that is computed from others, such as a line's total from its quantity and price.

use super::Trial;
use crate::learn::columns::Needs;
use crate::learn::evidence::Evidence;
use crate::model::{Rule, TermId, Unit, evaluate, part_of_date, start_of_day};
use crate::schema::ColumnId;
use crate::schema::Expr::{self, Column};

const FEWEST_VALUES: usize = 5;
const MOST_OPERANDS: usize = 48;
/// Formulas of three terms are tried among this many.
const MOST_IN_TRIPLES: usize = 12;
const PROBES: usize = 12;
const DATE_PARTS: [&str; 5] = ["year", "quarter", "month", "day", "hour"];
const TIME_UNITS: [f64; 5] = [1.0, 60.0, 3600.0, 86_400.0, 0.001];

/// Identifiers have no scale, so no formula computes one or reads one.
pub fn find(evidence: &Evidence, id: ColumnId, needs: &Needs, _: &[Option<Rule>]) -> Option<Rule> {
    let scale = evidence.series[id].scale?;
    let distinct = evidence.observed[id].as_ref().map(|observed| observed.distinct).filter(|distinct| *distinct > 1)?;
    let rows = evidence.rows().len();
    let probes: Vec<_> =
        (0..rows).filter(|row| evidence.point(id, *row).is_some_and(|point| point != 0.0)).take(PROBES).collect();
    let operands = |wanted: &dyn Fn(Unit) -> bool| -> Vec<TermId> {
        let own = (0..evidence.table.columns.len()).filter(|other| needs.allows(id, *other));
        let near = evidence.inherited().filter(|term| evidence.series[*term].term.via.len() == 1);
        let is_operand = |term: &TermId| {
            let series = &evidence.series[*term];
            series.scale.is_some_and(|scale| wanted(scale.unit)) && series.column.is_some() && series.varies()
        };
        own.chain(near).filter(is_operand).take(MOST_OPERANDS).collect()
    };
    let (numbers, moments) =
        (operands(&|unit| matches!(unit, Unit::Number | Unit::Year | Unit::Duration)), operands(&Unit::is_moment));
    let holds = |formula: &Expr, ours: usize, theirs: usize| {
        let (point, computed) = (evidence.point(id, ours)?, evaluate(formula, &|term| evidence.point(term, theirs))?);
        // A zero says little, since so many formulas give it.
        (point != 0.0 || computed != 0.0)
            .then(|| (point - computed).abs() <= 0.501 * scale.tick() + 1e-7 * point.abs().min(1e3))
    };
    let is_rule = |formula: &Expr| {
        let mut misses = probes.iter().filter(|row| holds(formula, **row, **row) != Some(true));
        let mut failures = probes.iter().filter(|row| holds(formula, **row, **row) == Some(false));
        failures.nth(1).is_none()
            && misses.nth(PROBES / 2).is_none()
            && Trial::passed(rows, |ours, theirs| holds(formula, ours, theirs)).is_some()
    };
    let scaled = |formula: Expr| {
        let mut ratios: Vec<_> = probes
            .iter()
            .filter_map(|row| Some(evidence.point(id, *row)? / evaluate(&formula, &|term| evidence.point(term, *row))?))
            .collect();
        ratios.sort_by(f64::total_cmp);
        let ratio = ratios.get(ratios.len() / 2).copied().filter(|ratio| ratio.is_normal());
        // The roundest factor that fits is the likeliest, and gives no row's value away.
        let rounded = move |digits: usize| format!("{:.digits$e}", ratio?).parse().ok();
        let is_steady = ratio.is_some_and(|ratio| {
            ratios.iter().filter(|other| (**other / ratio - 1.0).abs() < 0.2).count() * 3 >= ratios.len() * 2
        });
        let products = (0..4)
            .filter(move |_| is_steady)
            .filter_map(rounded)
            .map(move |factor| formula.clone() * Expr::float(factor));
        // A factor may be one customer's own rate.
        products.filter(|product| {
            let holding = (0..rows as u32).filter(|row| holds(product, *row as usize, *row as usize) == Some(true));
            evidence.parties.owners().allows(holding)
        })
    };
    let mut date_parts = moments.iter().flat_map(|moment| DATE_PARTS.map(|part| part_of_date(*moment, part)));
    let found = if let Some(part) =
        date_parts.find(|part| scale.places == 0 && !scale.unit.is_moment() && is_rule(part))
    {
        Some(part)
    } else if distinct < FEWEST_VALUES {
        None
    } else if scale.unit.is_moment() {
        let days = moments.iter().filter(|_| scale.unit == Unit::Day).map(|moment| start_of_day(*moment));
        let days = days.filter(|day| {
            day.columns().iter().all(|own| evidence.series[*own].scale.is_some_and(|own| own.unit != Unit::Day))
        });
        let spans = numbers.iter().flat_map(|length| TIME_UNITS.map(|unit| Column(*length) * Expr::float(unit)));
        // A few milliseconds are lost in a column of seconds, so adding them would seem to hold for any two equal times.
        let shows = |span: &Expr| {
            probes
                .iter()
                .filter_map(|row| evaluate(span, &|term| evidence.point(term, *row)))
                .any(|own| own.abs() > scale.tick())
        };
        let spans = spans.filter(shows);
        days.chain(spans.flat_map(|span| moments.iter().map(move |start| Column(*start) + span.clone()))).find(is_rule)
    } else {
        let few = &numbers[..numbers.len().min(MOST_IN_TRIPLES)];
        let forwards =
            pairs(&numbers).filter(|(a, b)| a < b).flat_map(|(a, b)| [Column(a) + Column(b), Column(a) * Column(b)]);
        let with_third = pairs(few)
            .filter(|(a, b)| a < b)
            .flat_map(|(a, b)| few.iter().filter(move |c| ![a, b].contains(c)).flat_map(move |c| triples(a, b, *c)));
        let elapsed = pairs(&moments)
            .flat_map(|(end, start)| TIME_UNITS.map(|unit| (Column(end) - Column(start)) / Expr::float(unit)));
        // The inverse of a product would lose its cents, so the product is left to be the rule.
        let may_divide = !is_factor(evidence, id, &numbers);
        let quotients = pairs(&numbers).filter(|_| may_divide).flat_map(|(a, b)| scaled(Column(a) / Column(b)));
        let earlier = numbers.iter().filter(|other| **other < id || **other >= evidence.table.columns.len());
        let multiples = earlier.flat_map(|other| scaled(Column(*other)));
        let differences = pairs(&numbers).map(|(a, b)| Column(a) - Column(b));

        forwards.chain(multiples).chain(with_third).chain(differences).chain(elapsed).chain(quotients).find(is_rule)
    };
    found.map(Rule::Equals)
}

fn pairs(terms: &[TermId]) -> impl Iterator<Item = (TermId, TermId)> {
    terms.iter().flat_map(|a| terms.iter().map(move |b| (*a, *b))).filter(|(a, b)| a != b)
}

fn triples(a: TermId, b: TermId, c: TermId) -> [Expr; 7] {
    let (sum, product, one) = (|| Column(a) + Column(b), || Column(a) * Column(b), || Expr::float(1.0));
    [
        sum() + Column(c),
        sum() - Column(c),
        product() + Column(c),
        product() - Column(c),
        product() * Column(c),
        product() * (one() - Column(c)),
        product() * (one() - Column(c) / Expr::float(100.0)),
    ]
}

/// Whether another of the row's columns is exactly this one times a third.
fn is_factor(evidence: &Evidence, id: ColumnId, numbers: &[TermId]) -> bool {
    let is_product = |product: TermId, other: TermId, row: usize| {
        let point = |term| evidence.point(term, row);
        point(product)
            .zip(point(id))
            .zip(point(other))
            .is_none_or(|((product, ours), other)| (product - ours * other).abs() < 1e-6)
    };
    let rows = evidence.rows().len().min(PROBES);
    pairs(numbers).any(|(product, other)| product < id && (0..rows).all(|row| is_product(product, other, row)))
}
