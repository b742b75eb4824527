//! The keys that a profile may have. They are checked, and put in lower case, before any database is opened.

use super::node::{Data, Node};
use crate::core::error::Result;
use crate::schema::names::among;

const FILE: &str = "version locale owner tenant conventions include items tables before after ensure";
const TABLE: &str = "rows columns per rules skip where keep fixed before after tree outputs tenant conventions";
pub const GENERATORS: &str = "item value range pattern template default values file query command normal gamma binomial \
    lognormal exponential poisson zipf permutation combination groups expr password array object machine grammar \
    hierarchy closure position one_per";
/// Each with the generators that it may stand beside.
pub const COMPANIONS: [(&str, &str); 5] = [
    ("from", "hierarchy position"),
    ("column", "file query item"),
    ("sampling", "values file query command item"),
    ("separator", "permutation combination groups"),
    ("format", "password"),
];
const GOAL: &str = "query at_least";
const PART: &str = "nulls";
const COLUMN: &str = "nulls unique keep personal references by";
const ITEM: &str = "nulls unique keep personal names";
const PARAMETERS: [(&str, &str); 12] = [
    ("machine", "start final next parent time"),
    ("grammar", "start rules length depth"),
    ("normal", "mean sd"),
    ("gamma", "shape scale rate"),
    ("binomial", "n p"),
    ("lognormal", "mean sd median mu sigma"),
    ("exponential", "mean rate lambda"),
    ("poisson", "mean lambda"),
    ("zipf", "n s exponent"),
    ("permutation", "of length replacement separator"),
    ("combination", "of length replacement separator"),
    ("array", "of length"),
];

pub fn check_file(root: &mut Node) -> Result<()> {
    for node in keys(root, FILE)? {
        match &*node.key {
            "items" => children(node)?.iter_mut().try_for_each(|item| check_column(item, ITEM))?,
            "tables" => children(node)?.iter_mut().try_for_each(check_table)?,
            "ensure" => match &mut node.data {
                Data::List(goals) => goals.iter_mut().try_for_each(|goal| keys(goal, GOAL).map(drop))?,
                _ => drop(keys(node, GOAL)?),
            },
            _ => {}
        }
    }
    Ok(())
}

pub fn generator(column: &Node) -> Option<&Node> {
    column.entries().ok()?.iter().rfind(|node| among(&node.key, GENERATORS))
}

fn check_table(table: &mut Node) -> Result<()> {
    for node in keys(table, TABLE)? {
        match &*node.key {
            "columns" => children(node)?.iter_mut().try_for_each(|column| check_column(column, COLUMN))?,
            "tree" => drop(keys(node, "size height parent")?),
            "per" => children(node)?.iter_mut().try_for_each(check_counts)?,
            _ => {}
        }
    }
    Ok(())
}

fn check_counts(counts: &mut Node) -> Result<()> {
    if matches!(counts.data, Data::Table(_)) { keys(counts, "min max").map(drop) } else { Ok(()) }
}

fn check_column(column: &mut Node, others: &str) -> Result<()> {
    if column.entries().is_err() {
        return Err(column.expected(r#"a table, as in { item = "email" } or { value = 1 }"#));
    }
    let companions = COMPANIONS.map(|(name, _)| name).join(" ");
    let entries = keys(column, &format!("{GENERATORS} {companions} {others}"))?;
    let generators: Vec<_> =
        entries.iter().filter(|node| among(&node.key, GENERATORS)).map(|node| node.key.clone()).collect();
    for node in entries {
        if generators.len() > 1 && generators[1] == node.key {
            return Err(node.error(format_args!("{} and {} cannot both fill one column", generators[0], node.key)));
        }
        let partners = COMPANIONS.iter().find(|(name, _)| *name == node.key).map(|(_, partners)| partners);
        if let Some(partners) =
            partners.filter(|partners| !generators.iter().any(|generator| among(generator, partners)))
        {
            return Err(node.error(format_args!(
                "{} goes with {}",
                node.key,
                partners.trim_end_matches(" item").replace(' ', " or ")
            )));
        }
        check_parameters(node)?;
    }
    Ok(())
}

fn check_parameters(generator: &mut Node) -> Result<()> {
    match PARAMETERS.iter().find(|(name, _)| *name == generator.key) {
        _ if generator.key == "object" => {
            children(generator)?.iter_mut().try_for_each(|member| check_column(member, PART))
        }
        Some(("poisson" | "exponential", _)) if generator.number().is_ok() => Ok(()),
        Some((name, parameters)) => {
            keys(generator, parameters)?.iter_mut().try_for_each(|node| match (*name, &*node.key) {
                ("array", "of") => check_column(node, PART),
                ("array", _) | ("grammar", "length" | "depth") => check_counts(node),
                _ => Ok(()),
            })
        }
        None => Ok(()),
    }
}

fn children(node: &mut Node) -> Result<&mut [Node]> {
    node.entries()?;
    Ok(if let Data::Table(entries) = &mut node.data { entries } else { &mut [] })
}

fn keys<'a>(node: &'a mut Node, known: &str) -> Result<&'a mut [Node]> {
    let entries = children(node)?;
    for entry in &mut *entries {
        if !among(&entry.key.to_lowercase(), known) {
            return Err(entry.unknown("key", &entry.key, known.split_whitespace()));
        }
        entry.key = entry.key.to_lowercase();
    }
    Ok(entries)
}
