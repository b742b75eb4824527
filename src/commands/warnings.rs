//! Warnings about a plan as a whole.

use std::collections::{BTreeMap, BTreeSet};

use crate::commands::inputs::RunInputs;
use crate::core::error::some_of;
use crate::plan::{Program, TablePlan};
use crate::sink::{Loaded, TableOutcome};

pub fn of_plan(program: &Program, inputs: &RunInputs) -> Vec<String> {
    let (schema, mut warnings) = (&program.schema, Vec::new());
    let mut omitted: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for (kind, name) in &inputs.definitions.omitted {
        omitted.entry(kind).or_default().insert(name.clone());
    }
    warnings.extend(
        omitted.into_iter().map(|(kind, names)| format!("--create does not carry over any {kind}: {}", some_of(names))),
    );
    warnings.extend(inputs.objects.warnings.iter().cloned());
    warnings.extend(stale_totals(program));
    warnings.extend(inputs.framework_advice.map(String::from));
    let is_left = |id: &&usize| schema.tables[**id].is_migration_table() && program.tables[**id].count.rows == 0;
    let migration_tables = inputs.sizing.selection.chosen.iter().filter(is_left);
    let migration_tables = some_of(migration_tables.map(|id| schema.list([*id])));
    if !migration_tables.is_empty() {
        warnings.push(format!("a migration tool's or framework's own tables are left alone: {migration_tables}"));
    }
    let queues: Vec<_> =
        program.filled().filter(|id| schema.tables[*id].is_queue() && program.tables[*id].count.rows > 0).collect();
    if !queues.is_empty() {
        let skip: Vec<_> = queues.iter().map(|id| format!("--skip {}", shell_word(&schema.list([*id])))).collect();
        warnings.push(format!(
            "a worker may run the made-up rows of {}. To leave them out, add: {}",
            schema.list(queues),
            skip.join(" ")
        ));
    }
    warnings
}

/// A total is worked out only for a new parent, so an old one misses the children that it gets now.
fn stale_totals(program: &Program) -> Vec<String> {
    let mut warnings = Vec::new();
    for parent in program.tables.iter().filter(|table| table.count.rows == 0 && table.existing > 0) {
        for summary in
            parent.profile.summaries.iter().filter(|summary| program.tables[summary.key.table].count.rows > 0)
        {
            let (name, child) = (&parent.table.name, program.schema.list([summary.key.table]));
            warnings.push(format!(
                "{}: {name} gets no new rows, so its totals will not count the new rows of {child}",
                summary.line
            ));
        }
    }
    warnings.dedup();
    warnings
}

fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|symbol| symbol.is_alphanumeric() || "_.-".contains(symbol));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// For a run whose rows reach no database.
pub fn unpursued_goals(program: &Program) -> Option<String> {
    let goal = program.goals.first()?;
    Some(format!("{}: goals need the rows to be in a database, so they are not pursued here", goal.line))
}

/// For each table that got under half of its rows.
pub fn of_short_tables(program: &Program, loaded: &Loaded) -> Vec<String> {
    let short = |id| {
        let (plan, outcome): (&TablePlan, &TableOutcome) = (&program.tables[id], &loaded.tables[id]);
        let wanted = plan.count.cut_from.unwrap_or(plan.count.rows);
        let reason = outcome.note.as_ref().or(plan.count.limit.as_ref().filter(|_| plan.count.cut_from.is_some()))?;
        let made = plan.count.rows.saturating_sub(outcome.missing);
        (outcome.error.is_none() && 2 * made < wanted)
            .then(|| format!("{} got only {made} of {wanted} rows: {reason}", plan.table.name))
    };
    program.filled().filter_map(short).collect()
}
