//! The model's rules, tried on one side's rows.

use std::collections::{HashMap, HashSet};

use super::Tried;
use crate::core::error::Result;
use crate::core::random::fingerprint;
use crate::core::value::{Row, Value};
use crate::learn::key_hash;
use crate::model::{
    Bound, ColumnModel, JsonReference, LinkModel, LinkRule, Referent, Rule, TableModel, TermId, column_of, evaluate,
    position,
};
use crate::profile::quoted;
use crate::report::Subject;
use crate::report::figures::{RuleKind, Tally};
use crate::report::side::{Sample, View};
use crate::report::spelling::{self, column_line, identifier, table_line};

use crate::schema::Expr;

const MOST_DOCUMENTS: usize = 2000;

struct Trial<'a> {
    model: &'a TableModel,
    sample: Sample<'a>,
    terms: HashMap<TermId, Vec<Value>>,
    cyclic: &'a [String],
    tried: Vec<Tried>,
}

pub(super) fn try_out(subject: &Subject, view: &mut View) -> Result<Vec<Tried>> {
    let (model, mut terms) = (subject.learned, HashMap::new());
    let of_columns = model.columns.iter().flat_map(|column| {
        column
            .rule
            .iter()
            .flat_map(Rule::terms)
            .chain(column.presence.iter().map(|own| own.term))
            .chain(column.bounds.iter().flat_map(|bound| bound.from.columns()))
    });
    let read: std::collections::BTreeSet<_> = of_columns.chain(model.links.iter().flat_map(LinkModel::terms)).collect();
    for (id, term) in read.into_iter().filter_map(|id| Some((id, model.terms.get(&id)?))) {
        terms.extend(view.term(term)?.map(|cells| (id, cells)));
    }
    let mut trial = Trial { model, sample: view.sample(), terms, cyclic: subject.cyclic, tried: Vec::new() };
    for column in &model.columns {
        // The profile's generator replaces what was learned.
        if column_of(view.table, &column.name).is_some() && !subject.is_stated(&column.name) {
            trial.column(column);
            trial.totals(column, view)?;
            trial.references(column, view)?;
        }
    }
    model.links.iter().for_each(|link| trial.link(link));
    model.unique.iter().for_each(|columns| _ = trial.unique(columns));
    Ok(trial.tried)
}

impl Trial<'_> {
    fn add(&mut self, rule: String, is_exact: bool, profile_line: Option<String>, tally: Tally) {
        self.tried.push(Tried { is_exact, profile_line, ..Tried::learned(rule, RuleKind::Other, tally) });
    }

    /// Adds a rule that a profile could state as it is.
    fn add_condition(&mut self, rule: String, read: &[TermId], tally: Tally) {
        let line = table_line(&self.sample.table.name.to_string(), &format!("rules = [{}]", quoted(&rule)));
        let passed = read
            .iter()
            .filter_map(|term| self.model.terms.get(term))
            .flat_map(|term| &term.via)
            .filter_map(|link| link.rsplit(" -> ").next());
        let crosses_cycle = passed
            .into_iter()
            .any(|table| self.model.name.to_string() == table || self.cyclic.iter().any(|cyclic| cyclic == table));
        self.tried.push(Tried {
            crosses_cycle,
            profile_line: Some(line),
            ..Tried::learned(rule, RuleKind::Other, tally)
        });
    }

    fn cell(&self, term: TermId, row: usize) -> Option<&Value> {
        self.terms.get(&term).map(|cells| &cells[row]).filter(|cell| cell.is_present())
    }

    fn point(&self, formula: &Expr, row: usize) -> Option<f64> {
        evaluate(formula, &|term| position(self.cell(term, row)?))
    }

    fn tally(&self, holds: impl Fn(usize) -> Option<bool>) -> Tally {
        (0..self.sample.rows.len()).map(holds).collect()
    }

    fn column(&mut self, model: &ColumnModel) -> Option<()> {
        let (rows, id, name) =
            (self.sample.rows.clone(), column_of(self.sample.table, &model.name)?, identifier(&model.name));
        let expression = |trial: &Self, text: &str| {
            column_line(trial.sample.table, &model.name, &format!("expr = {}", quoted(text)))
        };
        match &model.rule {
            Some(Rule::Equals(formula)) => {
                let (scale, text) = (model.content.as_ref()?.scale?, spelling::formula(self.model, formula));
                let is_near = |point: f64, computed: f64| {
                    (point - computed).abs() <= 0.501 * scale.tick() + 1e-6 * point.abs().min(1e5)
                };
                let tally = self.tally(|row| Some(is_near(position(&rows[row][id])?, self.point(formula, row)?)));
                // A formula counts time in seconds, which SQL does not.
                let is_numeric = |term: &TermId| {
                    self.terms.get(term).is_some_and(|cells| cells.iter().all(|cell| cell.micros().is_none()))
                };
                let is_sql = matches!(formula.columns()[..], [term] if spelling::is_part_of_date(formula, term))
                    || formula.columns().iter().all(is_numeric);
                let line = is_sql.then(|| expression(self, &format!("round({text}, {})", scale.places)));
                self.add(format!("{name} = {text}"), true, line, tally);
            }
            Some(Rule::Copies { term, share: 1.0 }) => {
                let (text, tally) = (
                    spelling::term(self.model, *term),
                    self.tally(|row| Some(rows[row][id].is_same(self.cell(*term, row)?))),
                );
                self.add(format!("{name} = {text}"), false, Some(expression(self, &text)), tally);
            }
            Some(Rule::SharesTotal { link, term }) if self.sample.total == rows.len() as u64 => {
                let link = self.model.links.iter().find(|own| own.name == *link)?;
                let key: Vec<_> =
                    link.columns.iter().map(|name| column_of(self.sample.table, name)).collect::<Option<_>>()?;
                let mut left = HashMap::new();
                for (place, row) in rows.iter().enumerate() {
                    *left.entry(key_hash(row, &key)).or_insert(position(self.cell(*term, place)?)?) -=
                        position(&row[id])?;
                }
                let rule = format!("{name} adds up to {}", spelling::term(self.model, *term));
                self.add(rule, false, None, left.values().map(|left| Some(left.abs() < 1e-4)).collect());
            }
            Some(Rule::Follows { terms, .. }) => self.follows(&name, terms, |row| fingerprint([&rows[row][id]])),
            _ => {}
        }
        if let Some(presence) = &model.presence {
            let status = |row: usize| presence.demands(&self.terms.get(&presence.term)?[row]);
            let tally = self.tally(|row| Some(status(row)? == rows[row][id].is_present()));
            self.add(
                format!("{} decides whether {name} is NULL", spelling::term(self.model, presence.term)),
                false,
                None,
                tally,
            );
        }
        let is_creation = self.model.timeline.as_ref().is_some_and(|own| own.column == model.name);
        let known = self.tried.len();
        model.bounds.iter().for_each(|bound| _ = self.order(&name, bound, |_, row| position(&rows[row][id])));
        self.tried[known..].iter_mut().filter(|_| is_creation).for_each(|tried| tried.kind = RuleKind::Time);
        Some(())
    }

    fn order(&mut self, subject: &str, bound: &Bound, point: impl Fn(&Self, usize) -> Option<f64>) -> Option<()> {
        let rule = spelling::order(self.model, subject, bound)?;
        let holds =
            |gap: f64| gap >= bound.least.unwrap_or(f64::MIN) - 1e-6 && gap <= bound.most.unwrap_or(f64::MAX) + 1e-6;
        self.add_condition(
            rule,
            &bound.from.columns(),
            self.tally(|row| Some(holds(point(self, row)? - self.point(&bound.from, row)?))),
        );
        Some(())
    }

    /// A row holds if it agrees with most of those that share its terms.
    fn follows(&mut self, subject: &str, terms: &[TermId], value: impl Fn(usize) -> u64) {
        let mut groups: HashMap<u64, HashMap<u64, u64>> = HashMap::new();
        for row in 0..self.sample.rows.len() {
            if let Some(given) = terms.iter().map(|term| self.cell(*term, row)).collect::<Option<Vec<_>>>() {
                *groups.entry(fingerprint(given)).or_default().entry(value(row)).or_default() += 1;
            }
        }
        let rows = groups.values().flat_map(HashMap::values).sum();
        let agreeing: u64 = groups.values().filter_map(|counts| counts.values().max()).sum();
        let names: Vec<_> = terms.iter().map(|term| spelling::term(self.model, *term)).collect();
        let tally = Tally { rows, broken: rows - agreeing };
        self.add(format!("{subject} follows from {}", names.join(", ")), false, None, tally);
    }

    fn totals(&mut self, model: &ColumnModel, view: &mut View) -> Result<()> {
        let (Some(Rule::Totals { family, aggregate, .. }), Some(scale)) =
            (&model.rule, model.content.as_ref().and_then(|content| content.scale))
        else {
            return Ok(());
        };
        let Some((families, totals)) = view.family_named(family)?.zip(self.sample.column(&model.name)) else {
            return Ok(());
        };
        let Some(expr) = aggregate.over(families.child) else { return Ok(()) };
        let holds = |(children, total): (Vec<&Row>, &Value)| {
            let sum = position(&aggregate.fold.of_rows(&expr, children.iter().copied(), 0))?;
            // Each line may have been rounded before it was added.
            let lines = if aggregate.columns.len() > 2 { children.len().max(1) } else { 1 };

            Some((position(total)? - sum).abs() <= 0.501 * scale.tick() * lines as f64 + 1e-6 * sum.abs().min(1e5))
        };
        let (text, tally) =
            (spelling::aggregate(families.child, aggregate), families.each().zip(totals).map(holds).collect());
        let line = column_line(self.sample.table, &model.name, &format!("expr = {}", quoted(&text)));
        self.add(format!("{} = {text}", identifier(&model.name)), true, Some(line), tally);
        Ok(())
    }

    fn references(&mut self, model: &ColumnModel, view: &mut View) -> Result<()> {
        let (rows, id) = (self.sample.rows.clone(), column_of(self.sample.table, &model.name).unwrap_or_default());
        for JsonReference { path, to, .. } in &model.references {
            let member = |row: &Row| {
                let document = row[id].to_json()?;
                let member =
                    path.iter().try_fold(&document, |json, key| json.get(&**key)).filter(|own| !own.is_null())?;
                Some(Value::from_json_leaf(member).to_string())
            };
            let members: Vec<_> = rows.iter().take(MOST_DOCUMENTS).map(member).collect();
            let (text, tally) = match to {
                Referent::Column(name) => {
                    let Some(own) = column_of(self.sample.table, name) else { continue };
                    let holds =
                        |(member, row): (&Option<String>, &Row)| Some(*member.as_ref()? == row[own].to_string());
                    (format!("is {}", identifier(name)), members.iter().zip(&*rows).map(holds).collect())
                }
                Referent::Table(name) => {
                    let Some(found) = view.keys_among(name, members.iter().flatten())? else { continue };
                    (
                        format!("names a row of {name}"),
                        members.iter().map(|own| Some(found.contains(own.as_ref()?))).collect(),
                    )
                }
            };
            let path: Vec<_> = path.iter().map(|key| key.get()).collect();
            self.add(format!("{} in {} {text}", path.join("."), identifier(&model.name)), false, None, tally);
        }
        Ok(())
    }

    fn link(&mut self, link: &LinkModel) {
        let (rows, key) = (
            self.sample.rows.clone(),
            link.columns.iter().map(|name| column_of(self.sample.table, name)).collect::<Option<Vec<_>>>(),
        );
        match (&link.rule, key) {
            (Some(LinkRule::Matches { theirs, ours }), _) => {
                let rule = format!("{} = {}", spelling::term(self.model, *theirs), spelling::term(self.model, *ours));
                self.add_condition(
                    rule,
                    &[*theirs, *ours],
                    self.tally(|row| Some(self.cell(*theirs, row)?.is_same(self.cell(*ours, row)?))),
                );
            }
            (Some(LinkRule::Follows(terms)), Some(key)) => {
                self.follows(&link.columns.join(", "), terms, |row| key_hash(&rows[row], &key).unwrap_or(0))
            }
            _ => {}
        }
        for (term, bound) in &link.conditions {
            self.order(&spelling::term(self.model, *term), bound, |trial, row| position(trial.cell(*term, row)?));
        }
    }

    fn unique(&mut self, names: &[String]) -> Option<()> {
        let (key, mut seen) =
            (names.iter().map(|name| column_of(self.sample.table, name)).collect::<Option<Vec<_>>>()?, HashSet::new());
        let tally = self.sample.rows.iter().map(|row| Some(seen.insert(key_hash(row, &key)?))).collect();
        let line = (names.len() == 1).then(|| column_line(self.sample.table, &names[0], "unique = true"));
        self.add(format!("({}) is unique", names.join(", ")), false, line, tally);
        Some(())
    }
}
