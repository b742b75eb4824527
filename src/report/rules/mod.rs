//! How often each rule holds on the two sides.

mod learned;
mod siblings;
mod stated;
mod tenants;
mod times;

use super::Subject;
use super::figures::{Origin, Pair, RuleFigures, RuleKind, Tally};
use super::side::View;
use crate::core::error::Result;

/// One rule on one side.
struct Tried {
    rule: String,
    origin: Origin,
    is_exact: bool,
    crosses_cycle: bool,
    kind: RuleKind,
    profile_line: Option<String>,
    tally: Tally,
}

pub fn check(subject: &Subject, source: Option<&mut View>, target: &mut View) -> Result<Vec<RuleFigures>> {
    let all = |view: &mut View| -> Result<Vec<Tried>> {
        let mut tried = learned::try_out(subject, view)?;
        tried.extend(siblings::try_out(subject, view));
        tried.extend(times::try_out(subject, view));
        tried.extend(stated::try_out(view)?);
        tried.extend(tenants::try_out(view)?);
        Ok(tried)
    };
    let real = source.map(all).transpose()?.unwrap_or_default();
    let figures = |Tried { rule, origin, is_exact, crosses_cycle, kind, profile_line, tally }| {
        let source = real.iter().find(|real| (&real.rule, real.origin) == (&rule, origin)).map(|real| real.tally);
        RuleFigures {
            rule,
            origin,
            held: Pair { source, target: Some(tally) },
            profile_line,
            is_exact,
            crosses_cycle,
            kind,
        }
    };
    Ok(all(target)?
        .into_iter()
        .filter(|tried| tried.origin != Origin::Schema || tried.tally.broken > 0)
        .map(figures)
        .collect())
}

impl Tried {
    fn learned(rule: String, kind: RuleKind, tally: Tally) -> Self {
        Self { rule, origin: Origin::Learned, is_exact: false, crosses_cycle: false, kind, profile_line: None, tally }
    }
}
