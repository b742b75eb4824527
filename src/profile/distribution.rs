//! Named distributions, truncated to what a column allows.

use statrs::distribution::{Binomial, ContinuousCDF, Discrete, Exp, Gamma, LogNormal, Normal, Poisson};

use super::literal::literal;
use super::{Node, Pool};
use crate::core::error::Result;
use crate::core::value::Value;
use crate::core::value::calendar::DAY;
use crate::schema::{Grid, Unit};
use crate::solve::Spans;

/// Less than this of a distribution is too little to call its shape.
const LEAST_MASS: f64 = 1e-9;
const MOST_OUTCOMES: u64 = 1_000_000;
const LARGEST_MEAN: u64 = 1_000_000_000;

pub struct Distribution {
    curve: Box<dyn ContinuousCDF<f64, f64> + Send + Sync>,
    pub grid: Grid,
    pub ticks: Spans,
    /// The quantiles of the first and the last tick.
    window: (f64, f64),
}

impl Distribution {
    pub(super) fn continuous(node: &Node, grid: Grid, ticks: Spans) -> Result<Self> {
        fn boxed<T: ContinuousCDF<f64, f64> + Send + Sync + 'static, E>(
            curve: Result<T, E>,
        ) -> Option<Box<dyn ContinuousCDF<f64, f64> + Send + Sync>> {
            curve.ok().map(|curve| Box::new(curve) as _)
        }
        let (has, positive) = (|key| node.get(key).is_some(), |key| node.need(key)?.positive());
        let curve = match &*node.key {
            "normal" if matches!(grid.unit, Unit::Day | Unit::Second) => {
                let mean = node.need("mean")?;
                let micros = literal(mean).micros().ok_or_else(|| mean.expected("a date, with sd in days"))?;
                boxed(Normal::new(micros as f64 / DAY as f64, positive("sd")?))
            }
            "normal" => boxed(Normal::new(node.need("mean")?.number()?, positive("sd")?)),
            _ if matches!(grid.unit, Unit::Day | Unit::Second) => {
                return Err(node.error("of the distributions, only normal suits a date"));
            }
            "gamma" => boxed(Gamma::new(
                positive("shape")?,
                if has("rate") { positive("rate")? } else { 1.0 / positive("scale")? },
            )),
            "exponential" if has("rate") || has("lambda") => {
                boxed(Exp::new(either(node, ["rate", "lambda"])?.positive()?))
            }
            "exponential" => boxed(Exp::new(1.0 / either(node, ["mean", "rate"])?.positive()?)),
            _ if has("mu") => boxed(LogNormal::new(node.need("mu")?.number()?, positive("sigma")?)),
            _ if has("median") => boxed(LogNormal::new(positive("median")?.ln(), positive("sigma")?)),
            _ => {
                let variance = (positive("sd")? / positive("mean")?).powi(2).ln_1p();
                boxed(LogNormal::new(positive("mean")?.ln() - variance / 2.0, variance.sqrt()))
            }
        };
        let curve = curve.ok_or_else(|| node.error(format_args!("the parameters of {} are out of range", node.key)))?;
        let edge = |tick: Option<i64>, half: f64| curve.cdf((tick.unwrap_or(0) as f64 + half) / ticks_per_point(&grid));
        let window = (edge(ticks.first(), -0.5), edge(ticks.last(), 0.5));
        if !ticks.is_empty() && window.1 - window.0 >= LEAST_MASS {
            Ok(Self { curve, grid, ticks, window })
        } else {
            Err(outside(node))
        }
    }

    /// The tick at a quantile of the whole distribution, whatever the column allows.
    pub fn uncut_tick(&self, quantile: f64) -> i64 {
        (self.curve.inverse_cdf(quantile) * ticks_per_point(&self.grid)).round() as i64
    }

    /// The share of the whole distribution that rounds to this tick or a lower one.
    pub fn uncut_share(&self, tick: i64) -> f64 {
        self.curve.cdf((tick as f64 + 0.5) / ticks_per_point(&self.grid))
    }

    /// None in a gap between the allowed values.
    pub fn at(&self, quantile: f64) -> Option<Value> {
        let quantile = (self.window.0 + quantile * (self.window.1 - self.window.0)).clamp(1e-15, 1.0 - 1e-15);
        let tick = self.uncut_tick(quantile);
        self.ticks.contains(tick).then(|| self.grid.value(tick))
    }
}

/// A date's points are days, and a duration's are seconds.
fn ticks_per_point(grid: &Grid) -> f64 {
    match grid.unit {
        Unit::Day => 1.0,
        Unit::Second => 86_400.0,
        _ => grid.ticks_per_unit(),
    }
}

/// Each outcome that `admit` lets through, by its probability.
pub(super) fn discrete(node: &Node, admit: impl Fn(&Value) -> Option<Value>) -> Result<Pool> {
    let invalid = || node.error(format_args!("the parameters of {} are out of range", node.key));
    let around = |mean: f64| (mean - 8.0 * mean.sqrt()).max(0.0) as u64..=(mean + 8.0 * mean.sqrt() + 30.0) as u64;
    let odds: Vec<_> = match &*node.key {
        "binomial" => {
            let (trials, chance) = (node.need("n")?.count(LARGEST_MEAN)?, node.need("p")?.share()?);
            let distribution = Binomial::new(chance, trials).map_err(|_| invalid())?;
            around(trials as f64 * chance).map(|outcome| (outcome, distribution.pmf(outcome))).collect()
        }
        "poisson" => {
            let mean = either(node, ["mean", "lambda"])?.positive()?;
            let distribution = Poisson::new(mean).ok().filter(|_| mean <= LARGEST_MEAN as f64).ok_or_else(invalid)?;
            around(mean).map(|outcome| (outcome, distribution.pmf(outcome))).collect()
        }
        _ => {
            let (count, exponent) = (
                node.need("n")?.count(MOST_OUTCOMES)?,
                node.get("s").or(node.get("exponent")).map_or(Ok(1.0), Node::positive)?,
            );
            (1..=count).map(|rank| (rank, (rank as f64).powf(-exponent))).collect()
        }
    };
    let whole: f64 = odds.iter().map(|(_, weight)| weight).sum();
    let likely = odds.into_iter().filter(|(_, weight)| *weight >= LEAST_MASS || node.key == "zipf");
    let pool =
        Pool::weighted(likely.filter_map(|(outcome, weight)| Some((admit(&Value::Int(outcome as i64))?, weight))));
    let allowed = pool.totals.iter().flatten().last().copied().ok_or_else(|| outside(node))?;
    Ok(Pool { ruled_out: (whole - allowed).max(0.0), ..pool })
}

/// A lone number is the mean.
fn either<'a>(node: &'a Node, keys: [&str; 2]) -> Result<&'a Node> {
    node.number().map(|_| node).or_else(|_| node.get(keys[1]).map_or_else(|| node.need(keys[0]), Ok))
}

fn outside(node: &Node) -> crate::core::error::Error {
    node.error(format_args!("this {} distribution lies outside what the column's type and constraints allow", node.key))
}
