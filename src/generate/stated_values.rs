//! Single values of a table's columns, for rows that were not generated.

use super::context::TableContext;
use super::{Existing, ParentColumns, Part, Pass, Purpose, RunContext};
use crate::core::random::Address;
use crate::core::value::{Row, Value};
use crate::plan::Program;
use crate::schema::{ColumnId, TableId};
use crate::solve::Picker;

pub struct StatedValues<'a> {
    context: TableContext<'a>,
    parents: Vec<ParentColumns>,
}

impl<'a> StatedValues<'a> {
    pub fn new(program: &'a Program, id: TableId) -> Self {
        let (plan, totals, crossing) = (&program.tables[id], Default::default(), vec![id]);
        let run = RunContext {
            program,
            seed: 0,
            purpose: Purpose::Write,
            totals,
            is_careful: true,
            part: Part::WHOLE,
            crossing,
        };
        let (existing, parents) = (
            Existing::new(plan, 0, 0, &vec![None; plan.columns.len()]),
            Vec::from_iter(program.tables.iter().map(ParentColumns::new)),
        );
        Self { context: TableContext::new(&run, id, 0, &existing, Pass::Only, &parents), parents }
    }

    /// From the column's generator.
    pub fn value(&self, column: ColumnId, row: &Row, serial: u64, address: Address) -> Value {
        self.context.row(serial, &self.parents).draw(column, row, &mut address.stream())
    }

    /// One that the column's own CHECKs allow.
    pub fn allowed(&self, column: ColumnId, near: &Value, address: Address) -> Value {
        let (plan, stream) = (self.context.plan, &mut address.stream());
        let mut picker = Picker { stream, clock: self.context.clock(), boldness: 1 };
        picker.pick(&plan.columns[column].domain, &plan.table.columns[column].ty, near).unwrap_or_else(|| near.clone())
    }
}
