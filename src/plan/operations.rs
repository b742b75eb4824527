//! Lowering a table's plan to the operations that `generate/operations.rs` runs on each batch.

use super::{
    BalancePlan, ColumnPath, ColumnPlan, Field, Generator, Layout, Lifetime, Program, Relation, Step, TablePlan,
    balance,
};
use crate::core::value::Value;
use crate::model::Rule;
use crate::profile::Recipe;
use crate::schema::{ColumnId, Notation, TableId, Type};

/// One pass over a batch. A cell that is set already, as by a request, is left as it is.
#[derive(Debug, Clone, PartialEq)]
pub enum Operation {
    Count(ColumnId),
    /// Copies the key of the parent that the layout gives. The link is named by its place among the table's.
    CopyParentKey(usize),
    /// Finds a parent that also agrees with the row's other keys and with the model's rules.
    ChooseParent(usize),
    /// Counts the rows under the parent that was chosen last.
    Number {
        column: ColumnId,
        first: i64,
    },
    /// Gives a value to the first row under that parent.
    MarkFirst {
        column: ColumnId,
        value: Value,
    },
    /// Sets the state, and the one before it, from the row's place in its family's walk.
    Walk,
    /// Gives the row its part of a total that its parent under the link holds.
    ShareTotal {
        column: ColumnId,
        link: usize,
    },
    /// Describes the row's place in the trees that the layout gives.
    Hierarchy,
    /// Copies the pair of a tree's rows that the layout gives.
    Closure,
    /// Copies the time that the layout gives.
    CreationTime,
    /// Ends the row's period where the next in its family starts. The last one's is left to be drawn.
    EndPeriod(ColumnId),
    /// Puts a key into a document. It is the table's at this place.
    EmbedKey(usize),
    /// Fills the hidden columns that hold an ancestor's value, or a total of the row's children.
    ReadRelatives,
    /// Gives the row its share of its family's sum.
    Balance(BalancePlan),
    /// Copies a column of a parent, as a line does its product's price. A value that does not fit is left to be drawn.
    CopyParentValue {
        column: ColumnId,
        link: usize,
        theirs: ColumnId,
    },
    /// Writes the keys of the row's ancestors and its own into a path, after `root`.
    KeyPath {
        column: ColumnId,
        key: ColumnId,
        root: String,
    },
    /// With the column's generator.
    Draw(ColumnId),
    /// Works out the profile's expressions again, now that the row has the key of its totals.
    Recompute,
    /// Evaluates the CHECKs. Only the rows that fail, or that still lack a cell, go to the solver.
    Check,
    /// Changes the rows that a trigger or a function would seem to refuse. One that cannot be changed is left as it is.
    Guide,
    /// Moves the row's period to where no other row's is. It is the table's exclusion constraint at this place.
    Period(usize),
    /// Puts a random number into a unique text, since the table's other rows are not known.
    AppendNumber(ColumnId),
    /// Puts a number that no other row has into a text.
    NumberText(ColumnId),
    /// Makes this share of the cells unusual.
    Edge {
        column: ColumnId,
        share: f64,
    },
}

pub fn compile(plan: &mut TablePlan, edge: f64) {
    for id in 0..plan.columns.len() {
        plan.columns[id].generator = Generator::of(plan, id);
    }
    let mut is_seen = vec![false; plan.columns.len()];
    (0..plan.columns.len()).for_each(|id| order_draws(&plan.columns, id, &mut is_seen, &mut plan.draw_order));
    plan.operations = operations(plan, edge);
}

pub fn choose_levels(plan: &mut TablePlan) {
    let has_levels = plan.links.first().is_some_and(|link| {
        link.key.parent == plan.id && link.nulls > 0.0 && link.learned.iter().any(|own| !own.generations.is_empty())
    });
    if has_levels && plan.hierarchy.is_none() && !plan.count.is_copy && matches!(plan.layout, Layout::Families) {
        plan.layout = Layout::Generations;
    }
}

/// Each column comes after those that it reads.
fn order_draws(columns: &[ColumnPlan], id: ColumnId, is_seen: &mut [bool], order: &mut Vec<ColumnId>) {
    if !std::mem::replace(&mut is_seen[id], true) && columns[id].step == Step::Draw {
        columns[id].reads.iter().for_each(|read| order_draws(columns, *read, is_seen, order));
        order.push(id);
    }
}

fn operations(plan: &TablePlan, edge: f64) -> Vec<Operation> {
    let with_step = |step| (0..plan.columns.len()).filter(move |id| plan.columns[*id].step == step);
    let mut operations: Vec<_> = with_step(Step::Counter).map(Operation::Count).collect();
    // A foreign key with a generator gets its value first, and then the parent that has it.
    operations.extend(with_step(Step::Linked).filter(|id| plan.columns[*id].recipe.is_some()).map(Operation::Draw));
    for link in 0..plan.links.len() {
        let choose = if is_plain(plan, link) { Operation::CopyParentKey } else { Operation::ChooseParent };
        operations.push(choose(link));
        operations.extend((0..plan.columns.len()).filter_map(|column| numbering(plan, link, column)));
        operations.extend((link == 0 && plan.history().is_some()).then_some(Operation::Walk));
    }
    operations.extend(plan.hierarchy.as_ref().map(|_| Operation::Hierarchy));
    operations.extend(matches!(plan.layout, Layout::Closure(_)).then_some(Operation::Closure));
    operations.extend(plan.timeline.as_ref().map(|_| Operation::CreationTime));
    let has_totals = !plan.profile.summaries.is_empty();
    operations.extend((has_totals || !plan.borrowed.is_empty()).then_some(Operation::ReadRelatives));
    operations.extend(balance::compile(plan).map(Operation::Balance));
    operations.extend((0..plan.columns.len()).filter_map(|column| key_path(plan, column)));
    let period_end = plan.timeline.as_ref().and_then(|timeline| timeline.period_end);
    let numbered = super::unique_texts::numbered_columns(plan, edge);
    for id in plan.draw_order.iter().copied() {
        operations.extend(copying(plan, id).or(period_end.filter(|end| *end == id).map(Operation::EndPeriod)));
        operations.push(Operation::Draw(id));
        operations.extend(numbered.contains(&id).then_some(Operation::NumberText(id)));
    }
    operations.extend((0..plan.embedded_keys.len()).map(Operation::EmbedKey));
    operations.extend(has_totals.then_some(Operation::Recompute));
    operations.push(Operation::Check);
    operations.extend((!plan.guides.is_empty()).then_some(Operation::Guide));
    let is_open = |index: &usize| {
        let exclusion = &plan.table.exclusions[*index];
        !plan.is_booking(exclusion) && period_end.is_none_or(|end| !exclusion.period.columns().contains(&end))
    };
    operations.extend((0..plan.table.exclusions.len()).filter(is_open).map(Operation::Period));
    let unusual = with_step(Step::Draw).filter(|id| edge > 0.0 && may_be_unusual(plan, *id));
    operations.extend(unusual.map(|column| Operation::Edge { column, share: edge }));
    operations
}

/// Whether nothing but the layout has a say in the link's parent.
fn is_plain(plan: &TablePlan, index: usize) -> bool {
    let link = &plan.links[index];
    let is_alone = |column: &ColumnId| {
        let links = plan.links.iter().filter(|other| other.key.written().any(|own| own == *column));
        links.count() == 1 && plan.columns[*column].recipe.is_none()
    };
    // The layout cannot always find a parent that was there at the row's time.
    let may_be_absent = plan.timeline.as_ref().is_some_and(|timeline| {
        let is_unsure = |own: &Lifetime| own.learned().is_some() || own.bounds.len() > 1 || plan.is_series();
        // The leading parent may be gone before another comes.
        let may_end = |own: &Lifetime| {
            timeline.lifetimes.len() > 1 && !plan.is_series() && own.bounds.iter().any(|bound| bound.most.is_some())
        };
        let is_leading = timeline.leading_links().next() == Some(index);
        timeline.lifetime(index).is_some_and(|own| if is_leading { may_end(own) } else { is_unsure(own) })
    });
    !may_be_absent
        && link.key.tag.is_none()
        && link.key.parent != plan.id
        && link.learned.iter().all(|learned| learned.rule.is_none() && learned.conditions.is_empty())
        && link.key.columns.iter().all(is_alone)
}

fn numbering(plan: &TablePlan, index: usize, column: ColumnId) -> Option<Operation> {
    let is_under = |link: &String| plan.links[index].learned.iter().any(|learned| learned.name == *link);
    Some(match (plan.columns[column].step, plan.columns[column].rule()) {
        _ if plan.numberings.iter().any(|own| own.column == column) => return None,
        (Step::Ordinal, _) if index == 0 && plan.links[0].nulls == 0.0 => Operation::Number { column, first: 1 },
        (Step::Draw, Some(Rule::Numbers { link, first, .. })) if is_under(link) => {
            Operation::Number { column, first: *first }
        }
        (Step::Draw, Some(Rule::SharesTotal { link, .. })) if is_under(link) => {
            Operation::ShareTotal { column, link: index }
        }
        (Step::Draw, Some(Rule::OnePerParent { link, value })) if is_under(link) => {
            Operation::MarkFirst { column, value: value.get() }
        }
        _ => return None,
    })
}

fn copying(plan: &TablePlan, column: ColumnId) -> Option<Operation> {
    let ColumnPlan { generator: Generator::ParentValue, nulls: 0.0, relation, .. } = &plan.columns[column] else {
        return None;
    };
    let Some(Relation::SameAsParent(ColumnPath { hops, field: Field::Column(theirs) })) = relation else { return None };
    let link = plan.links.iter().position(|link| link.key.id == hops[0].id)?;
    Some(Operation::CopyParentValue { column, link, theirs: *theirs })
}

/// A path whose default is made of numbers, or that a trigger reads as numbers, holds keys.
fn key_path(plan: &TablePlan, column: ColumnId) -> Option<Operation> {
    let (own, planned) = (&plan.table.columns[column], &plan.columns[column]);
    let is_open =
        own.ty == Type::Written(Notation::LabelPath) && planned.step == Step::Draw && planned.recipe.is_none();
    let key = plan
        .table
        .primary_key()
        .filter(|key| is_open && key.len() == 1 && plan.columns[key[0]].step == Step::Counter)?[0];
    let is_numbers = |path: &&str| path.split('.').all(|label| label.parse::<u64>().is_ok());
    let root = own.default.as_ref().and_then(|sql| sql.split('\'').nth(1)).filter(is_numbers);
    let reads_numbers = |line: &str| {
        line.contains(&own.name) && ["::int", "::bigint"].iter().any(|cast| line.to_lowercase().contains(cast))
    };
    let is_read = plan.table.routines.iter().any(|routine| routine.body.split(';').any(reads_numbers));
    (root.is_some() || is_read).then(|| Operation::KeyPath { column, key, root: root.unwrap_or_default().into() })
}

/// Not a key, and nothing that another value is computed from.
fn may_be_unusual(plan: &TablePlan, id: ColumnId) -> bool {
    let generated = plan.table.columns.iter().filter_map(|column| column.generated.as_ref());
    let summed = plan.aggregates.iter().map(|aggregate| &aggregate.expr);
    let mut formulas = generated.chain(summed).chain(plan.profile.balance.iter().map(|balance| &balance.amount));
    !plan.is_derived(id)
        && plan.columns[id].domain.listed.is_none()
        && matches!(plan.columns[id].recipe(), None | Some(Recipe::Grammar(_)))
        && !formulas.any(|formula| formula.columns().contains(&id))
        && !plan.computed().any(|computed| plan.columns[computed].reads.contains(&id))
        && plan.table.primary_key() != Some(vec![id])
}

/// A path of keys goes up through the table's own rows.
pub fn keep_ancestry(program: &mut Program, id: TableId) {
    let plan = &program.tables[id];
    let has_path = plan.operations.iter().any(|operation| matches!(operation, Operation::KeyPath { .. }));
    let upward = plan.links.iter().map(|link| &link.key).filter(|key| has_path && key.parent == id);
    for key in upward.cloned().collect::<Vec<_>>() {
        program.keep_index(id, &key);
        key.columns.iter().for_each(|column| program.tables[id].keep(*column));
    }
}
