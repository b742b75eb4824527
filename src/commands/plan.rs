//! `seedbed plan`: every choice as a profile that changes nothing, with the reasons as comments.

use super::target::Target;
use super::{RowOptions, TargetOptions};
use crate::commands::inputs::RunInputs;
use crate::commands::{ReadOptions, on_own_threads};
use crate::core::error::Result;
use crate::core::progress::Watcher;
use crate::items::{self, Locales};
use crate::model::{Level, Rule, Shape};
use crate::plan::{ColumnPlan, Program, Relation, Step, TablePlan, usual_weights};
use crate::profile::{Node, VERSION, quoted, quoted_key};
use crate::schema::{ColumnId, TableId, Type, memberships};

const HEADING: &str = "# What seedbed would do, and why. Save it as seedbed.toml, and change or delete any line; {} leaves a column to seedbed.";
const MOST_VALUES: usize = 40;
/// Where comments start, unless a line is longer.
const MARGIN: usize = 56;

/// A line of TOML and its comment.
type Entry = (String, String);

pub struct PlanOptions {
    pub target: TargetOptions,
    pub read: ReadOptions,
    pub locales: Option<Locales>,
    /// The compiled program is wanted, rather than a profile.
    pub explain: bool,
}

pub fn run(options: &PlanOptions, watcher: &dyn Watcher) -> Result<String> {
    on_own_threads(options.read.jobs, || {
        let rows = RowOptions { locales: options.locales.clone(), dry_run: true, ..RowOptions::default() };
        let (_, inputs) = Target::open(&options.target, &options.read, &rows, watcher)?;
        let program = inputs.program()?;
        if options.explain {
            return Ok(program.explain());
        }
        let mut sections = vec![vec![
            (HEADING.into(), String::new()),
            (format!("version = {VERSION}"), String::new()),
            locale(&inputs, options),
        ]];
        let others = inputs.profile.keys.iter().filter(|node| !matches!(&*node.key, "version" | "locale" | "tables"));
        sections[0].extend(others.map(|node| own("", node)));
        // As a line of the profile it would no longer give way, so a guess is written as a comment.
        sections[0].extend(program.tenant.iter().filter(|choice| choice.line.is_none()).map(|choice| {
            let name = quoted(&program.schema.list([choice.tenancy.table]));
            (format!("# tenant = {name}"), "a guess: all of a row's parents are of one tenant; false denies it".into())
        }));
        let names: Vec<_> = program.filled().map(|id| program.schema.list([id])).collect();
        for section in inputs.profile.sections().iter().filter(|section| !names.contains(&section.key)) {
            sections.push([vec![header(&section.key)], own_lines(section)].concat());
        }
        sections.extend(program.filled().map(|id| table(&program, &inputs, id)));
        let line = |(code, comment): &Entry| match &**comment {
            "" => code.clone(),
            _ => format!("{code:MARGIN$} # {}", comment.replace(char::is_control, " ")),
        };
        Ok(sections
            .iter()
            .map(|entries| entries.iter().map(line).collect::<Vec<_>>().join("\n"))
            .collect::<Vec<_>>()
            .join("\n\n"))
    })
}

fn header(name: &str) -> Entry {
    (format!("[tables.{}]", quoted_key(name)), String::new())
}

/// A line that the user wrote.
fn own(prefix: &str, node: &Node) -> Entry {
    (format!("{prefix}{} = {node}", quoted_key(&node.key)), format!("from {}", node.line))
}

fn own_lines(section: &Node) -> Vec<Entry> {
    let lines = |node: &Node| match node.entries() {
        Ok(columns) if node.key == "columns" => columns.iter().map(|column| own("columns.", column)).collect(),
        _ => vec![own("", node)],
    };
    section.entries().unwrap_or_default().iter().flat_map(lines).collect()
}

fn locale(inputs: &RunInputs, options: &PlanOptions) -> Entry {
    let weights: Vec<_> = inputs.compiled.locales.weights().collect();
    let value = match weights[..] {
        [] => quoted("en"),
        [(name, _)] => quoted(name),
        _ => format!(
            "{{ {} }}",
            weights.iter().map(|(name, weight)| format!("{name} = {weight}")).collect::<Vec<_>>().join(", ")
        ),
    };
    let reason = match inputs.profile.get("locale") {
        _ if options.locales.is_some() => "from --locale".into(),
        Some(node) => format!("from {}", node.line),
        None if weights.is_empty() => "the default: English, with addresses in many countries".into(),
        None => "guessed from the source's text".into(),
    };
    (format!("locale = {value}"), reason)
}

fn table(program: &Program, inputs: &RunInputs, id: TableId) -> Vec<Entry> {
    let (table, name) = (&program.tables[id], program.schema.list([id]));
    let (section, lines) = (inputs.profile.sections().iter().find(|section| section.key == name), &inputs.lines[id]);
    let mut entries = [vec![header(&name)], section.map(own_lines).unwrap_or_default()].concat();
    if table.table.is_migration_table() {
        entries.extend(
            lines.get("keep").is_none().then(|| ("keep = true".into(), "a migration table, which is copied".into())),
        );
        return entries;
    }
    entries.extend(lines.get("rows").is_none().then(|| rows(program, inputs, id)));
    // As lines of the profile they would no longer give way, so guesses are written as comments.
    let guessed = |key: &str, node: &Node| (format!("# {key} = {node}"), node.line.to_string());
    entries.extend(lines.guesses().map(|node| guessed(&node.key, node)));
    for column in 0..table.columns.len() - table.profile.hidden_columns() {
        let key = format!("columns.{}", quoted_key(&table.table.columns[column].name));
        let is_printed = section.and_then(|section| section.get("columns")?.entries().ok()).is_some_and(|own| {
            own.iter().any(|own| lines.columns.get(&column).is_some_and(|line| line.key == own.key))
        });
        match lines.columns.get(&column) {
            _ if is_printed => {}
            Some(line) if line.line.is_guess() && table.profile.columns.contains_key(&column) => {
                entries.push(guessed(&key, line))
            }
            Some(line) if !line.line.is_guess() => {
                entries.push((format!("{key} = {{}}"), format!("from {}", line.line)))
            }
            _ => {
                let (settings, reason) = choice(program, table, column);
                let settings = if settings.is_empty() { String::new() } else { format!(" {} ", settings.join(", ")) };
                entries.push((format!("{key} = {{{settings}}}"), reason));
            }
        }
    }
    entries
}

/// A count in a profile is exact, so one that is only a best effort is written as a comment.
fn rows(program: &Program, inputs: &RunInputs, id: TableId) -> Entry {
    let (table, count) = (&program.tables[id], &program.tables[id].count);
    let (is_firm, reason) = match &count.limit {
        Some(limit) => (false, &**limit),
        None if count.is_copy => (false, "copied from the source"),
        None if inputs.lines[id].guesses().next().is_some()
            || table.profile.columns.values().any(|own| own.line.is_guess()) =>
        {
            (false, "or as many as suit its conventions")
        }
        None if may_fall_short(program, id, 8) => (false, "or as many as its constraints allow"),
        None if table.history().is_some() => (false, "as many as its walks have"),
        None if !table.profile.per.is_empty() || program.tables.iter().any(|own| !own.profile.per.is_empty()) => {
            (false, "it follows from per")
        }
        None if inputs.sizing.has_source && table.learned.is_some() => (true, "as in the source"),
        None if program.schema.is_vocabulary(id) => (true, "a lookup"),
        None if table.links.is_empty() => (true, "the default for a table with no parent"),
        None => (true, "by the size of its parents"),
    };
    (format!("{}rows = {}", if is_firm { "" } else { "# " }, count.rows), reason.into())
}

fn may_fall_short(program: &Program, id: TableId, depth: u8) -> bool {
    let table = &program.tables[id];
    let is_checked = |column: &ColumnId| table.is_checked(*column);
    let is_shared = |column: &ColumnId| table.links.iter().filter(|link| link.key.columns.contains(column)).count() > 1;
    let is_tight = |key: &crate::schema::UniqueKey| {
        let columns = key.columns();
        let is_odd = key.filter.is_some()
            || key.plain_columns().is_none()
            || columns.iter().any(is_checked)
            || table.links.iter().any(|link| link.key.parent == id);
        is_odd && columns.iter().all(|column| table.columns[*column].step != Step::Counter)
    };
    let mut parents = table.links.iter().filter(|link| link.key.parent != id && table.table.requires(&link.key));
    table.needs_oracle()
        || table.table.keys.iter().any(is_tight)
        || table.links.iter().flat_map(|link| &link.key.columns).any(|column| is_shared(column) || is_checked(column))
        || (depth > 0 && parents.any(|link| may_fall_short(program, link.key.parent, depth / 2)))
}

/// The settings of a column's line, and the reason.
fn choice(program: &Program, table: &TablePlan, id: ColumnId) -> (Vec<String>, String) {
    let (planned, column) = (&table.columns[id], &table.table.columns[id]);
    let approval =
        planned.learned.as_ref().filter(|learned| learned.keeps_values()).map(|_| r#"keep = "common""#.to_owned());
    let reason = match planned.step {
        Step::Database => "left to the database".into(),
        Step::Counter => "counts up".into(),
        Step::Ordinal => "counts the rows under each parent".into(),
        Step::Requested => "copied from the source, as a lookup's".into(),
        Step::Linked => references(program, table, id),
        Step::Draw if planned.content().is_some() => learned(planned),
        Step::Draw if planned.nulls >= 1.0 => "can only be NULL".into(),
        Step::Draw if approval.is_some() => format!("any {}", column.declared),
        Step::Draw => return made_up(table, id),
    };
    (approval.into_iter().collect(), reason)
}

fn references(program: &Program, table: &TablePlan, id: ColumnId) -> String {
    let keys = table.table.foreign_keys.iter().filter(|key| key.written().any(|column| column == id));
    let described = keys.map(|key| {
        let parent = &program.schema.tables[key.parent];
        let note = match key.is_inferred {
            true if memberships::is_membership(&table.table, key) => " (learned)",
            true => " (inferred; references = false denies it)",
            false => "",
        };
        format!("{}.{}{note}", parent.name, parent.column_names(&key.parent_columns).join("+"))
    });
    format!("refers to {}", described.collect::<Vec<_>>().join(" or "))
}

fn learned(planned: &ColumnPlan) -> String {
    let Some(content) = planned.content() else { return String::new() };
    let has = |test: fn(&Level) -> bool| content.levels.iter().any(test);
    let rest = match &content.rest {
        Shape::MadeUp { item: Some(item), .. } => format!("made up as {item}, which its values look like"),
        Shape::MadeUp { .. } => planned.item.map_or("made up".into(), |item| format!("made up as {}", item.name)),
        Shape::Codes { .. } => "codes in its format".into(),
        Shape::Array { .. } | Shape::Document(_) => "its structure".into(),
    };
    let rule = planned.rule().map(|rule| match rule {
        Rule::Copies { .. } => "a copy of another column",
        Rule::Equals(_) => "computed from other columns",
        Rule::Follows { .. } | Rule::Names { .. } | Rule::Within { .. } => "decided by other columns",
        Rule::Totals { .. } => "a total of its children",
        Rule::Walks { .. } => "a walk through its states under each parent",
        Rule::SharesTotal { .. } => "a share of its parent's total",
        Rule::PreviousState { .. } => "the state before, in a walk",
        Rule::EndsPeriod { .. } => "it ends a period that overlaps no other under its parent",
        Rule::Documents { .. } => "a shape for each value of another column",
        Rule::Numbers { .. } => "numbered under each parent",
        Rule::Balances { .. } | Rule::Signs { .. } => "it balances under each parent",
        Rule::OnePerParent { .. } => "one of a kind under each parent",
    });
    let parts = [
        rule,
        has(|level| matches!(level, Level::Kept(_))).then_some("its common values"),
        has(|level| matches!(level, Level::Between(..))).then_some("its distribution"),
        has(|level| matches!(level, Level::Other | Level::StandIn(_))).then_some(&rest),
        (planned.nulls > 0.0).then_some("its NULLs"),
    ];
    format!("learned: {}", parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
}

fn made_up(table: &TablePlan, id: ColumnId) -> (Vec<String>, String) {
    let (planned, column) = (&table.columns[id], &table.table.columns[id]);
    let nulls = (planned.nulls > 0.0).then(|| format!("nulls = {}", planned.nulls));
    let (generator, reason) = match (&planned.domain.listed, items::weigh(&table.table, id)) {
        (Some(listed), _) if column.ty != Type::Bool => {
            let weighted = listed
                .iter()
                .zip(usual_weights(listed.len()))
                .map(|(value, weight)| format!("{} = {weight}", quoted_key(&value.to_string())));
            let is_plain = listed.len() <= MOST_VALUES
                && planned.relation.is_none()
                && listed.iter().all(|value| {
                    column.ty.receive(&crate::core::value::Value::text(value.to_string())).as_ref() == Some(value)
                });
            (
                is_plain.then(|| format!("values = {{ {} }}", weighted.collect::<Vec<_>>().join(", "))),
                "the values that its type and CHECKs allow".into(),
            )
        }
        (_, Some(choice)) => {
            let relation = match &planned.relation {
                Some(Relation::After(earlier) | Relation::EndOfMeeting(earlier)) => {
                    format!("; after {}", table.table.columns[*earlier].name)
                }
                Some(Relation::Follows(_)) => {
                    format!("; agrees with {}", table.table.column_names(&planned.reads).join(", "))
                }
                Some(Relation::AfterParents(_)) => "; after its parents".into(),
                Some(Relation::SameAsParent(_)) => "; as its parent's".into(),
                None => String::new(),
            };
            (
                Some(format!("item = {}", quoted(choice.item.name))),
                format!("by {} ({:.0}% sure){relation}", choice.reasons.join(", "), 100.0 * choice.confidence),
            )
        }
        _ => (None, format!("any {}; nothing points to an item", column.declared)),
    };
    (generator.into_iter().chain(nulls).collect(), reason)
}
