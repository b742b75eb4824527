//! A column that copies an ancestor's, or an earlier one in its row.

use super::{SCREENED, Trial};
use crate::learn::columns::Needs;
use crate::learn::evidence::Evidence;
use crate::model::{Level, Rule, TermId};
use crate::schema::ColumnId;

pub fn find(evidence: &Evidence, id: ColumnId, needs: &Needs, _: &[Option<Rule>]) -> Option<Rule> {
    let (table, rows) = (evidence.table, evidence.rows().len());
    // A copy of the row's own key would bring back real identifiers wherever made-up keys meet real ones.
    let own = (0..id).filter(|other| !table.is_unique(&[*other]) && needs.allows(id, *other));
    let is_source = |term: &TermId| {
        let series = &evidence.series[*term];
        (series.is_readable || series.is_total_of_others) && series.column.is_some()
    };
    let sources = evidence.inherited().chain(own).filter(is_source).filter(|_| table.primary_key() != Some(vec![id]));
    let agrees = |term: TermId, ours: usize, theirs: usize| {
        evidence.relatives[evidence.series[term].relative].places[theirs]
            .map(|_| evidence.value(id, ours).is_same(evidence.value(term, theirs)))
    };
    let filled: Vec<_> = (0..rows).filter(|row| evidence.value(id, *row).is_present()).take(SCREENED).collect();
    let mut likely: Vec<_> = sources
        .map(|term| (filled.iter().filter(|row| agrees(term, **row, **row) == Some(true)).count(), term))
        .collect();
    likely.retain(|(agreeing, _)| *agreeing * 2 > filled.len());
    likely.sort_by_key(|(agreeing, _)| std::cmp::Reverse(*agreeing));
    let whole =
        likely.iter().find(|(_, term)| Trial::passed(rows, |ours, theirs| agrees(*term, ours, theirs)).is_some());
    whole.map(|(_, term)| Rule::Copies { term: *term, share: 1.0 }).or_else(|| {
        // A tree cannot tell when made-up values agree, as a delivery address mostly does with the customer's.
        let observed = evidence.observed[id].as_ref().filter(|observed| observed.distinct >= 20)?;
        let is_readable = |(_, term): &&(usize, TermId)| evidence.series[*term].is_readable;
        let (_, term) = *likely.iter().find(is_readable).filter(|_| observed.content.levels.contains(&Level::Other))?;
        let count =
            |shift: usize| (0..rows).filter(|row| agrees(term, *row, (row + shift) % rows) == Some(true)).count();
        (count(0) > 2 * count(1)).then(|| Rule::Copies { term, share: (100 * count(0) / rows).min(99) as f64 / 100.0 })
    })
}
