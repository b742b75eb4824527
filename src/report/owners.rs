//! Values that few of the source's owners have, and that the target has too.
//!
//! They are found from the rows alone. What the privacy filter made of them is not asked, since it is what is on trial.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use serde_json::Value as Json;

use super::Subject;
use super::figures::Shared;
use super::side::Sample;
use crate::core::random::Address;
use crate::core::value::Value;
use crate::items::{self, Maker, Privacy};
use crate::learn::OwnerIds;
use crate::model::column_of;
use crate::schema::{Column, ColumnId, Table, Type};
use crate::solve::static_domain;

const FEWEST_OWNERS: usize = 5;
const FEWEST_ROWS: usize = 5;
/// A value that has leaked is about as common in the target as in the source.
const LEAST_RATIO: f64 = 0.25;
/// In so many of the target's rows, it counts however common it is in the source.
const ENOUGH_ROWS: f64 = 10.0;
/// Chance explains a value that is up to this many times as common as among made-up ones.
const MOST_EXCESS: f64 = 10.0;
const SHORTEST_TEXT: usize = 4;
const CONTROLS: u64 = 20_000;
/// How many steps to each side of a number show whether the target has its neighbours too.
const REACH: i64 = 10;

/// Something in a cell that can be told from other cells.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Token {
    /// With the name of the column or the JSON key that holds it.
    Text(String, String),
    /// In ten-thousandths.
    Number(String, i64),
    Prefix(String),
    Key(String),
}

/// `owners` has, for each owner that the source's rows reach, which one each row has.
pub fn owner_values(subject: &Subject, source: &Sample, owners: &[OwnerIds], target: &Sample) -> Vec<Shared> {
    let table = target.table;
    let is_open = |id: &ColumnId| {
        let column = &table.columns[*id];
        // The schema itself may list the values, and a total or a key follows from other columns.
        let is_computed = subject
            .learned
            .column(&column.name)
            .is_some_and(|own| own.rule.as_ref().is_some_and(|rule| rule.is_computed()));
        let is_drawn = !table.is_linked(*id) && column.generated.is_none() && column.sequence.is_none();
        !owners.is_empty() && is_drawn && !is_computed && static_domain(table, *id, 0).listed.is_none()
    };
    let compare = |id: ColumnId| {
        let name = &table.columns[id].name;
        let (real, made) =
            (rows_by_token(source, column_of(source.table, name)?, name), rows_by_token(target, id, name));
        let is_confined = |rows: &[usize]| {
            let count = |ids: &OwnerIds| rows.iter().map(|row| ids[*row].ok_or(*row)).collect::<HashSet<_>>().len();
            rows.len() >= FEWEST_ROWS && owners.iter().any(|ids| count(ids) < FEWEST_OWNERS)
        };
        let may_pass = |token: &Token| subject.has_real_numbers && matches!(token, Token::Number(..));
        let confined: Vec<_> = real.iter().filter(|(token, rows)| !may_pass(token) && is_confined(rows)).collect();
        let is_as_common = |(token, rows): &&(&Token, &Vec<usize>)| {
            let expected = rows.len() as f64 * target.rows.len() as f64 / source.rows.len() as f64;
            made.get(token).is_some_and(|own| own.len() as f64 >= (LEAST_RATIO * expected).clamp(2.0, ENOUGH_ROWS))
        };
        let (rows, controls) = (target.rows.len(), HashMap::new());
        let mut chance = Chance { subject, table, column: id, real: &real, made: &made, rows, controls };
        let matches = confined.iter().filter(is_as_common).filter(|(token, _)| !chance.explains(token)).count();
        let is_approved = subject.has_copies || subject.lets_through(id) || subject.is_stated(name);
        let columns = vec![name.clone()];
        (matches > 0).then(|| Shared::new(columns, (matches, made.len()), 0.0, true, is_approved))
    };
    (0..table.columns.len()).into_par_iter().filter(is_open).filter_map(compare).collect()
}

fn rows_by_token(sample: &Sample, id: ColumnId, name: &str) -> HashMap<Token, Vec<usize>> {
    let mut rows: HashMap<_, Vec<_>> = HashMap::new();
    for (place, row) in sample.rows.iter().enumerate() {
        let mut own = HashSet::new();
        tokens(name, &row[id], &mut own);
        own.into_iter().for_each(|token| rows.entry(token).or_default().push(place));
    }
    rows
}

fn tokens(name: &str, value: &Value, found: &mut HashSet<Token>) {
    let parsed =
        value.as_str().filter(|text| text.starts_with(['{', '['])).and_then(|_| value.to_json()).map(Value::json);
    match parsed.as_ref().unwrap_or(value) {
        Value::Array(items) => items.iter().for_each(|item| tokens(name, item, found)),
        Value::Json(json) => match &**json {
            Json::Object(members) => {
                for (key, member) in members {
                    found.extend((key.len() >= SHORTEST_TEXT).then(|| Token::Key(key.clone())));
                    tokens(key, &Value::from_json_leaf(member), found);
                }
            }
            Json::Array(items) => items.iter().for_each(|item| tokens(name, &Value::from_json_leaf(item), found)),
            leaf => tokens(name, &Value::from_json_leaf(leaf), found),
        },
        Value::Text(text) if text.len() >= SHORTEST_TEXT && value.micros().is_none() => {
            let head = text.find(|symbol: char| !symbol.is_alphabetic()).map(|end| &text[..end]);
            let is_code = !text.contains(' ') && text.contains(|symbol: char| symbol.is_ascii_digit());
            found.extend(head.filter(|head| is_code && head.len() >= 2).map(|head| Token::Prefix(head.into())));
            found.insert(Token::Text(name.into(), text.to_string()));
        }
        Value::Int(_) | Value::Decimal(_) | Value::Float(_) => {
            found.extend(value.magnitude().map(|number| Token::Number(name.into(), (number * 1e4).round() as i64)));
        }
        _ => {}
    }
}

/// Tells the matches that made-up values would give anyway.
struct Chance<'a> {
    subject: &'a Subject<'a>,
    table: &'a Table,
    column: ColumnId,
    real: &'a HashMap<Token, Vec<usize>>,
    made: &'a HashMap<Token, Vec<usize>>,
    /// In the target's sample.
    rows: usize,
    /// For the column and each JSON key, how often a token is made up without a source. None where anything may be.
    controls: HashMap<String, Option<HashMap<Token, u64>>>,
}

impl Chance<'_> {
    fn explains(&mut self, token: &Token) -> bool {
        let name = match token {
            Token::Number(name, number) => return self.is_among_neighbours(name, *number),
            Token::Text(name, _) => name,
            Token::Prefix(_) | Token::Key(_) => &self.table.columns[self.column].name,
        };
        if !self.controls.contains_key(name) {
            self.controls.insert(name.clone(), self.control(name));
        }
        let expected = |count: &u64| *count as f64 / CONTROLS as f64 * self.rows as f64;
        let is_usual = |count: &u64| self.made[token].len() as f64 <= (MOST_EXCESS * expected(count)).max(ENOUGH_ROWS);
        self.controls[name].as_ref().is_none_or(|control| control.get(token).is_some_and(is_usual))
    }

    /// A number that is drawn from a range has others close by, or stands among many that the source lacks.
    fn is_among_neighbours(&self, name: &str, number: i64) -> bool {
        let own = |(token, rows): (&Token, &Vec<usize>)| match token {
            Token::Number(holder, number) if holder == name => {
                Some((*number, rows.len(), self.real.contains_key(token)))
            }
            _ => None,
        };
        let numbers: Vec<_> = self.made.iter().filter_map(own).collect();
        let count = numbers.iter().find(|(own, ..)| *own == number).map_or(0, |(_, count, _)| *count);
        let step = (0..10).map(|power| 10_i64.pow(power)).rfind(|step| number % step == 0).unwrap_or(1);
        let is_near = |other: i64| {
            other != number
                && other.abs_diff(number) <= (if number.abs() < 100 * step { 1 } else { REACH } * step) as u64
        };
        let rivals = numbers.iter().filter(|(other, rows, is_real)| (is_near(*other) || !is_real) && rows * 4 >= count);
        number == 0 || rivals.count() > 0
    }

    fn control(&self, name: &str) -> Option<HashMap<Token, u64>> {
        let member =
            Table { columns: vec![Column::new(name, Type::TEXT, "")], ..Table::named(self.table.name.clone()) };
        let (table, id) =
            if self.table.columns[self.column].name == name { (self.table, self.column) } else { (&member, 0) };
        let (item, mut ty) = (items::choose(table, id), &table.columns[id].ty);
        // People and places are made from lists that real ones are on too, and have checks of their own.
        if item.is_some_and(|item| item.is_of_the_person() || matches!(item.privacy, Privacy::Place)) {
            return None;
        }
        while let Type::Array(element) = ty {
            ty = element;
        }
        let (mut found, mut own) = (HashMap::new(), HashSet::new());
        for row in (0..CONTROLS).map(Address::root) {
            let stream = &mut row.stream();
            let maker = &mut Maker { locales: self.subject.locales, ..Maker::new(stream, row, ty, 0) };
            let value = if let Some(item) = item { ty.fit((item.make)(maker)) } else { items::by_type(maker) };
            tokens(name, &value.unwrap_or_default(), &mut own);
            own.drain().for_each(|token| *found.entry(token).or_default() += 1);
        }
        Some(found)
    }
}
