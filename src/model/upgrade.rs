//! The content of an older model file, rewritten as the current version stores it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Result, Value as Json};

use super::{Aggregate, TermId, start_of_year, year_of};
use crate::privacy::Public;
use crate::schema::Expr;

/// Versions 1 and 2 had a language of their own for formulas and aggregates.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldFormula {
    Term(TermId),
    Number(f64),
    Plus(Box<Self>, Box<Self>),
    Minus(Box<Self>, Box<Self>),
    Times(Box<Self>, Box<Self>),
    Over(Box<Self>, Box<Self>),
    YearOf(TermId),
    NewYear(TermId),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldAggregate {
    Sum(Vec<OldFactor>),
    Latest(String),
    Last { column: String, states: Vec<Public> },
}

#[derive(Deserialize)]
struct OldFactor {
    column: String,
}

pub fn upgrade(content: &mut Json, version: u64) -> Result<()> {
    if version < 2 {
        mark_instants(content);
    }
    if version < 3 {
        for path in
            ["columns/*/rule/equals", "columns/*/offset/from", "columns/*/bounds/*/from", "links/*/conditions/*/1/from"]
        {
            rewrite(content, path, formula)?;
        }
        rewrite(content, "columns/*/rule/totals/aggregate", aggregate)?;
    }
    Ok(())
}

/// Version 1 did not say which times are instants.
fn mark_instants(content: &mut Json) {
    let engine = content["engine"].clone();
    for column in select(content, "schema/tables/*/columns/*") {
        let declared = column["declared"].as_str().unwrap_or_default();
        let is_zoned = match engine.as_str() {
            Some("postgres") => declared.contains(" with time zone") || declared.starts_with("tstz"),
            Some("mysql") => declared.starts_with("timestamp"),
            _ => false,
        };
        column.as_object_mut().map(|column| column.insert("is_zoned".into(), is_zoned.into()));
    }
}

fn formula(old: OldFormula) -> Expr {
    match old {
        OldFormula::Term(term) => Expr::Column(term),
        OldFormula::Number(number) => Expr::float(number),
        OldFormula::Plus(left, right) => formula(*left) + formula(*right),
        OldFormula::Minus(left, right) => formula(*left) - formula(*right),
        OldFormula::Times(left, right) => formula(*left) * formula(*right),
        OldFormula::Over(left, right) => formula(*left) / formula(*right),
        OldFormula::YearOf(term) => year_of(term),
        OldFormula::NewYear(term) => start_of_year(term),
    }
}

fn aggregate(old: OldAggregate) -> Aggregate {
    match old {
        OldAggregate::Sum(factors) => Aggregate::sum_of_products(factors.into_iter().map(|own| own.column).collect()),
        OldAggregate::Latest(column) => Aggregate::latest(column),
        OldAggregate::Last { column, states } => {
            Aggregate::last_state(column, states.into_iter().filter(|state| state.is_present()).collect())
        }
    }
}

/// `path` starts at a table of the model.
fn rewrite<Old: DeserializeOwned, New: Serialize>(
    content: &mut Json,
    path: &str,
    convert: fn(Old) -> New,
) -> Result<()> {
    for part in select(content, &format!("model/tables/*/{path}")) {
        *part = serde_json::to_value(convert(serde_json::from_value(part.take())?))?;
    }
    Ok(())
}

/// As a JSON pointer does, with `*` for every element of a list.
fn select<'j>(json: &'j mut Json, path: &str) -> Vec<&'j mut Json> {
    path.split('/').fold(vec![json], |found, step| match step {
        "*" => found.into_iter().filter_map(Json::as_array_mut).flatten().collect(),
        _ => found.into_iter().filter_map(|json| json.pointer_mut(&format!("/{step}"))).collect(),
    })
}
