//! Periods that do not overlap under one parent, as a customer's subscriptions do not.

use super::Trial;
use crate::core::error::Result;
use crate::db::RowSource;
use crate::learn::evidence::Evidence;
use crate::learn::siblings::Siblings;
use crate::model::{Rule, link_name, position};
use crate::schema::{ColumnId, ForeignKey};

const MOST_TIMES: usize = 6;
const MOST_TRIES: usize = 6;

pub struct Periods<'a> {
    pub key: &'a ForeignKey,
    pub start: ColumnId,
    pub end: ColumnId,
    pub rule: Rule,
    pub siblings: Siblings,
}

pub fn find<'a>(
    evidence: &Evidence<'a>,
    rules: &[Option<Rule>],
    reader: &mut dyn RowSource,
) -> Result<Option<Periods<'a>>> {
    let (table, rows) = (evidence.table, evidence.rows().len());
    // That only one period of a parent is open follows from their lying apart.
    let is_free = |id: ColumnId| matches!(rules[id], None | Some(Rule::OnePerParent { .. }));
    let is_time = |id: &ColumnId| is_free(*id) && evidence.series[*id].scale.is_some_and(|own| own.unit.is_moment());
    let times: Vec<_> = (0..table.columns.len()).filter(is_time).take(MOST_TIMES).collect();
    let ends = |start: ColumnId| {
        let lasts = |end: &ColumnId| {
            let lengths: Vec<_> =
                (0..rows).filter_map(|row| Some(evidence.point(*end, row)? - evidence.point(start, row)?)).collect();
            let longer = lengths.iter().filter(|length| **length > 0.0).count();
            longer * 10 > lengths.len() * 9 && longer * 10 >= rows
        };
        let is_always_set = (0..rows).all(|row| evidence.point(start, row).is_some());
        times.iter().copied().filter(|_| is_always_set).filter(lasts).collect::<Vec<_>>()
    };
    let is_owner = |key: &&ForeignKey| {
        let is_required = key.columns.iter().all(|id| !table.columns[*id].nullable);
        is_required && key.tag.is_none() && key.parent != evidence.id && !table.is_unique(&key.columns)
    };
    let starts: Vec<_> =
        times.iter().map(|start| (*start, ends(*start))).filter(|(_, ends)| !ends.is_empty()).collect();
    let tries = starts.iter().flat_map(|start| table.foreign_keys.iter().filter(is_owner).map(move |key| (start, key)));
    for ((start, ends), key) in tries.take(MOST_TRIES) {
        let (start, siblings) = (*start, Siblings::read(evidence, key, *start, reader)?);
        let followed: Vec<_> = (0..rows).filter(|row| siblings.next(*row).is_some()).collect();
        let period = |row: &[_], end: ColumnId| Some((position(&row[start])?, position(&row[end]).unwrap_or(f64::MAX)));
        let are_apart = |end: &&ColumnId| {
            let holds = |ours: usize, theirs: usize| {
                let ours = period(&evidence.rows()[followed[ours]], **end)?;
                let theirs = period(siblings.next(followed[theirs])?, **end)?;
                Some(ours.1 <= theirs.0 || theirs.1 <= ours.0)
            };
            Trial::passed(followed.len(), holds).is_some()
        };
        let Some(end) = ends.iter().find(are_apart).copied() else { continue };
        let gap = |row: &usize| Some(position(&siblings.next(*row)?[start])? - evidence.point(end, *row)?);
        let is_usual =
            |usual: &f64| followed.iter().filter(|row| gap(row) == Some(*usual)).count() * 10 >= followed.len() * 9;
        let (link, gap) = (link_name(evidence.schema, table, key), [0.0, 1.0, 86_400.0].into_iter().find(is_usual));
        let rule = Rule::EndsPeriod { link, start: table.columns[start].name.clone(), gap };
        return Ok(Some(Periods { key, start, end, rule, siblings }));
    }
    Ok(None)
}
