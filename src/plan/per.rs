//! Counts that follow from a profile's number of rows under each parent.

use super::{Program, Room, Sizing, counts};
use crate::core::error::Result;
use crate::profile::Per;
use crate::schema::TableId;

/// One `per` line, with what the plan makes of it.
struct Spread {
    per: Per,
    parent: TableId,
    /// The new ones, or the old ones if there are none.
    parents: u64,
    /// No more than the table's unique keys allow.
    most: u64,
}

impl Spread {
    fn mean(&self) -> f64 {
        match self.per.most {
            Per::UNLIMITED => counts::CHILDREN_PER_PARENT.max(self.per.least + 1).min(self.most) as f64,
            _ => (self.per.least + self.most) as f64 / 2.0,
        }
    }

    fn range(&self) -> (u64, u64) {
        (self.per.least.saturating_mul(self.parents), self.most.saturating_mul(self.parents))
    }
}

fn spreads(program: &Program, id: TableId) -> Vec<Spread> {
    let rows = |parent: TableId| program.tables[parent].existing + program.tables[parent].count.rows;
    let room = Room { plan: &program.tables[id], parents: &rows };
    let spread = |(index, link): (usize, &super::Link)| {
        let (per, parent) = (link.per.as_ref()?, &program.tables[link.key.parent]);
        let parents = if parent.count.rows > 0 { parent.count.rows } else { parent.existing };
        let most = per.most.min(room.family_limit(index));
        Some(Spread { per: per.clone(), parent: link.key.parent, parents, most })
    };
    program.tables[id].links.iter().enumerate().filter_map(spread).collect()
}

pub fn usual(program: &Program, id: TableId) -> u64 {
    let rows = spreads(program, id).first().map_or(0.0, |spread| spread.mean() * spread.parents as f64);
    rows.round() as u64 + program.tables[id].requests.extra.len() as u64
}

/// Gives a parent whose size was only a default the size that an exact count of children needs.
pub fn size_parents(program: &mut Program, sizing: &Sizing, order: &[TableId]) {
    let mut sized = Vec::new();
    for id in order.iter().rev().filter(|_| sizing.each.is_none()) {
        let (count, given) = (program.tables[*id].count.clone(), program.tables[*id].requests.extra.len() as u64);
        for spread in spreads(program, *id).iter().filter(|spread| spread.most > 0) {
            let ((least, most), rows, parent) =
                (spread.range(), count.rows - given, &mut program.tables[spread.parent]);
            let is_flexible = parent.count.rows > 0 && !parent.count.is_exact && !parent.count.is_copy;
            if (count.is_exact || sized.contains(id)) && is_flexible && !(least..=most).contains(&rows) {
                parent.count.rows =
                    ((rows as f64 / spread.mean()).round() as u64).max(parent.requests.extra.len() as u64).max(1);
                sized.push(spread.parent);
            }
        }
    }
}

/// Brings the count within what every `per` line allows. Returns whether it changed.
pub fn apply(program: &mut Program, id: TableId) -> Result<bool> {
    let (spreads, table) = (spreads(program, id), &mut program.tables[id]);
    let (before, given) = (table.count.rows, table.requests.extra.len() as u64);
    let least = spreads.iter().map(|spread| spread.range().0.saturating_add(given)).max().unwrap_or(0);
    let most = spreads.iter().map(|spread| spread.range().1.saturating_add(given)).min().unwrap_or(u64::MAX);
    if table.count.is_copy || (least..=most).contains(&before) {
        return Ok(false);
    }
    let is_exact = table.count.is_exact;
    table.count.rows = if before < least { least } else { most };
    let limit = counts::limit(program, id).filter(|(fit, _)| *fit < least).map(|(_, reason)| reason);
    let is_at_fault = |spread: &&Spread| !(spread.range().0..=spread.range().1).contains(&(before - given));
    let Some(spread) = spreads.iter().find(is_at_fault) else { return Ok(false) };
    let (Per { line, .. }, name, parent) =
        (&spread.per, program.schema.list([id]), program.schema.list([spread.parent]));
    let (parents, [each, all]) = (spread.parents, [1, spread.parents].map(|parents| spread.per.range_for(parents)));
    let need = format!("{parents} rows of {parent} with {each} each need {all} rows of {name}");
    match limit {
        Some(reason) => Err(line.error(format_args!("{need}, but {reason}"))),
        None if least > most || least > crate::profile::MOST_ROWS => {
            Err(line.error(format_args!("{need}, which its keys, its other per lines or the size of a run rule out")))
        }
        None if is_exact => Err(line.error(format_args!("{need}, not {}", before - given))),
        None => {
            program.tables[id].count.limit = Some(format!("{line} sets its rows for each of {parent}"));
            Ok(true)
        }
    }
}
