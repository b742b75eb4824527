//! A status that decides whether another column is NULL.

use super::LEAST_EVIDENCE;
use crate::learn::columns::Needs;
use crate::learn::evidence::Evidence;
use crate::model::{Level, Presence};
use crate::schema::ColumnId;

const MOST_STATES: usize = 20;
/// The status must remove this much of the doubt.
const TELLING: f64 = 0.5;

pub fn find(evidence: &Evidence, id: ColumnId, needs: &Needs) -> Option<Presence> {
    let nulls = evidence.observed[id].as_ref()?.content.share(|level| *level == Level::Null);
    let doubt = |rows: f64, nulls: f64| rows * nulls * (1.0 - nulls);
    let whole = Some(doubt(evidence.rows().len() as f64, nulls)).filter(|doubt| *doubt >= LEAST_EVIDENCE as f64)?;
    let is_null: Vec<_> = (0..evidence.rows().len()).map(|row| evidence.value(id, row).is_null()).collect();
    let weigh = |term: ColumnId| {
        let status =
            evidence.observed[term].as_ref().filter(|own| own.distinct <= MOST_STATES && needs.allows(id, term))?;
        let mut counts = vec![(0, 0); status.content.levels.len()];
        for (row, level) in status.levels.iter().enumerate() {
            let Some((rows, nulls)) = counts.get_mut(*level as usize) else { continue };
            (*rows, *nulls) = (*rows + 1, *nulls + usize::from(is_null[row]));
        }
        let states =
            || status.content.levels.iter().zip(&counts).filter_map(|(level, counts)| Some((level.public()?, *counts)));
        let with = |is_kind: fn(usize, usize) -> bool| {
            states().filter(|(_, (rows, nulls))| is_kind(*rows, *nulls)).map(|(state, _)| state).collect::<Vec<_>>()
        };
        let null_when = with(|rows, nulls| (rows - nulls) * 100 <= rows);
        let present_when = with(|rows, nulls| nulls * 100 <= rows);
        let left: f64 =
            counts.iter().map(|(rows, nulls)| doubt(*rows as f64, *nulls as f64 / (*rows).max(1) as f64)).sum();
        // Columns that are only NULL together have no status between them, and a tree tells that well enough.
        let is_status = null_when.iter().any(|state| state.is_present());
        (is_status && left <= (1.0 - TELLING) * whole).then_some((left, Presence { term, null_when, present_when }))
    };
    let found = (0..evidence.table.columns.len()).filter_map(weigh);
    found.min_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, presence)| presence)
}
