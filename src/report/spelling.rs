//! Learned rules in SQL, and profile lines that can be pasted at the top of a profile.

use crate::model::{Aggregate, Bound, Field, Filter, TableModel, TermId, part_of_date, start_of_day, start_of_year};
use crate::profile::quoted_key;
use crate::schema::{Expr, Function, Table};
use crate::solve::Fold;

pub fn table_line(table: &str, rest: &str) -> String {
    format!("tables.{}.{rest}", quoted_key(table))
}

pub fn column_line(table: &Table, column: &str, rest: &str) -> String {
    table_line(&table.name.to_string(), &format!("columns.{}.{rest}", quoted_key(column)))
}

pub fn identifier(name: &str) -> String {
    let is_bare = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_bare { name.into() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}

/// An ancestor goes by the last column of each key that leads to it.
pub fn term(model: &TableModel, id: TermId) -> String {
    let Some(term) = model.terms.get(&id) else { return String::new() };
    let (Field::Column(name) | Field::Children(name)) = &term.field;
    let keys = term.via.iter().filter_map(|link| link.split(" -> ").next()?.rsplit(", ").next());
    keys.chain([&**name]).map(identifier).collect::<Vec<_>>().join(".")
}

pub fn formula(model: &TableModel, own: &Expr) -> String {
    arithmetic(own, &|id| term(model, id))
}

/// Only what a rule can be learned to be.
fn arithmetic(expr: &Expr, name: &dyn Fn(usize) -> String) -> String {
    use Function::*;
    let plain = |side: &Expr| arithmetic(side, name);
    let operand = |side: &Expr| match side {
        Expr::Call(Add | Subtract | DivideExactly, _) => format!("({})", plain(side)),
        _ => plain(side),
    };
    match (expr, &expr.children()[..], &expr.columns()[..]) {
        (.., [id]) if *expr == start_of_day(*id) => format!("CAST({} AS date)", name(*id)),
        (Expr::Literal(number), ..) => number.to_string(),
        (Expr::Call(Add, _), [left, right], _) => format!("{} + {}", plain(left), plain(right)),
        (Expr::Call(Subtract, _), [left, right], _) => format!("{} - {}", plain(left), operand(right)),
        (Expr::Call(Coalesce, _), [left, right], _) => format!("coalesce({}, {})", plain(left), plain(right)),
        (Expr::Call(Multiply, _), [left, right], _) => format!("{} * {}", operand(left), operand(right)),
        (Expr::Call(DivideExactly, _), [left, right], _) => format!("1.0 * {} / {}", operand(left), operand(right)),
        (Expr::Call(Extract, _), [Expr::Literal(part), _], [id]) if is_part_of_date(expr, *id) => {
            format!("extract({part} FROM {})", name(*id))
        }
        (.., read) => read.iter().map(|id| name(*id)).collect(),
    }
}

pub fn is_part_of_date(formula: &Expr, term: TermId) -> bool {
    matches!(formula.children()[..], [Expr::Literal(part), _] if *formula == part_of_date(term, &part.to_string()))
}

/// None for a bound on both sides, which limits a gap rather than stating an order.
pub fn order(model: &TableModel, subject: &str, bound: &Bound) -> Option<String> {
    let sign = match (bound.least, bound.most) {
        (Some(0.0), None) => ">=",
        (Some(_), None) => ">",
        (None, Some(0.0)) => "<=",
        (None, Some(_)) => "<",
        _ => return None,
    };
    Some(match bound.from.columns()[..] {
        [year] if bound.from == start_of_year(year) => format!(
            "extract(year FROM {subject}) {} {}",
            if bound.least.is_some() { ">=" } else { "<" },
            term(model, year)
        ),
        _ => format!("{subject} {sign} {}", formula(model, &bound.from)),
    })
}

pub fn aggregate(child: &Table, own: &Aggregate) -> String {
    let table = identifier(&child.name.name);
    let argument = arithmetic(&own.expr, &|place| format!("{table}.{}", identifier(&own.columns[place])));
    let Some(Filter { column, value, is_negated }) = &own.filter else {
        return if own.fold == Fold::Count {
            format!("count({table})")
        } else {
            format!("{}({argument})", own.fold.name())
        };
    };
    let (column, literal) = (
        identifier(column),
        if value.as_str().is_some() {
            format!("'{}'", value.to_string().replace('\'', "''"))
        } else {
            value.to_string()
        },
    );
    let test = match (value.is_null(), is_negated) {
        (true, _) => format!("IS {}NULL", if *is_negated { "NOT " } else { "" }),
        (_, true) => format!("IS DISTINCT FROM {literal}"),
        _ => format!("= {literal}"),
    };
    format!("{}(CASE WHEN {table}.{column} {test} THEN {argument} END)", own.fold.name())
}
