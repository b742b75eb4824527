//! Columns that count the rows of a group, where no single family of the layout is that group.

use super::{Program, Step};
use crate::core::value::Value;
use crate::model::{Rule, column_of};
use crate::profile::{Place, PlacedColumn};
use crate::schema::{ColumnId, TableId};

/// The rows are counted as they are made, and so in the order of time if the table is.
pub struct Numbering {
    pub column: ColumnId,
    /// The rows that agree on these are a group.
    pub partition: Vec<ColumnId>,
    pub mark: Mark,
}

pub enum Mark {
    CountFrom(i64),
    /// Only the first row has this value.
    First(Value),
    /// True in the first row, and false in the others.
    IsFirst,
}

pub fn plan(program: &mut Program, id: TableId) {
    let plan = &program.tables[id];
    let is_dealt = plan.timeline.as_ref().is_some_and(|own| own.leading_links().count() > 1);
    let has_whole_families = program.advance.is_none() && !program.is_in_cycle(id) && !is_dealt;
    let numbering = |column: ColumnId| {
        let (link, within, mark) =
            match plan.columns[column].rule().filter(|_| plan.columns[column].step == Step::Draw)? {
                Rule::Numbers { link, first, within } => (link, &within[..], Mark::CountFrom(*first)),
                Rule::OnePerParent { link, value } => (link, &[][..], Mark::First(value.get())),
                _ => return None,
            };
        let index = plan.links.iter().position(|own| own.learned.as_ref().is_some_and(|own| own.name == *link))?;
        let within: Vec<_> = within.iter().map(|name| column_of(&plan.table, name)).collect::<Option<_>>()?;
        let is_laid_out = index == 0 && within.is_empty() && has_whole_families;
        (!is_laid_out).then(|| Numbering {
            column,
            partition: [&plan.links[index].key.columns[..], &within].concat(),
            mark,
        })
    };
    let stated = plan.profile.placed.iter().filter_map(|PlacedColumn { column, place, .. }| match place.clone() {
        Place::Position { group, first } => {
            Some(Numbering { column: *column, partition: group, mark: Mark::CountFrom(first) })
        }
        Place::OnePer(group) => Some(Numbering { column: *column, partition: group, mark: Mark::IsFirst }),
        Place::Hierarchy(_) | Place::Closure(_) => None,
    });
    let numberings: Vec<_> = (0..plan.columns.len()).filter_map(numbering).chain(stated).collect();
    let plan = &mut program.tables[id];
    // Such numbers repeat under a parent only by chance, and changing one would leave a gap.
    plan.drop_undeclared_keys(&Vec::from_iter(numberings.iter().map(|own| own.column)));
    plan.numberings = numberings;
}
