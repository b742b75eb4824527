//! Input-output reduction: only the columns that decide one output need to be combined.

use std::collections::{BTreeMap, BTreeSet};

use super::TableDesign;
use super::classes::{Class, Factor, Test};
use crate::design::query::Query;
use crate::plan::Program;
use crate::schema::{ColumnId, Comparison, Expr, TableId};

pub type Inputs = BTreeSet<(TableId, ColumnId)>;

#[derive(Default)]
pub struct Outputs {
    /// Each output's name, its inputs, and the joins of its query as a child's column and a parent table.
    pub all: Vec<(String, Inputs, Joins)>,
    predicates: BTreeMap<TableId, Vec<Expr>>,
    /// The columns that an aggregate or an outer join reads, for which the number of children matters.
    pub counted: Inputs,
}

type Joins = BTreeSet<(TableId, ColumnId, TableId)>;

impl Outputs {
    /// Returns the places of the new outputs that call something opaque.
    pub fn add(&mut self, query: &Query) -> Vec<usize> {
        let conditions = || query.blocks.iter().flat_map(|block| &block.conditions).map(|condition| &condition.expr);
        let mut joins = Joins::new();
        for (left, right) in conditions().filter_map(|expr| {
            if let Expr::Compare(Comparison::Equal, left, right) = expr {
                query.origin(left.as_column()?).zip(query.origin(right.as_column()?))
            } else {
                None
            }
        }) {
            let table = |alias: usize| query.aliases[alias].table;
            joins.extend([(table(left.0), left.1, table(right.0)), (table(right.0), right.1, table(left.0))]);
        }
        conditions()
            .chain(query.outputs.iter().map(|(_, expr)| expr))
            .chain(query.folds.iter().map(|fold| &fold.expr))
            .for_each(|expr| self.note_predicates(query, expr));
        let inner = query.blocks[1..].iter().flat_map(|block| &block.conditions);
        self.counted.extend(inner.flat_map(|condition| query.inputs(&condition.expr)));
        // What decides whether a row is there, and in which group, decides all of its columns.
        let outer = (0..query.blocks.len()).filter(|place| query.folds.iter().all(|fold| fold.block != *place));
        let outer = outer.flat_map(|place| &query.blocks[place].conditions).map(|condition| &condition.expr);
        let shared: Vec<_> = outer.chain(&query.identity).collect();
        let is_opaque = |expr: &Expr| {
            expr.is_opaque()
                || expr.columns().iter().any(|cell| query.fold_at(*cell).is_some_and(|fold| fold.expr.is_opaque()))
        };
        let first = self.all.len();
        let inputs = |own| shared.iter().copied().chain([own]).flat_map(|expr| query.inputs(expr)).collect();
        self.all.extend(query.outputs.iter().map(|(name, expr)| (name.clone(), inputs(expr), joins.clone())));
        let outputs = query.outputs.iter().map(|(_, expr)| expr).zip(first..);
        outputs.filter(|(own, _)| shared.iter().chain([own]).copied().any(is_opaque)).map(|(_, place)| place).collect()
    }

    fn note_predicates(&mut self, query: &Query, expr: &Expr) {
        let origins: Option<BTreeSet<_>> =
            expr.columns().into_iter().map(|cell| query.origin(cell).map(|(alias, _)| alias)).collect();
        let is_atom = matches!(expr, Expr::Compare(..) | Expr::Matches(..) | Expr::IsNull(_))
            && !expr.is_opaque()
            && !expr.children().into_iter().any(|child| child.any(&Expr::is_predicate));
        match origins
            .filter(|aliases| is_atom && aliases.len() == 1)
            .and_then(|aliases| aliases.first().map(|alias| query.aliases[*alias]))
        {
            Some(alias) => {
                let own = expr.replaced(&|part| {
                    if let Expr::Column(cell) = part { Some(Expr::Column(cell - alias.first)) } else { None }
                });
                let known = self.predicates.entry(alias.table).or_default();
                known.extend((!known.contains(&own)).then_some(own));
            }
            None => expr.children().into_iter().for_each(|child| self.note_predicates(query, child)),
        }
    }

    pub(super) fn predicates(&self, id: TableId) -> Vec<Expr> {
        self.predicates.get(&id).cloned().unwrap_or_default()
    }

    /// None unless a query or the profile gives outputs. An output that also reads a joined parent adds a factor for it.
    pub(super) fn sets(
        &self,
        program: &Program,
        id: TableId,
        designs: &BTreeMap<TableId, TableDesign>,
        factors: &mut Vec<Factor>,
    ) -> Option<Vec<Vec<usize>>> {
        let stated = program.tables[id]
            .profile
            .outputs
            .iter()
            .map(|columns| own_factors(factors, |column| columns.contains(&column)));
        let mut sets: Vec<_> = stated.collect();
        for (_, inputs, joins) in &self.all {
            let mut set = own_factors(factors, |column| inputs.contains(&(id, column)));
            let keys = program.tables[id].links.iter().map(|link| &link.key).enumerate();
            for (link, key) in keys.filter(|(_, key)| joins.contains(&(id, key.columns[0], key.parent))) {
                let Some(factor) = designs
                    .get(&key.parent)
                    .and_then(|parent| inherited(program, key.parent, parent, link, inputs, joins))
                else {
                    continue;
                };
                let is_same = |known: &Factor| {
                    known.classes.iter().map(|class| &class.label).eq(factor.classes.iter().map(|class| &class.label))
                        && matches!(known.classes[0].test, Test::Under(own, _) if own == link)
                };
                set.push(factors.iter().position(is_same).unwrap_or_else(|| {
                    factors.push(factor);
                    factors.len() - 1
                }));
            }
            sets.push(set);
        }
        (!sets.is_empty()).then_some(sets)
    }
}

fn own_factors(factors: &[Factor], is_input: impl Fn(ColumnId) -> bool) -> Vec<usize> {
    let is_read = |factor: &Factor| !factor.columns().is_empty() && factor.columns().into_iter().all(&is_input);
    (0..factors.len()).filter(|factor| is_read(&factors[*factor])).collect()
}

/// A class for each combination that the parent's design has of the output's inputs.
fn inherited(
    program: &Program,
    id: TableId,
    design: &TableDesign,
    link: usize,
    inputs: &Inputs,
    joins: &Joins,
) -> Option<Factor> {
    let is_joined = |link: usize| {
        let key = &program.tables[id].links[link].key;
        joins.contains(&(id, key.columns[0], key.parent))
    };
    let own = own_factors(&design.factors, |column| inputs.contains(&(id, column)));
    let is_read = |factor: &usize| {
        design.factors[*factor].once.is_none()
            && (own.contains(factor)
                || matches!(design.factors[*factor].classes[0].test, Test::Under(link, _) if is_joined(link)))
    };
    // Of the parent's sets, the one that this output gave it.
    let widest = design
        .sets
        .iter()
        .filter(|set| own.iter().filter(|factor| is_read(factor)).all(|factor| set.contains(factor)))
        .min_by_key(|set| set.len());
    let read: Vec<_> = widest?.iter().copied().filter(is_read).collect();
    let mut parents: BTreeMap<Vec<usize>, Vec<u64>> = BTreeMap::new();
    for (row, position) in design.array.rows.iter().zip(0..).filter(|_| !read.is_empty()) {
        read.iter()
            .map(|factor| row[*factor])
            .collect::<Option<Vec<_>>>()
            .into_iter()
            .for_each(|classes| parents.entry(classes).or_default().push(position));
    }
    let class = |(classes, positions): (Vec<usize>, Vec<u64>)| {
        let labels: Vec<_> =
            read.iter().zip(classes).map(|(factor, class)| &*design.factors[*factor].classes[class].label).collect();
        Class {
            label: format!("{} has {}", program.schema.list([id]), labels.join(" and ")),
            test: Test::Under(link, positions),
        }
    };
    let classes: Vec<_> = parents.into_iter().map(class).collect();
    (!classes.is_empty()).then_some(Factor { column: None, classes, once: None, is_guessed: false })
}
