//! Children that add up to zero under each parent, as the postings of a voucher do.

use super::{PendingRule, Trial};
use crate::core::value::{Row, Value};
use crate::learn::families::Families;
use crate::model::{Rule, debit_less_credit, signed};
use crate::schema::{ColumnId, Expr};
use crate::solve::Context;

const MOST_FAMILIES: usize = 1000;
const MOST_AMOUNTS: usize = 8;
const PROBES: usize = 12;

/// A rule for one of the child table's columns.
pub fn find(families: &Families) -> Option<(ColumnId, PendingRule)> {
    let (child, link) = (families.child, families.link.clone());
    let members = families.members.as_ref().filter(|_| child.requires(families.key))?;
    let members: Vec<_> = members.iter().filter(|members| !members.is_empty()).take(MOST_FAMILIES).collect();
    let row = |place: &u32| -> &Row { &families.rows[*place as usize] };
    if members.iter().filter(|members| members.len() > 1).count() * 2 < members.len() {
        return None;
    }
    let balances = |amount: Expr| {
        let of = |place| Context { row: row(place), clock: 0 }.value(&amount).ok().and_then(|own| own.magnitude());
        // By chance, a family has a stranger's first row in place of its own.
        let holds = |ours: usize, theirs: usize| {
            let amounts = || members[theirs][..1].iter().chain(&members[ours][1..]).filter_map(of);
            amounts().any(|amount| amount != 0.0).then(|| amounts().sum::<f64>().abs() < 1e-6)
        };
        (0..members.len().min(PROBES)).filter(|own| holds(*own, *own) == Some(false)).nth(1).is_none()
            && Trial::passed(members.len(), holds).is_some()
    };
    let is_drawn =
        |id: &ColumnId| !child.is_linked(*id) && !child.is_unique(&[*id]) && child.columns[*id].generated.is_none();
    let drawn = || (0..child.columns.len()).filter(is_drawn);
    let amounts: Vec<_> = drawn().filter(|id| child.columns[*id].ty.is_number()).take(MOST_AMOUNTS).collect();
    let name = |id: ColumnId| child.columns[id].name.clone();
    let found = |id: ColumnId, rule: Rule| Some((id, Box::new(|_: &_| Some(rule)) as PendingRule));
    if let Some(id) = amounts.iter().copied().find(|id| balances(Expr::Column(*id))) {
        return found(id, Rule::Balances { link, credit: None });
    }
    // Two columns that are equal in each row are no debit and credit.
    let differ = |left: ColumnId, right: ColumnId| {
        members.iter().filter(|own| row(&own[0])[left].is_same(&row(&own[0])[right])).count() * 2 < members.len()
    };
    let mut pairs =
        amounts.iter().flat_map(|debit| amounts.iter().filter(move |own| *own > debit).map(move |own| (*debit, *own)));
    if let Some((debit, credit)) =
        pairs.find(|(debit, credit)| differ(*debit, *credit) && balances(debit_less_credit(*debit, *credit)))
    {
        return found(debit, Rule::Balances { link, credit: Some(name(credit)) });
    }
    let two_valued = |id: ColumnId| {
        let mut cells = members.iter().take(100).copied().flatten().map(|place| &row(place)[id]);
        let first = cells.next().filter(|first| first.is_present())?;
        let second = cells.find(|cell| *cell != first)?;
        cells.all(|cell| cell == first || cell == second).then(|| (id, first.clone()))
    };
    let is_signed = |(side, debit): &(ColumnId, Value), amount: ColumnId| {
        *side != amount && balances(signed(amount, *side, debit.clone()))
    };
    let ((side, debit), amount) = drawn().filter_map(two_valued).find_map(|side| {
        amounts.iter().find(|amount| is_signed(&side, **amount)).map(|amount| (side, name(*amount)))
    })?;
    Some((side, Box::new(move |content| Some(Rule::Signs { link, amount, debit: content.kept(&debit)? }))))
}
