//! Results as text for people.

use comfy_table::{CellAlignment, Table, presets};
use indicatif::HumanCount;

use crate::commands::inspect::Inspection;
use crate::commands::learn::Learned;
use crate::commands::{Report, TableReport};
use crate::model::Disclosure;

const WIDEST_CELL: usize = 34;
const KEPT: &str = "Kept word for word in a lookalike";
const SHOWN_VALUES: usize = 4;

/// Names and values come from a database, and must not be able to steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|symbol: char| symbol.is_control() && symbol != '\n', "\u{FFFD}")
}

/// Columns of text, with those at `numeric` aligned to the right.
pub fn grid(header: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>, numeric: &[usize]) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    table
        .column_iter_mut()
        .filter(|column| numeric.contains(&column.index))
        .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.trim_fmt()
}

pub fn cell(text: &str) -> String {
    let line = text.replace('\n', " ");
    if line.chars().count() > WIDEST_CELL { line.chars().take(WIDEST_CELL - 1).chain(['…']).collect() } else { line }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// `folder` is that of an export, and `shown` are the warnings that the user has already seen.
pub fn report(report: &Report, folder: Option<&std::path::Path>, shown: &[String]) -> String {
    let mut parts: Vec<_> = report.tables.iter().filter(|table| !table.sample.is_empty()).map(sample).collect();
    let actions = |table: &TableReport| {
        let action = |(name, action): (&String, &serde_json::Value)| {
            vec![name.clone(), action.as_str().unwrap_or_default().into()]
        };
        grid(vec![table.name.clone(), String::new()], table.columns.iter().map(action), &[])
    };
    parts.extend(report.tables.iter().filter(|table| !table.columns.is_empty()).map(actions));
    parts.extend(kept(&report.kept, SHOWN_VALUES, if report.is_slice { "Common values that pass" } else { KEPT }));
    let line = |table: &TableReport| {
        let note = table.error.as_ref().map(|_| "failed".into()).or_else(|| table.note.clone());
        vec![table.name.clone(), HumanCount(table.rows).to_string(), note.unwrap_or_default()]
    };
    let listed = report.tables.iter().filter(|own| own.coverage.is_none() || own.note.is_some() || own.error.is_some());
    let listed: Vec<_> = listed.map(line).collect();
    let warnings = report.warnings.iter().filter(|warning| !shown.contains(warning));
    let warnings: Vec<_> = warnings.map(|warning| format!("warning: {warning}")).collect();
    parts.extend((!warnings.is_empty()).then(|| warnings.join("\n")));
    parts.extend(super::coverage::summary(report));
    parts.extend((!listed.is_empty()).then(|| grid(["table", "new rows", ""].map(String::from).into(), listed, &[1])));
    let rows = counted(report.tables.iter().map(|table| table.rows).sum(), "row");
    let tables = counted(report.tables.iter().filter(|table| table.rows > 0).count() as u64, "table");
    let created =
        if report.created.is_empty() { String::new() } else { format!(" ({} created)", report.created.len()) };
    parts.extend(objects(report));
    parts.extend(report.login.as_ref().map(|login| match &login.password {
        Some(password) => format!("Log in as {} (in {}), with the password {password}", login.email, login.table),
        None => format!("Log in as {} (in {}).", login.email, login.table),
    }));
    let outcome = if report.dry_run && report.is_slice {
        format!("Dry run: nothing was written. A run would add {rows} to {tables}.")
    } else if report.dry_run {
        let bytes = indicatif::DecimalBytes(report.tables.iter().filter_map(|table| table.bytes).sum());
        let locks = if report.locks.is_empty() {
            String::new()
        } else {
            format!("\nUntil its commit it may hold these locks: {}.", report.locks.join(", "))
        };
        format!(
            "Dry run: nothing was written. A run would add {rows} to {tables}{created}, in the order above: about {bytes} of data.{locks}"
        )
    } else if let Some(folder) = folder {
        format!("Wrote {rows} of {tables} to {} in {:.1} s.", folder.display(), report.seconds)
    } else {
        format!("Added {rows} to {tables}{created} in {:.1} s.", report.seconds)
    };
    let again = format!("\nFor the same rows again: --seed {} --now {}", report.seed, report.now.replace(' ', "T"));
    parts.push(outcome + if report.is_slice { "" } else { &again });
    parts.join("\n\n")
}

fn objects(report: &Report) -> Option<String> {
    let mut counts = std::collections::BTreeMap::<&str, u64>::new();
    report.objects.iter().for_each(|object| *counts.entry(&object.kind).or_default() += 1);
    let counts: Vec<_> = counts.iter().map(|(kind, count)| format!("{kind} ({count})")).collect();
    let verb = if report.dry_run { "To be created" } else { "Created" };
    (!counts.is_empty()).then(|| format!("{verb} after the load: {}.", counts.join(", ")))
}

fn sample(table: &TableReport) -> String {
    let text = |value: &serde_json::Value| cell(&value.as_str().map_or_else(|| value.to_string(), String::from));
    let rows = table.sample.iter().map(|row| row.values().map(text).collect());
    format!("{}\n{}", table.name, grid(table.sample[0].keys().cloned().collect(), rows, &[]))
}

fn kept(disclosures: &[Disclosure], most: usize, heading: &str) -> Option<String> {
    let line = |Disclosure { table, column, values, .. }: &Disclosure| match column {
        None => format!("{table}: every row's {}", values.join(", ")),
        Some(column) => {
            let shown: Vec<_> = values
                .iter()
                .take(most)
                .map(|value| if value.is_empty() { "''".into() } else { value.replace('\n', " ") })
                .collect();
            let more = if values.len() > most { format!(" and {} more", values.len() - most) } else { String::new() };
            format!("{table}.{column}: {}{more}", shown.join(", "))
        }
    };
    let of_table = |disclosures: &[Disclosure]| {
        let (quantities, labels): (Vec<_>, Vec<_>) =
            disclosures.iter().partition(|disclosure| disclosure.is_quantity && most < usize::MAX);
        let columns: Vec<_> = quantities.iter().filter_map(|disclosure| disclosure.column.as_deref()).collect();
        let common = quantities
            .first()
            .map(|first| format!("{}: common numbers or times in {}", first.table, columns.join(", ")));
        labels.into_iter().map(line).chain(common).collect::<Vec<_>>()
    };
    let lines: Vec<_> = disclosures.chunk_by(|left, right| left.table == right.table).flat_map(of_table).collect();
    let is_cut = disclosures.iter().any(|disclosure| disclosure.values.len() > most);
    let hint = if is_cut { " (--json lists all)" } else { "" };
    (!lines.is_empty()).then(|| format!("{heading}{hint}:\n  {}", lines.join("\n  ")))
}

pub fn learned(learned: &Learned, path: &std::path::Path, has_objects: bool, shown: &[String]) -> String {
    let (rows, path) = (counted(learned.tables.iter().map(|table| table.rows).sum(), "row"), path.display());
    let warnings =
        learned.warnings.iter().filter(|warning| !shown.contains(warning)).map(|warning| format!("warning: {warning}"));
    let flag = if has_objects { "--create-all" } else { "--create" };
    let outcome = format!(
        "Learned {} with {rows} in {:.1} s, and wrote {path}.\nTo use it: seedbed seed TARGET --from {path} {flag}",
        counted(learned.tables.len() as u64, "table"),
        learned.seconds
    );
    kept(&learned.kept, SHOWN_VALUES, KEPT)
        .into_iter()
        .chain(warnings)
        .chain([outcome])
        .collect::<Vec<_>>()
        .join("\n\n")
}

pub fn inspection(inspection: &Inspection) -> String {
    let rows = inspection.tables.iter().map(|table| {
        let rows = table.rows.map_or("no access".into(), |rows| HumanCount(rows).to_string());
        vec![table.phase.to_string(), table.name.clone(), rows, table.role.into(), table.parents.clone()]
    });
    let mut parts = vec![format!("{}: {}", inspection.heading, counted(inspection.tables.len() as u64, "table"))];
    parts.extend(
        (!inspection.tables.is_empty())
            .then(|| grid(["phase", "table", "rows", "role", "refers to"].map(String::from).into(), rows, &[0, 2])),
    );
    let sections = [
        ("Cycles, each filled as one phase", &inspection.cycles),
        ("References that are inferred, not declared", &inspection.inferred),
        ("Not understood", &inspection.not_understood),
        ("Left alone", &inspection.left_alone),
        ("The model holds the bodies of these routines and other objects, with any secret in them", &inspection.bodies),
    ];
    let filled = sections.iter().filter(|(_, lines)| !lines.is_empty());
    parts.extend(filled.map(|(title, lines)| format!("{title}:\n  {}", lines.join("\n  "))));
    parts.push(match &inspection.tenant {
        None => "Tenants: none. If rows never cross between the rows of one table, name it in the profile: tenant = \"TABLE\"".into(),
        Some((table, keys)) if keys.is_empty() => format!("Tenants: {table}. All of a row's parents are of one tenant"),
        Some((table, keys)) => format!(
            "Tenants: {table}. All of a row's parents are of one tenant, also under these keys, unless the profile says tenant = false:\n  {}",
            keys.join("\n  ")
        ),
    });
    parts.push(match inspection.owners.join(", ") {
        owners if owners.is_empty() => {
            "Owners: none. If a table holds your customers, name it in the profile: owner = \"TABLE\"".into()
        }
        owners => format!("Owners: {owners}. A value of their rows is kept only if 5 of them share it"),
    });
    parts.extend(kept(&inspection.kept, usize::MAX, KEPT));
    parts.extend(inspection.not_understood.is_empty().then(|| "Every type and constraint is understood.".into()));
    parts.join("\n\n")
}
