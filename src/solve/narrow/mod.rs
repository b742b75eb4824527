//! Domain reduction: what a predicate leaves of one column's values, given the columns already chosen.

mod order;
mod shapes;

use super::Domain;
use super::eval::{Context, Stop};
use crate::core::random::Stream;
use crate::core::value::Value;
use crate::schema::{ColumnId, Comparison, Expr, Function, Table, Type};

/// What the table's CHECKs leave of a column, whatever the other columns hold.
pub fn static_domain(table: &Table, column: ColumnId, clock: i64) -> Domain {
    let ty = &table.columns[column].ty;
    let mut row = vec![Value::Unset; table.columns.len()];
    let mut narrower = Narrower { row: &mut row, column, ty, clock, branches: None };
    let checks = table.checks.iter().map(|check| &check.expr).filter(|check| check.columns().contains(&column));
    narrower.meet_all(Domain::of(ty, table.columns[column].nullable), checks)
}

pub struct Narrower<'a> {
    /// The column itself is unset in it.
    pub row: &'a mut [Value],
    pub column: ColumnId,
    pub ty: &'a Type,
    pub clock: i64,
    /// Chooses one branch where branches ask for different shapes. Without it, all are covered.
    pub branches: Option<&'a mut Stream>,
}

impl Narrower<'_> {
    pub fn meet_all<'e>(&mut self, domain: Domain, checks: impl Iterator<Item = &'e Expr> + Clone) -> Domain {
        let mut domain = checks.clone().fold(domain, |domain, check| self.narrow(domain, check, true));
        let passes = |narrower: &mut Self, value: &Value| {
            checks.clone().all(|check| narrower.with(value, |context| context.judge(check)) != super::Verdict::Fails)
        };
        domain.allows_null = domain.allows_null && passes(self, &Value::Null);
        if let Some(listed) = &mut domain.listed {
            listed.retain(|value| passes(self, value));
        }
        domain
    }

    /// Keeps the values for which `expr` may come out as `wanted`. NULL is judged by [`Self::meet_all`].
    fn narrow(&mut self, domain: Domain, expr: &Expr, wanted: bool) -> Domain {
        if !domain.has_values() {
            return domain;
        }
        match self.context().truth(expr) {
            Ok(Some(outcome)) if outcome != wanted => return domain.without_values(),
            Ok(_) | Err(Stop::Error) => return domain,
            Err(_) => {}
        }
        match (expr, wanted) {
            (Expr::Not(inner), _) => self.narrow(domain, inner, !wanted),
            (Expr::And(parts), true) | (Expr::Or(parts), false) => {
                parts.iter().fold(domain, |domain, part| self.narrow(domain, part, wanted))
            }
            (Expr::And(parts) | Expr::Or(parts), _) => {
                let options = parts.iter().map(|part| self.narrow(domain.clone(), part, wanted)).collect();
                self.either(domain, options)
            }
            (Expr::Case(arms, otherwise), _) => self.through_case(domain, arms, otherwise, wanted, &Expr::clone),
            (Expr::Compare(comparison, left, right), _) => {
                self.comparison(domain, if wanted { *comparison } else { comparison.negated() }, left, right)
            }
            (Expr::IsNull(inner), true) if self.is_subject(inner) => domain.without_values(),
            (Expr::Column(_), _) => {
                self.comparison(domain, Comparison::Equal, expr, &Expr::Literal(Value::Bool(wanted)))
            }
            _ => self.shape(domain, expr, wanted),
        }
    }

    fn comparison(&mut self, domain: Domain, comparison: Comparison, left: &Expr, right: &Expr) -> Domain {
        match (self.reads_subject(left), self.reads_subject(right), left) {
            (false, false, _) => domain,
            (false, true, _) => self.comparison(domain, comparison.mirrored(), right, left),
            (true, _, Expr::Case(arms, otherwise)) => self.through_case(domain, arms, otherwise, true, &|result| {
                result.clone().compare(comparison, right.clone())
            }),
            (true, true, _) => self.shape_or_bisect(domain, comparison, left, right),
            // A collation ignores a constant's case, but an application may not, so it is kept as it is written.
            (true, false, _) => match self.context().value(match right {
                Expr::Call(Function::Fold, inner) if self.is_subject(left) => &inner[0],
                other => other,
            }) {
                Ok(limit) if limit.is_present() && self.is_subject(left) => self.bound(domain, comparison, &limit),
                // MariaDB prints TRUE as 1.
                Ok(truth @ (Value::Bool(_) | Value::Int(0 | 1)))
                    if left.is_predicate() && matches!(comparison, Comparison::Equal | Comparison::NotEqual) =>
                {
                    self.narrow(domain, left, (truth.to_int() == Some(1)) == (comparison == Comparison::Equal))
                }
                Ok(limit) if limit.is_present() => self.bound_term(domain, comparison, left, &limit),
                _ => domain,
            },
        }
    }

    fn through_case(
        &mut self,
        domain: Domain,
        arms: &[(Expr, Expr)],
        otherwise: &Expr,
        wanted: bool,
        test: &dyn Fn(&Expr) -> Expr,
    ) -> Domain {
        let (mut options, mut rest) = (Vec::new(), domain.clone());
        for (condition, result) in arms {
            if self.context().truth(condition) != Ok(None) {
                let taken = self.narrow(rest.clone(), condition, true);
                options.push(self.narrow(taken, &test(result), wanted));
            }
            rest = self.narrow(rest, condition, false);
        }
        options.push(self.narrow(rest, &test(otherwise), wanted));
        self.either(domain, options)
    }

    fn either(&mut self, domain: Domain, mut options: Vec<Domain>) -> Domain {
        options.retain(Domain::has_values);
        let differ = options
            .iter()
            .any(|option| option.demands != domain.demands || option.listed.is_some() != options[0].listed.is_some());
        match &mut self.branches {
            Some(stream) if differ => options.swap_remove(stream.below(options.len())),
            _ => {
                options.into_iter().reduce(|all, option| all.union(option, self.ty)).unwrap_or(domain.without_values())
            }
        }
    }

    fn is_subject(&self, term: &Expr) -> bool {
        match term.unwrapped() {
            Expr::Cast(inner, ty) if ty.is_text() && self.ty.is_text() => self.is_subject(inner),
            other => other.as_column() == Some(self.column),
        }
    }

    fn reads_subject(&self, term: &Expr) -> bool {
        term.any(&|part| *part == Expr::Column(self.column))
    }

    fn context(&self) -> Context<'_> {
        Context { row: self.row, clock: self.clock }
    }

    /// Looks at the row with `value` in the column.
    fn with<T>(&mut self, value: &Value, look: impl FnOnce(Context) -> T) -> T {
        self.row[self.column] = value.clone();
        let seen = look(self.context());
        self.row[self.column] = Value::Unset;
        seen
    }
}
