//! Whether some row has a combination of classes, as far as the solver can tell.

use std::collections::HashMap;

use super::array::Choice;
use super::classes::{Factor, Test};
use crate::core::random::{Address, Stream};
use crate::core::value::{Row, Value};
use crate::plan::{RowRequest, TablePlan};
use crate::profile::Moments;
use crate::schema::{Check, ColumnId, Expr, Type};
use crate::solve::{CheckGroup, Domain, Variables};

pub struct Oracle<'a> {
    plan: &'a TablePlan,
    factors: &'a [Factor],
    moments: Moments,
    /// A value that the database computes must fit its column.
    computable: Vec<Check>,
    /// For each factor, all those that constraints tie it to, and their columns.
    groups: Vec<(Vec<usize>, Vec<ColumnId>)>,
    known: HashMap<(usize, Choice), bool>,
}

struct Free<'a> {
    plan: &'a TablePlan,
    request: &'a RowRequest,
    columns: Vec<ColumnId>,
    now: i64,
}

impl<'a> Oracle<'a> {
    pub fn new(plan: &'a TablePlan, factors: &'a [Factor], moments: Moments) -> Self {
        let fits = |column: &crate::schema::Column| {
            let value = Expr::Cast(
                Box::new(column.generated.clone().filter(|formula| !formula.is_opaque() && column.ty.is_number())?),
                column.ty.clone(),
            )
            .null_test();
            Some(Check::new(&column.name, &column.name, Expr::Or(vec![value.clone(), value.negated()])))
        };
        let computable: Vec<_> = plan.table.columns.iter().filter_map(fits).collect();
        // A link counts as one more column, which ties the classes that ask for its parent.
        let link =
            |class: &super::classes::Class| if let Test::Under(link, _) = class.test { Some(link) } else { None };
        let linked = |own: &Factor| own.classes.iter().find_map(link).map_or(&[][..], |at| &plan.links[at].key.columns);
        let read: Vec<_> = factors.iter().map(|factor| [&factor.columns(), linked(factor)].concat()).collect();
        let ties: Vec<_> = CheckGroup::all_of(&plan.table, &computable, moments.clock)
            .into_iter()
            .map(|group| group.columns)
            .chain(read.iter().cloned())
            .collect();
        let group = |own: &Vec<ColumnId>| {
            let mut columns = own.clone();
            while let Some(tie) = ties
                .iter()
                .find(|tie| tie.iter().any(|id| columns.contains(id)) && !tie.iter().all(|id| columns.contains(id)))
            {
                columns.extend(tie);
            }
            ((0..factors.len()).filter(|factor| read[*factor].iter().any(|id| columns.contains(id))).collect(), columns)
        };
        Self { plan, factors, moments, groups: read.iter().map(group).collect(), computable, known: HashMap::new() }
    }

    /// For each class of each factor, whether any row can have it.
    pub fn prune(&mut self) -> Vec<Vec<bool>> {
        let factors = self.factors;
        let mut alone = |factor: usize, class: usize| {
            self.allows(&(0..factors.len()).map(|other| (other == factor).then_some(class)).collect(), &[factor])
        };
        (0..factors.len())
            .map(|factor| (0..factors[factor].classes.len()).map(|class| alone(factor, class)).collect())
            .collect()
    }

    pub fn allows(&mut self, row: &Choice, changed: &[usize]) -> bool {
        changed.iter().all(|factor| {
            let (members, columns) = &self.groups[*factor];
            let key =
                (members.first().copied().unwrap_or(*factor), members.iter().map(|member| row[*member]).collect());
            let own = || (0..row.len()).map(|other| row[other].filter(|_| members.contains(&other))).collect();
            let judge = || self.can_be_made(&own(), columns);
            let answer = self.known.get(&key).copied().unwrap_or_else(judge);
            self.known.insert(key, answer);
            answer
        })
    }

    fn tests(&self, row: &Choice) -> impl Iterator<Item = (&'a str, &'a Test)> {
        self.factors
            .iter()
            .zip(row.clone())
            .filter_map(|(factor, class)| factor.classes.get(class?))
            .map(|class| (&*class.label, &class.test))
    }

    /// For each link that a class names, the parents that suit them all.
    fn parents(&self, row: &Choice) -> HashMap<usize, Vec<u64>> {
        let mut parents: HashMap<usize, Vec<u64>> = HashMap::new();
        for (_, test) in self.tests(row) {
            if let Test::Under(link, slots) = test {
                parents.entry(*link).or_insert_with(|| slots.clone()).retain(|slot| slots.contains(slot));
            }
        }
        parents
    }

    pub fn request(&self, row: &Choice) -> RowRequest {
        let first = |(link, slots): (usize, Vec<u64>)| Some((self.plan.links[link].key.id, *slots.first()?));
        let parents = self.parents(row).into_iter().filter_map(first).collect();
        let mut request = RowRequest { checks: self.computable.clone(), parents, ..RowRequest::default() };
        for (label, test) in self.tests(row) {
            match test {
                Test::Is(column, value) => request.set(*column, value.clone()),
                Test::Meets(expr) => request.checks.push(Check::new(label, label, expr.strictly())),
                Test::Under(..) => {}
            }
        }
        request
    }

    fn can_be_made(&self, choice: &Choice, columns: &[ColumnId]) -> bool {
        let (plan, request, stream) = (self.plan, self.request(choice), &mut Address::root(0).stream());
        let is_overruled =
            |(_, test): (_, &Test)| matches!(test, Test::Is(column, value) if request.cell(*column) != Some(value));
        let is_parentless = |(link, parents): (usize, Vec<u64>)| {
            parents.is_empty() || plan.links[link].key.columns.iter().any(|id| request.cell(*id) == Some(&Value::Null))
        };
        if self.tests(choice).any(is_overruled) || self.parents(choice).into_iter().any(is_parentless) {
            return false;
        }
        let free = Free { plan, request: &request, columns: (0..plan.columns.len()).collect(), now: self.moments.now };
        let mut row: Row = (0..plan.columns.len()).map(|id| request.cell(id).cloned().unwrap_or_default()).collect();
        let groups = CheckGroup::all_of(&plan.table, &request.checks, self.moments.clock);
        groups.iter().filter(|group| group.columns.iter().any(|id| columns.contains(id))).all(|group| {
            !group.is_hopeless(&mut row, &free) && {
                let open = group.columns.iter().filter(|id| free.owner(**id).is_some());
                open.for_each(|id| _ = free.redraw(*id, &mut row, stream));
                group.repair(&mut row, &[], &free, stream).is_ok()
            }
        })
    }
}

impl Variables for Free<'_> {
    fn owner(&self, column: ColumnId) -> Option<&[ColumnId]> {
        (self.request.cell(column).is_none() && self.plan.table.columns[column].ty != Type::Unknown)
            .then(|| &self.columns[column..=column])
    }

    fn domain(&self, column: ColumnId) -> Option<&Domain> {
        Some(&self.plan.columns[column].domain)
    }

    fn allows_null(&self, column: ColumnId) -> bool {
        self.plan.columns[column].domain.allows_null
    }

    fn redraw(&self, column: ColumnId, row: &mut Row, stream: &mut Stream) -> bool {
        let listed = self.plan.columns[column].domain.listed.as_ref().filter(|listed| !listed.is_empty());
        row[column] = match listed {
            Some(listed) => stream.pick(listed).clone(),
            None => crate::items::any_of(&self.plan.table.columns[column].ty, self.now, stream),
        };
        true
    }
}
