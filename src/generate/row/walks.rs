//! Histories: each family is one walk, whose states the layout has chosen.

use super::RowBuilder;
use crate::core::value::RecordMut;
use crate::generate::layout::Shape;
use crate::model::Rule;

impl RowBuilder<'_> {
    /// Sets the state of a row that has just been given its owner, and the state before.
    pub fn take_step(&self, row: &mut dyn RecordMut) -> Option<()> {
        let (history, slot) = (self.plan.history()?, self.layout_slot()?);
        let Shape::Walks(walks) = &self.context.layout.shape else { return None };
        let (family, number) = self.picker(0).families().locate(slot)?;
        let state = |state: u16| history.chain.states[usize::from(state)].clone();
        if row.cell(history.column).is_unset() {
            row.set(history.column, state(walks.states[slot as usize]));
        }
        let column = history.previous.filter(|id| row.cell(*id).is_unset())?;
        let Rule::PreviousState { first, .. } = self.plan.columns[column].rule()? else { return None };
        let before = if number > 0 { Some(walks.states[slot as usize - 1]) } else { walks.resumed(family) };
        row.set(column, before.map_or_else(|| first.get(), state));
        Some(())
    }
}
