//! What the model says about a row's parents, and about its columns once others have changed.

use super::Editor;
use crate::core::random::{Address, Stream, fingerprint};
use crate::core::value::{Row, Value};
use crate::generate::parent_columns;
use crate::model::{LinkRule, Rule, TermId, position};
use crate::plan::Step;
use crate::schema::ColumnId;

const CONDITION_TRIES: u32 = 60;

impl Editor<'_> {
    pub(super) fn read(&self, term: TermId, row: &Row) -> Value {
        self.builder.plan.terms[term].as_ref().map_or(Value::Unset, |reach| parent_columns::read(reach, row, self.kept))
    }

    /// A term whose first hop would lead to `parent`.
    pub(super) fn read_of_parent(&self, term: TermId, parent: usize) -> Value {
        let reach =
            self.builder.plan.terms[term].as_ref().and_then(|reach| Some((reach.hops.split_first()?, reach.slot)));
        reach.map_or(Value::Unset, |((key, hops), slot)| {
            parent_columns::read_kept(hops, slot, key.parent, parent, self.kept)
        })
    }

    /// Whether the parent meets the link's conditions in this row.
    pub(super) fn accepts(&self, index: usize, parent: usize, row: &Row) -> bool {
        self.builder.plan.links[index].learned.iter().flat_map(|learned| &learned.conditions).all(|(term, bound)| {
            let span = bound.span(&|term| position(&self.read(term, row)));
            span.zip(position(&self.read_of_parent(*term, parent)))
                .is_none_or(|((low, high), point)| (low..=high).contains(&point))
        })
    }

    /// A parent that keeps the link's rules; `planned` if it does. None where the model has nothing to say.
    pub(super) fn suitable(
        &self,
        index: usize,
        planned: Option<usize>,
        row: &Row,
        stream: &mut Stream,
    ) -> Option<usize> {
        let parent_picker = &self.builder.parent_pickers[index];
        let learned = parent_picker.link.learned?;
        let known = |term: &TermId| Some(self.read(*term, row)).filter(Value::is_present);
        let wanted = match &learned.rule {
            Some(LinkRule::Matches { theirs, ours }) => known(ours).map(|value| (*theirs, value)),
            Some(LinkRule::Follows(terms)) if terms.iter().all(|term| known(term).is_some()) => {
                let mut stream = parent_picker.address.at(fingerprint(terms.iter().map(known))).stream();
                return parent_picker.alternative(u64::MAX, 0, &mut stream);
            }
            _ => None,
        };
        let agrees = |parent: &usize| {
            wanted.as_ref().is_none_or(|(theirs, value)| self.read_of_parent(*theirs, *parent).is_same(value))
        };
        let another = |boldness: u32| match &wanted {
            Some((_, value)) => parent_picker.matching(fingerprint([value]), stream),
            None => parent_picker.alternative(self.position, boldness, stream),
        };
        let mut candidates =
            planned.filter(agrees).into_iter().chain((0..CONDITION_TRIES).map_while(another)).peekable();
        let first = candidates.peek().copied();
        candidates.find(|parent| self.accepts(index, *parent, row)).or(first)
    }

    /// Sets the columns that follow from the row's place in its family under the link.
    pub(super) fn number(&self, index: usize, number: u64, is_owner: bool, row: &mut Row, stream: &mut Stream) {
        let plan = self.builder.plan;
        let is_under = |link: &String| plan.links[index].learned.is_some_and(|learned| learned.name == *link);
        for (id, planned) in plan.columns.iter().enumerate().filter(|(id, _)| !self.freedom().is_fixed[*id]) {
            let value = match (planned.step, planned.rule()) {
                (Step::Ordinal, _) if is_owner => Value::Int(number as i64 + 1),
                (Step::Draw, Some(Rule::Numbers { link, first })) if is_under(link) => {
                    Value::Int(number as i64 + first)
                }
                (Step::Draw, Some(Rule::OnePerParent { link, value })) if is_under(link) && number == 0 => {
                    value.clone()
                }
                _ => continue,
            };
            row[id] = match plan.table.columns[id].ty.coerce_lossy(&value) {
                Some(Value::Null) if planned.domain.allows_null => Value::Null,
                Some(value) if value.is_present() => self.cell(id).confined(value, stream),
                _ => continue,
            };
        }
    }

    /// Draws again whatever is tied to a column that has changed since `before`, except the `held` columns.
    /// Returns whether anything was.
    pub fn refresh(&self, before: &Row, held: &[ColumnId], row: &mut Row, stream: &mut Stream) -> bool {
        let (builder, mut is_refreshed) = (self.builder, false);
        // A total differs between a rehearsal and the real run, and must not disturb what is drawn after it.
        let address = Address::root(stream.bits());
        let is_stale = |id: ColumnId, reads: &[ColumnId], row: &Row| {
            let is_open = !held.contains(&id) && !self.freedom().is_fixed[id] && row[id] == before[id];
            is_open && reads.iter().any(|read| row[*read] != before[*read])
        };
        for link in &builder.plan.links {
            if is_stale(link.key.columns[0], &link.reads, row) && row[link.key.columns[0]].is_present() {
                is_refreshed |= self.relink(link.key.columns[0], None, true, row, stream);
            }
        }
        self.compute(row);
        for id in builder.plan.draw_order.iter().copied() {
            let planned = &builder.plan.columns[id];
            let is_placed = matches!(planned.rule(), Some(Rule::Numbers { .. } | Rule::OnePerParent { .. }));
            if planned.content().is_some() && !is_placed && is_stale(id, &planned.reads, row) {
                row[id] = self.cell(id).draw(
                    row,
                    || builder.quantile(id, self.position),
                    &mut address.at(id as u64).stream(),
                );
                is_refreshed = true;
            } else if planned.stage.is_some() && is_stale(id, &planned.reads, row) {
                row[id] = self.cell(id).draw(row, || 0.0, &mut address.at(id as u64).stream());
                is_refreshed = true;
            } else if planned.content().is_none() && row[id].is_present() && is_stale(id, &planned.reads, row) {
                row[id] = self.draw(id, row, &mut address.at(id as u64).stream());
                is_refreshed = true;
            }
        }
        is_refreshed
    }
}
