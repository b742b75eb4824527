//! Numbering rows within groups, in the order in which they are made.

use super::chunk::Chunk;
use super::operations::Pipeline;
use crate::core::random::ByFingerprint;
use crate::core::value::{Record, Value};
use crate::plan::{Mark, TablePlan};

/// For each of the table's numberings, the rows so far in each group.
#[derive(Debug, Clone)]
pub struct GroupSizes(Vec<ByFingerprint<u32>>);

impl GroupSizes {
    pub fn new(plan: &TablePlan) -> Self {
        Self(vec![ByFingerprint::default(); plan.numberings.len()])
    }

    /// Gives one of the chunk's rows the next number of each of its groups.
    pub(super) fn number(&self, chunk: &mut Chunk, index: usize, pipeline: Pipeline) {
        let (builder, state) = (pipeline.row(chunk.first + index as u64), &mut chunk.states[index]);
        for (numbering, sizes) in builder.plan.numberings.iter().zip(&self.0).filter(|_| state.shortfall.is_none()) {
            let row = chunk.batch.row(index).to_row();
            let value = match (&numbering.mark, sizes.get(&row.fingerprint(&numbering.partition))) {
                (Mark::CountFrom(first), size) => Value::Int(first + size.map_or(0, |size| i64::from(*size))),
                (Mark::First(value), None) => value.clone(),
                (Mark::First(_), Some(_)) => continue,
                (Mark::IsFirst, size) => Value::Bool(size.is_none()),
            };
            let numbered = builder.numbered(numbering.column, value, &row, &mut state.stream.clone());
            numbered.into_iter().for_each(|row| chunk.batch.set_row(index, row));
        }
    }

    pub fn add(&mut self, plan: &TablePlan, row: &impl Record) {
        for (numbering, sizes) in plan.numberings.iter().zip(&mut self.0) {
            *sizes.entry(row.fingerprint(&numbering.partition)).or_default() += 1;
        }
    }
}
