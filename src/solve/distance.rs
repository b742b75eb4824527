//! Branch distance: how far a row is from making a predicate come out as wanted. Zero means that it does.

use super::eval::{Context, Stop};
use crate::core::value::Value;
use crate::schema::{Comparison, Expr};

/// The distance of a failure that gives no hint of the way out.
const BLIND: f64 = 50.0;

pub fn distance(context: &Context, expr: &Expr, wanted: bool) -> f64 {
    match context.truth(expr) {
        Ok(Some(outcome)) if outcome != wanted => {}
        Err(Stop::Error) => return 2.0 * BLIND,
        _ => return 0.0,
    }
    let of = |part| distance(context, part, wanted);
    match (expr, wanted) {
        (Expr::Not(inner), _) => distance(context, inner, !wanted),
        (Expr::And(parts), true) | (Expr::Or(parts), false) => parts.iter().map(of).sum(),
        (Expr::And(parts) | Expr::Or(parts), _) => parts.iter().map(of).fold(2.0 * BLIND, f64::min),
        (Expr::Case(arms, otherwise), _) => {
            let (mut nearest, mut passed_over) = (2.0 * BLIND, 0.0);
            for (condition, result) in arms {
                nearest = nearest.min(passed_over + distance(context, condition, true) + of(result));
                passed_over += distance(context, condition, false);
            }
            nearest.min(passed_over + of(otherwise))
        }
        (Expr::Compare(comparison @ (Comparison::Equal | Comparison::NotEqual), left, right), _)
            if matches!(context.value(left), Ok(Value::Bool(_))) =>
        {
            let agree = (*comparison == Comparison::Equal) == wanted;
            let with_left = |truth: bool| distance(context, left, truth) + distance(context, right, truth == agree);
            with_left(true).min(with_left(false))
        }
        // No change of the row moves a comparison of constants.
        (Expr::Compare(..), _) if !expr.any(&|part| matches!(part, Expr::Column(_))) => 2.0 * BLIND,
        (Expr::Compare(comparison, left, right), _) => {
            let comparison = if wanted { *comparison } else { comparison.negated() };
            let sides = context.value(left).ok().zip(context.value(right).ok());
            let gap = sides.filter(|_| comparison != Comparison::NotEqual).and_then(|(left, right)| gap(&left, &right));
            // On a log scale, one large gap does not drown out the other constraints.
            gap.map_or(BLIND, |gap| 0.1 + gap.ln_1p())
        }
        (Expr::Literal(_), _) => 2.0 * BLIND,
        _ => BLIND,
    }
}

fn gap(left: &Value, right: &Value) -> Option<f64> {
    match (left, right) {
        (Value::Text(left), Value::Text(right)) => Some(strsim::levenshtein(left, right) as f64),
        _ => Some((left.magnitude()? - right.magnitude()?).abs()),
    }
}
