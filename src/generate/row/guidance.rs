//! What the model says about a row's parents, and about its columns once others have changed.

use super::RowBuilder;
use crate::core::random::{Address, Stream, fingerprint};
use crate::core::value::{Record, RecordMut, Row, Value};
use crate::generate::{Pass, parent_columns};
use crate::model::{LinkRule, Rule, TermId, position};

use crate::schema::ColumnId;

const CONDITION_TRIES: u32 = 60;

impl RowBuilder<'_> {
    pub fn read(&self, term: TermId, row: &dyn Record) -> Value {
        self.plan.terms[term].as_ref().map_or(Value::Unset, |path| parent_columns::read(path, row, self.parents))
    }

    /// A term whose first hop would lead to `parent`.
    pub fn read_of_parent(&self, term: TermId, parent: usize) -> Value {
        parent_columns::read_of_parent(self.plan, term, parent, self.parents)
    }

    /// Whether the parent meets the link's conditions in this row.
    pub fn accepts(&self, index: usize, parent: usize, row: &dyn Record) -> bool {
        self.is_there(index, parent, row)
            && self.suits_settled_cells(index, parent, row)
            && self.plan.links[index].learned.iter().flat_map(|learned| &learned.conditions).all(|(term, bound)| {
                let span = bound.span(&|term| position(&self.read(term, row)));
                span.zip(position(&self.read_of_parent(*term, parent)))
                    .is_none_or(|((low, high), point)| (low..=high).contains(&point))
            })
    }

    /// In a cycle's second pass, whether the cells that the first one settled keep their order with the parent's.
    fn suits_settled_cells(&self, index: usize, parent: usize, row: &dyn Record) -> bool {
        let settled = self.plan.referenced.iter().filter(|_| matches!(self.context.pass, Pass::Rows { .. }));
        let is_via = |term: &TermId| {
            self.plan.terms[*term]
                .iter()
                .flat_map(|path| path.hops.first())
                .any(|key| key.id == self.plan.links[index].key.id)
        };
        settled.filter_map(|id| self.plan.columns[*id].learned.as_ref().zip(position(&row.cell(*id)))).all(
            |(model, point)| {
                let bounds = model
                    .bounds
                    .iter()
                    .filter(|own| own.least.and(own.most).is_none() && own.from.columns().iter().all(is_via));
                let mut spans =
                    bounds.filter_map(|bound| bound.span(&|term| position(&self.read_of_parent(term, parent))));
                spans.all(|(low, high)| (low..=high).contains(&point))
            },
        )
    }

    /// A parent that keeps the link's rules; `planned` if it does. None where the model has nothing to say.
    pub(super) fn suitable(
        &self,
        index: usize,
        planned: Option<usize>,
        row: &dyn Record,
        stream: &mut Stream,
    ) -> Option<usize> {
        let picker = self.picker(index);
        let learned = picker.link.learned.as_ref()?;
        let known = |term: &TermId| Some(self.read(*term, row)).filter(Value::is_present);
        let wanted = match &learned.rule {
            Some(LinkRule::Matches { theirs, ours }) => known(ours).map(|value| (*theirs, value)),
            Some(LinkRule::Follows(terms)) if terms.iter().all(|term| known(term).is_some()) => {
                let mut stream = picker.address.at(fingerprint(terms.iter().map(known))).stream();
                return picker.alternative(self.layout_slot(), 0, &mut stream);
            }
            _ => None,
        };
        let agrees = |parent: &usize| {
            wanted.as_ref().is_none_or(|(theirs, value)| self.read_of_parent(*theirs, *parent).is_same(value))
        };
        let another = |boldness: u32| match &wanted {
            Some((_, value)) => picker.matching(fingerprint([value]), stream),
            None => picker.alternative(self.layout_slot(), boldness, stream),
        };
        let mut candidates =
            planned.filter(agrees).into_iter().chain((0..CONDITION_TRIES).map_while(another)).peekable();
        let first = candidates.peek().copied();
        candidates.find(|parent| self.accepts(index, *parent, row)).or(first)
    }

    /// For a value that follows from the row's place in its family.
    pub fn set_if_mutable(&self, id: ColumnId, value: Option<Value>, row: &mut impl RecordMut, stream: &mut Stream) {
        let value = value.filter(|_| !self.mutable().is_fixed[id]);
        match value.and_then(|value| self.plan.table.columns[id].ty.coerce_lossy(&value)) {
            Some(Value::Null) if self.plan.columns[id].domain.allows_null => row.set(id, Value::Null),
            Some(value) if value.is_present() => row.set(id, self.cell(id).confined(value, stream)),
            _ => {}
        }
    }

    /// The row with its place in a group, and with what follows from that. None if its CHECKs do not allow it.
    pub fn numbered(&self, id: ColumnId, value: Value, drawn: &Row, stream: &mut Stream) -> Option<Row> {
        let mut row = drawn.clone();
        self.set_if_mutable(id, Some(value), &mut row, stream);
        self.refresh(drawn, &[id], &mut row, stream);
        self.passes(&row).then_some(row)
    }

    /// Draws again whatever is tied to a column that has changed since `before`, except the `held` columns.
    /// Returns whether anything was.
    pub fn refresh(&self, before: &Row, held: &[ColumnId], row: &mut Row, stream: &mut Stream) -> bool {
        let mut is_refreshed = false;
        // A total differs between the pass that adds it up and the real one, and must not disturb what is drawn after it.
        let address = Address::root(stream.bits());
        let is_stale = |id: ColumnId, reads: &[ColumnId], row: &Row| {
            let is_open = !held.contains(&id) && !self.mutable().is_fixed[id] && row[id] == before[id];
            is_open && reads.iter().any(|read| row[*read] != before[*read])
        };
        for link in &self.plan.links {
            if is_stale(link.key.columns[0], &link.reads, row) && row[link.key.columns[0]].is_present() {
                is_refreshed |= self.relink(link.key.columns[0], None, true, row, stream);
            }
        }
        self.compute(row);
        for id in self.plan.draw_order.iter().copied() {
            let planned = &self.plan.columns[id];
            let is_placed = matches!(
                planned.rule(),
                Some(
                    Rule::Numbers { .. }
                        | Rule::OnePerParent { .. }
                        | Rule::PreviousState { .. }
                        | Rule::SharesTotal { .. }
                )
            ) || !planned.learned.iter().all(|learned| learned.references.is_empty());
            let stream = &mut address.at(id as u64).stream();
            row[id] = match planned.content() {
                _ if !is_stale(id, &planned.reads, row) => continue,
                _ if let Some(time) = self.creation_time(id, row) => time,
                Some(_) if !is_placed => self.cell(id).draw(row, || self.quantile(id), stream),
                None if planned.stage.is_some() => self.cell(id).draw(row, || 0.0, stream),
                None if row[id].is_present() => self.draw(id, row, stream),
                _ => continue,
            };
            is_refreshed = true;
        }
        is_refreshed
    }
}
