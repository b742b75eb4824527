//! A program as text, for `seedbed plan --explain`.

use super::{Generator, Layout, Operation, Program, TablePlan, TimelinePlan};
use crate::schema::ColumnId;

impl Program {
    pub fn explain(&self) -> String {
        let mut lines = Vec::new();
        for (phase, number) in self.phases.iter().zip(1..) {
            for plan in phase.iter().map(|id| &self.tables[*id]) {
                let cycle = if phase.len() > 1 { ", in a cycle" } else { "" };
                lines.push(format!("{}: {} rows, phase {number}{cycle}", plan.table.name, plan.count.rows));
                lines.extend(self.steps(plan).into_iter().map(|(name, detail)| format!("  {name:<15} {detail}")));
            }
        }
        lines.iter().map(|line| line.trim_end().replace(char::is_control, " ")).collect::<Vec<_>>().join("\n")
    }

    fn steps(&self, plan: &TablePlan) -> Vec<(&str, String)> {
        let names = |columns: &[ColumnId]| plan.table.column_names(columns).join(", ");
        let link = |index: usize| {
            let key = &plan.links[index].key;
            format!("{} -> {}", names(&key.columns), self.schema.list([key.parent]))
        };
        let layout = match &plan.layout {
            Layout::Families if plan.links.is_empty() => "no parents".into(),
            Layout::Families if plan.tenant.has_quotas => format!("tenant by tenant, in families under {}", link(0)),
            Layout::Families => format!("families under {}", link(0)),
            Layout::Walks(_) => format!("walks under {}", link(0)),
            Layout::Trees(shape) => format!("trees of {} rows, {} high, under {}", shape.size, shape.height, link(0)),
            Layout::Closure(closure) => format!("the closure of {}", self.schema.list([closure.tree])),
            Layout::Generations => format!("the source's levels under {}", link(0)),
        };
        let hidden = plan.borrowed.iter().map(|(id, _)| *id).chain(plan.profile.summaries.iter().map(|own| own.column));
        let hidden: Vec<_> = hidden.collect();
        let checks: Vec<_> = plan.table.checks.iter().map(|check| &*check.name).collect();
        let operation = |operation: &Operation| match *operation {
            Operation::Count(column) => ("Count", names(&[column])),
            Operation::CopyParentKey(index) => ("CopyParentKey", link(index)),
            Operation::ChooseParent(index) => ("ChooseParent", link(index)),
            Operation::Number { column, first } => ("Number", format!("{} from {first}", names(&[column]))),
            Operation::MarkFirst { column, .. } => ("MarkFirst", names(&[column])),
            Operation::Walk => ("Walk", plan.history().map(|history| names(&[history.column])).unwrap_or_default()),
            Operation::CreationTime => {
                ("CreationTime", names(&Vec::from_iter(plan.timeline.iter().map(|own| own.column))))
            }
            Operation::ShareTotal { column, link: at } => {
                ("ShareTotal", format!("{} under {}", names(&[column]), link(at)))
            }
            Operation::EndPeriod(column) => ("EndPeriod", names(&[column])),
            Operation::EmbedKey(index) => {
                let own = &plan.embedded_keys[index];
                ("EmbedKey", format!("{} in {}", own.path.join("."), names(&[own.column])))
            }
            Operation::ReadRelatives => ("ReadRelatives", names(&hidden)),
            Operation::CopyParentValue { column, link: at, .. } => {
                ("CopyParentValue", format!("{} by {}", names(&[column]), link(at)))
            }
            Operation::Draw(column) => ("Draw", format!("{}: {}", names(&[column]), generator(plan, column))),
            Operation::Balance(ref own) => {
                let sum = plan
                    .profile
                    .balance
                    .iter()
                    .map(|sum| format!("{} add up to {}", names(&sum.amount.columns()), sum.total));
                ("Balance", format!("{} under {}", sum.collect::<String>(), link(own.link)))
            }
            Operation::KeyPath { column, key, .. } => ("KeyPath", format!("{} of {}", names(&[column]), names(&[key]))),
            Operation::Period(index) => ("Period", names(&plan.table.exclusions[index].period.columns())),
            Operation::NumberText(column) => ("NumberText", names(&[column])),
            Operation::AppendNumber(column) => ("AppendNumber", names(&[column])),
            Operation::Hierarchy => (
                "Hierarchy",
                names(&Vec::from_iter(plan.hierarchy.iter().flat_map(|own| &own.columns).map(|(id, _)| *id))),
            ),
            Operation::Closure => ("Closure", "an ancestor and a descendant".into()),
            Operation::Recompute => ("Recompute", names(&plan.computed().collect::<Vec<_>>())),
            Operation::Check => ("Check", if checks.is_empty() { "no CHECKs".into() } else { checks.join(", ") }),
            Operation::Guide => {
                let mut guides: Vec<_> = plan.profile.guides.iter().map(|own| &*own.name).collect();
                guides.dedup();
                ("Guide", guides.join(", "))
            }
            Operation::Edge { column, share } => ("Edge", format!("{} in {share} of the rows", names(&[column]))),
        };
        let requests = plan.requests.iter().count();
        let mut steps = vec![("Layout", layout)];
        let scoped: Vec<_> = (0..plan.links.len()).filter(|index| plan.links[*index].is_scoped).map(link).collect();
        steps.extend((!scoped.is_empty()).then(|| ("Tenant", format!("the same for {}", scoped.join("; ")))));
        let time = |own: &TimelinePlan| {
            let elders: Vec<_> = own.lifetimes.iter().map(|own| format!(", after {}", link(own.link))).collect();
            ("Time", format!("{}{}", if own.is_ordered { "in order" } else { "in no order" }, elders.concat()))
        };
        steps.extend(plan.timeline.as_ref().map(time));
        steps.extend((requests > 0).then(|| ("Requests", format!("{requests} rows"))));
        steps.extend(plan.operations.iter().map(operation));
        steps.extend(
            plan.bookings()
                .map(|own| ("NoOverlap", format!("{} by {}", names(&own.period.columns()), names(&own.equal)))),
        );
        steps.extend(
            plan.numberings
                .iter()
                .map(|own| ("Number", format!("{} by {}", names(&[own.column]), names(&own.partition)))),
        );
        steps.extend(plan.keys.iter().map(|key| ("Unique", names(&key.columns()))));
        steps
    }
}

fn generator(plan: &TablePlan, id: ColumnId) -> String {
    let planned = &plan.columns[id];
    match planned.generator {
        Generator::Stated => format!("from {}", plan.profile.columns[&id].line),
        Generator::Learned { .. } if planned.total.is_some() => "a total of its children".into(),
        Generator::Learned { .. } => "learned".into(),
        Generator::OneOf => format!("one of {} values", plan.values(id)),
        Generator::ParentValue => "as its parent's".into(),
        Generator::After => format!("after {}", plan.table.column_names(&planned.reads).join(", ")),
        Generator::Item(item) => format!("item {}", item.name),
        Generator::ByType => format!("any {}", plan.table.columns[id].declared),
    }
}
