//! Operators and pattern tests.

use std::sync::Arc;

use sqlparser::ast::{BinaryOperator as Op, Expr as Sql, UnaryOperator};

use super::{Scope, calls, constant, same};
use crate::core::value::Value;
use crate::schema::{Comparison, Expr, Function, Pattern, Type};

impl Scope<'_> {
    pub(super) fn unary(&self, op: &UnaryOperator, operand: Expr) -> Option<Expr> {
        Some(match (op, operand) {
            (UnaryOperator::Not | UnaryOperator::BangNot, operand) => operand.negated(),
            (UnaryOperator::Plus, operand) => operand,
            (UnaryOperator::Minus, Expr::Literal(Value::Int(number))) => Expr::Literal(Value::Int(-number)),
            (UnaryOperator::Minus, operand) => {
                Expr::Call(Function::Multiply, vec![operand, Expr::Literal(Value::Int(-1))])
            }
            _ => return None,
        })
    }

    pub(super) fn binary(&self, left: Expr, op: &Op, right: Expr) -> Option<Expr> {
        let call = |function| Some(Expr::Call(function, vec![left.clone(), right.clone()]));
        let compute = |function| Some(Expr::Call(function, vec![self.operand(&left), self.operand(&right)]));
        let compare = |comparison| Some(self.comparison(comparison, left.clone(), right.clone()));
        let like = |ignore_case| {
            self.matches(&left, &right, |source, folded| Pattern::like(source, Some('\\'), ignore_case || folded))
        };
        let regex =
            |ignore_case| self.matches(&left, &right, |source, folded| Pattern::regex(source, ignore_case || folded));
        let has_keys = || {
            let has = |key| Expr::Call(Function::JsonHasKey, vec![left.clone(), Expr::Literal(key)]);
            Some(elements(&right)?.into_iter().map(has).collect())
        };
        match op {
            Op::And => Some(Expr::And(vec![left, right])),
            Op::Or => Some(Expr::Or(vec![left, right])),
            Op::Xor => Some(equal(left, right).negated()),
            Op::Eq => compare(Comparison::Equal),
            Op::NotEq => compare(Comparison::NotEqual),
            Op::Lt => compare(Comparison::Less),
            Op::LtEq => compare(Comparison::LessOrEqual),
            Op::Gt => compare(Comparison::Greater),
            Op::GtEq => compare(Comparison::GreaterOrEqual),
            Op::Is | Op::Spaceship => Some(same(left, right)),
            Op::IsNot => Some(same(left, right).negated()),
            Op::Plus => compute(Function::Add),
            Op::Minus => compute(Function::Subtract),
            Op::Multiply => compute(Function::Multiply),
            Op::Divide => compute(self.syntax.divide),
            Op::MyIntegerDivide => Some(call(Function::DivideExactly)?.through(Function::Truncate)),
            Op::Modulo => call(Function::Remainder),
            Op::PGExp => call(Function::Power),
            Op::BitwiseAnd => call(Function::BitAnd),
            Op::BitwiseOr => call(Function::BitOr),
            Op::StringConcat => call(Function::Concat),
            Op::PGStartsWith => call(Function::StartsWith),
            Op::AtArrow => call(Function::Contains),
            Op::ArrowAt => Some(Expr::Call(Function::Contains, vec![right, left])),
            Op::PGOverlap => call(Function::Overlaps),
            Op::PGLikeMatch => like(false),
            Op::PGILikeMatch => like(true),
            Op::PGNotLikeMatch => like(false).map(Expr::negated),
            Op::PGNotILikeMatch => like(true).map(Expr::negated),
            Op::PGRegexMatch | Op::Regexp => regex(false),
            Op::PGRegexIMatch => regex(true),
            Op::PGRegexNotMatch => regex(false).map(Expr::negated),
            Op::PGRegexNotIMatch => regex(true).map(Expr::negated),
            Op::Glob => self.matches(&left, &right, |source, _| Pattern::glob(source)),
            Op::Arrow | Op::HashArrow => calls::json_at(Function::JsonAt, left, &right),
            Op::LongArrow | Op::HashLongArrow => {
                Some(Expr::Cast(Box::new(calls::json_at(Function::JsonScalarAt, left, &right)?), Type::TEXT))
            }
            Op::Question => call(Function::JsonHasKey),
            Op::QuestionAnd => has_keys().map(Expr::And),
            Op::QuestionPipe => has_keys().map(Expr::Or),
            _ => None,
        }
    }

    fn operand(&self, term: &Expr) -> Expr {
        let is_fraction = |ty: &Type| matches!(ty, Type::Decimal { .. }) && !ty.is_whole_number();
        match term {
            _ if self.syntax.has_decimals => term.clone(),
            Expr::Column(id) if is_fraction(&self.table.columns[*id].ty) => {
                Expr::Cast(Box::new(term.clone()), Type::Float)
            }
            Expr::Literal(number @ Value::Decimal(_)) => number.magnitude().map_or(term.clone(), Expr::float),
            _ => term.clone(),
        }
    }

    /// One test for each element of the array in `x op ANY (array)` or `x op ALL (array)`.
    pub(super) fn each_element(&self, left: &Sql, op: &Op, array: &Sql) -> Option<Vec<Expr>> {
        let items = match self.read(array) {
            Expr::Call(Function::MakeArray, items) => items,
            other => elements(&other)?.into_iter().map(Expr::Literal).collect(),
        };
        let left = self.read(left);
        items.into_iter().map(|item| self.binary(left.clone(), op, item)).collect()
    }

    pub(super) fn comparison(&self, comparison: Comparison, left: Expr, right: Expr) -> Expr {
        if self.is_folded(&left) || self.is_folded(&right) {
            return left.through(Function::Fold).compare(comparison, right.through(Function::Fold));
        }
        match comparison {
            Comparison::Equal => equal(left, right),
            Comparison::NotEqual if is_predicate(&left) || is_predicate(&right) => equal(left, right).negated(),
            Comparison::NotEqual => left.compare(comparison, right),
            _ => self.ranked(left).compare(comparison, self.ranked(right)),
        }
    }

    /// Labels, addresses and the like have an order of their own, which is left to the database.
    fn ranked(&self, term: Expr) -> Expr {
        match term {
            Expr::Column(id) if matches!(self.table.columns[id].ty, Type::Enum(_) | Type::Written(_)) => {
                Expr::Opaque(vec![id])
            }
            other => other,
        }
    }

    fn is_folded(&self, term: &Expr) -> bool {
        use Function::*;
        match term {
            Expr::Column(id) => self.table.columns[*id].ty.is_folded(),
            Expr::Cast(_, ty) => ty.is_folded(),
            Expr::Call(Fold, _) => true,
            Expr::Call(Lower | Upper | Trim | Left | Right | Substring | Replace | Concat | Coalesce, args) => {
                args.iter().any(|arg| self.is_folded(arg))
            }
            _ => false,
        }
    }

    pub(super) fn pattern_test(&self, sql: &Sql) -> Option<Expr> {
        let escape = |given: &Option<Box<Sql>>| match given {
            Some(given) => constant(&self.read(given)).and_then(|text| text.to_string().chars().next()),
            None => self.syntax.like_escape,
        };
        let test = |subject, source, compile: &dyn Fn(&str, bool) -> Option<Pattern>| {
            self.matches(&self.read(subject), &self.read(source), compile)
        };
        match sql {
            Sql::Like { expr, pattern, escape_char, .. } | Sql::ILike { expr, pattern, escape_char, .. } => {
                let always = self.syntax.like_ignores_case || matches!(sql, Sql::ILike { .. });
                test(expr, pattern, &|source, folded| Pattern::like(source, escape(escape_char), always || folded))
            }
            Sql::SimilarTo { expr, pattern, escape_char, .. } => {
                test(expr, pattern, &|source, _| Pattern::similar_to(source, escape(escape_char)))
            }
            Sql::RLike { expr, pattern, .. } => test(expr, pattern, &Pattern::regex),
            _ => None,
        }
    }

    pub(super) fn matches(
        &self,
        subject: &Expr,
        source: &Expr,
        compile: impl Fn(&str, bool) -> Option<Pattern>,
    ) -> Option<Expr> {
        let pattern = match source {
            // PostgreSQL prints SIMILAR TO as a regular expression that a function makes.
            Expr::Matches(_, pattern) => pattern.clone(),
            other => Arc::new(compile(constant(other)?.as_str()?, self.is_folded(subject))?),
        };
        Some(Expr::Matches(Box::new(subject.clone()), pattern))
    }
}

/// Equality between conditions is spelt out as branches, which the solver can choose between.
pub(super) fn equal(left: Expr, right: Expr) -> Expr {
    if !is_predicate(&left) && !is_predicate(&right) {
        return left.compare(Comparison::Equal, right);
    }
    let is_flag = |side: &Expr| match side {
        Expr::Literal(value) => matches!(value.to_int(), Some(0 | 1)),
        other => is_predicate(other),
    };
    let holds = |side: &Expr, flag: bool| match (is_flag(side), flag) {
        (true, true) => side.clone(),
        (true, false) => side.clone().negated(),
        (false, _) => side.clone().compare(Comparison::Equal, Expr::Literal(Value::Bool(flag))),
    };
    Expr::Or([true, false].map(|flag| Expr::And(vec![holds(&left, flag), holds(&right, flag)])).into())
}

fn is_predicate(expr: &Expr) -> bool {
    matches!(expr, Expr::Not(_) | Expr::And(_) | Expr::Or(_) | Expr::Compare(..) | Expr::IsNull(_) | Expr::Matches(..))
}

pub(super) fn elements(array: &Expr) -> Option<Vec<Value>> {
    let array = constant(array)?;
    match if array.as_str().is_some() { Type::Array(Box::new(Type::TEXT)).store(&array)? } else { array } {
        Value::Array(items) => Some(items),
        _ => None,
    }
}
