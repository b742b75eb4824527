//! Narrowing by what a predicate says of a value's shape: its length, its pattern, or the parts of a document.

use std::sync::Arc;

use super::Narrower;
use super::order::{bound, ticks_where};
use crate::core::value::Value;
use crate::schema::Function::*;
use crate::schema::{Comparison, Expr, Pattern, Type};
use crate::solve::Domain;
use crate::solve::domain::{Demand, JsonDemand};

impl Narrower<'_> {
    /// A predicate other than a comparison.
    pub(super) fn shape(&mut self, domain: Domain, expr: &Expr, wanted: bool) -> Domain {
        let known = |term| self.context().value(term).ok().filter(Value::is_present);
        let presence = |present| if present { JsonDemand::Present } else { JsonDemand::Absent };
        let demand = match expr {
            Expr::Matches(subject, pattern) => {
                let demand = if wanted { Demand::Matches(pattern.clone()) } else { Demand::Avoids(pattern.clone()) };
                match self.json_path(subject).filter(|path| !path.is_empty()) {
                    Some(path) => Some(scalar(path, Type::TEXT, |leaf| leaf.demanding(demand))),
                    None => self.reads_subject(subject).then_some(demand),
                }
            }
            Expr::IsNull(inner) => match inner.unwrapped() {
                Expr::Call(function, args)
                    if !wanted && args.iter().any(|arg| self.is_subject(arg)) && held_as(*function).is_some() =>
                {
                    held_as(*function).map(Demand::HeldAs)
                }
                other => self
                    .json_path(other)
                    .filter(|path| !path.is_empty())
                    .map(|path| Demand::Json(path, presence(!wanted))),
            },
            Expr::Call(function, args) => match (function, args.as_slice()) {
                (JsonHasKey, [document, key]) => self.json_path(document).zip(known(key)).map(|(mut path, key)| {
                    path.push(key);
                    Demand::Json(path, presence(wanted))
                }),
                _ if !wanted => None,
                (JsonValid, [document]) if self.is_subject(document) => Some(Demand::HeldAs(Type::Json)),
                (Contains, [outer, inner]) if self.is_subject(inner) => match known(outer) {
                    Some(Value::Range(limits)) if self.ty.grid().is_some() => {
                        let from = self.bound_if_present(domain, Comparison::GreaterOrEqual, &limits[0]);
                        return self.bound_if_present(from, Comparison::Less, &limits[1]);
                    }
                    other => other.map(Demand::Within),
                },
                (Contains | Overlaps, [outer, inner]) if self.is_subject(outer) => known(inner).map(Demand::Includes),
                (StartsWith, [text, prefix]) if self.is_subject(text) => {
                    known(prefix).and_then(|prefix| affix("^{}", &prefix))
                }
                _ => None,
            },
            _ => None,
        };
        demand.into_iter().fold(domain, Domain::demanding)
    }

    fn bound_if_present(&mut self, domain: Domain, comparison: Comparison, limit: &Value) -> Domain {
        if limit.is_present() { self.bound(domain, comparison, limit) } else { domain }
    }

    /// A comparison with the column on both sides.
    pub(super) fn shape_or_bisect(
        &mut self,
        domain: Domain,
        comparison: Comparison,
        left: &Expr,
        right: &Expr,
    ) -> Domain {
        let image = [(left, right), (right, left)].into_iter().find(|(side, _)| self.is_subject(side));
        match image.map(|(_, image)| image.unwrapped()) {
            Some(image) if comparison == Comparison::Equal => {
                let held = if let Expr::Call(function, _) = image { held_as(*function) } else { None };
                let domain =
                    held.filter(|_| self.ty.is_text()).map(Demand::HeldAs).into_iter().fold(domain, Domain::demanding);
                domain.demanding(Demand::FixedUnder(image.clone()))
            }
            _ => self.bisect(domain, comparison, left, right),
        }
    }

    /// A function of the column, compared with a known limit.
    pub(super) fn bound_term(
        &mut self,
        mut domain: Domain,
        comparison: Comparison,
        term: &Expr,
        limit: &Value,
    ) -> Domain {
        let counts =
            || Type::BIGINT.grid()?.neighbours(limit).map(|(below, above)| ticks_where(comparison, below, above));
        let is_equal = comparison == Comparison::Equal;
        if let Some(path) = self.json_path(term).filter(|path| !path.is_empty()) {
            let ty = scalar_type(term, limit);
            return domain.demanding(scalar(path, ty.clone(), |leaf| bound(leaf, &ty, comparison, limit)));
        }
        let Expr::Call(function, args) = term.unwrapped() else {
            return self.bisect(domain, comparison, term, &Expr::Literal(limit.clone()));
        };
        let demand = match (function, args.as_slice()) {
            (Length | ByteLength | ArrayLength, [measured, ..]) if self.is_mostly_subject(measured) => {
                domain.lengths = counts().map_or(domain.lengths.clone(), |counts| domain.lengths.intersect(&counts));
                None
            }
            (Coalesce, [inner, Expr::Literal(_)]) => {
                return self.comparison(domain, comparison, inner, &Expr::Literal(limit.clone()));
            }
            (Lower | Upper | Trim, [inner]) if is_equal && self.ty.is_text() && self.is_mostly_subject(inner) => {
                return self.bound(domain, comparison, limit);
            }
            (Abs, [inner]) => {
                let limit = Expr::Literal(limit.clone());
                let opposite = Expr::Call(Multiply, vec![limit.clone(), Expr::Literal(Value::Int(-1))]);
                let sides = vec![
                    inner.clone().compare(comparison, limit),
                    inner.clone().compare(comparison.mirrored(), opposite),
                ];
                let is_inside = matches!(comparison, Comparison::Less | Comparison::LessOrEqual | Comparison::NotEqual);
                return self.narrow(domain, &if is_inside { Expr::And(sides) } else { Expr::Or(sides) }, true);
            }
            (JsonKind, [document]) if is_equal => {
                self.json_path(document).map(|path| Demand::Json(path, JsonDemand::Kind(limit.to_string())))
            }
            (JsonLength, [document]) => self
                .json_path(document)
                .zip(counts())
                .map(|(path, counts)| Demand::Json(path, JsonDemand::Length(counts))),
            (JsonValid, [_]) => Some(Demand::HeldAs(Type::Json)),
            (StorageClass, [_]) if is_equal => match limit.as_str().and_then(storage_type) {
                Some(ty) => Some(Demand::HeldAs(ty)),
                None => return domain.without_values(),
            },
            (Left, _) | (Substring, [_, Expr::Literal(Value::Int(1)), ..]) if is_equal => affix("^{}", limit),
            (Right, _) if is_equal => affix("^.*{}$", limit),
            (Position, [_, Expr::Literal(needle)])
                if !comparison.holds(Value::Int(0).compare(limit).unwrap_or(std::cmp::Ordering::Less)) =>
            {
                affix("^.+{}.+$", needle)
            }
            _ => return self.bisect(domain, comparison, term, &Expr::Literal(limit.clone())),
        };
        demand.into_iter().fold(domain, Domain::demanding)
    }

    /// The column, perhaps trimmed or in another case.
    fn is_mostly_subject(&self, term: &Expr) -> bool {
        match term.unwrapped() {
            Expr::Call(Lower | Upper | Trim | TrimStart | TrimEnd | Coalesce, args) => {
                args.first().is_some_and(|inner| self.is_mostly_subject(inner))
            }
            other => self.is_subject(other),
        }
    }

    /// The steps from the column's document to the part that `term` reads.
    fn json_path(&self, term: &Expr) -> Option<Vec<Value>> {
        match term.unwrapped() {
            Expr::Cast(inner, _) => self.json_path(inner),
            Expr::Call(JsonAt | JsonScalarAt, args) => {
                let steps = args[1..].iter().map(|step| self.context().value(step).ok());
                self.json_path(&args[0])?.into_iter().map(Some).chain(steps).collect()
            }
            other => self.is_subject(other).then(Vec::new),
        }
    }
}

fn scalar(path: Vec<Value>, ty: Type, narrow: impl FnOnce(Domain) -> Domain) -> Demand {
    let leaf = narrow(Domain::of(&ty, false));
    Demand::Json(path, JsonDemand::Scalar(ty, Box::new(leaf)))
}

fn scalar_type(term: &Expr, limit: &Value) -> Type {
    match (term, limit) {
        (Expr::Cast(_, ty), _) => ty.clone(),
        (_, Value::Int(_)) => Type::BIGINT,
        (_, Value::Decimal(_) | Value::Float(_)) => Type::NUMBER,
        (_, Value::Json(_)) => Type::Json,
        _ => Type::TEXT,
    }
}

/// A pattern made by putting `text` in place of the braces.
fn affix(template: &str, text: &Value) -> Option<Demand> {
    let pattern = Pattern::regex(&template.replace("{}", &regex::escape(text.as_str()?)), false)?;
    Some(Demand::Matches(Arc::new(pattern)))
}

fn held_as(function: crate::schema::Function) -> Option<Type> {
    match function {
        DateText => Some(Type::Date),
        DateTimeText | DayNumber => Some(Type::TIMESTAMP),
        _ => None,
    }
}

fn storage_type(class: &str) -> Option<Type> {
    match class {
        "integer" => Some(Type::BIGINT),
        "real" => Some(Type::Float),
        "text" => Some(Type::TEXT),
        "blob" => Some(Type::BLOB),
        _ => None,
    }
}
