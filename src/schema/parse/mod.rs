//! SQL expression text to an [`Expr`]. What cannot be read becomes opaque, never an error.

mod calls;
mod operators;

use sqlparser::ast::{self, Expr as Sql};
use sqlparser::dialect::Dialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::{Column, ColumnId, Comparison, Expr, Function, Table, Type};
use crate::core::value::Value;

/// What an engine's expressions mean, where engines disagree.
#[derive(Clone, Copy)]
pub struct Syntax {
    pub dialect: &'static (dyn Dialect + Sync),
    /// The type that a cast names.
    pub cast_type: fn(&str) -> Type,
    pub like_ignores_case: bool,
    pub like_escape: Option<char>,
    /// What `/` does.
    pub divide: Function,
    /// What `length` counts.
    pub length: Function,
    /// Whether `concat`, `least` and `greatest` pass over NULL instead of returning it.
    pub skips_nulls: bool,
    /// Otherwise a fraction is a float in arithmetic, whatever its column declares.
    pub has_decimals: bool,
}

/// The names that an expression can see.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub syntax: &'a Syntax,
    pub table: &'a Table,
    /// What `VALUE` stands for in a domain's constraint.
    pub value: Option<ColumnId>,
    /// Has the first word on every part of an expression, for one that spans tables.
    pub outer: Option<&'a Outer<'a>>,
}

pub type Outer<'a> = dyn Fn(&Sql) -> Option<Expr> + 'a;

impl<'a> Scope<'a> {
    pub fn new(syntax: &'a Syntax, table: &'a Table) -> Self {
        Self { syntax, table, value: None, outer: None }
    }

    pub fn parse(&self, text: &str) -> Expr {
        let parsed = Parser::new(self.syntax.dialect).try_with_sql(text).and_then(|mut parser| {
            let sql = parser.parse_expr()?;
            parser.expect_token(&Token::EOF).map(|_| sql)
        });
        parsed.map_or_else(|_| self.opaque(text), |sql| self.read(&sql))
    }

    /// A column as a key or a comparison sees it: a generated one by its formula, a text under its collation.
    pub fn key_part(&self, column: ColumnId) -> Expr {
        let term = self.column(column);
        match &self.table.columns[column].ty {
            Type::Text(text) if text.folded => term.through(Function::Fold),
            Type::Text(text) if text.ignores_trailing_spaces => term.through(Function::Unpad),
            _ => term,
        }
    }

    fn column(&self, id: ColumnId) -> Expr {
        match &self.table.columns[id] {
            Column { generated: Some(formula), ty, .. } => Expr::Cast(Box::new(formula.clone()), ty.clone()),
            _ => Expr::Column(id),
        }
    }

    fn resolve(&self, name: &str) -> Option<Expr> {
        let id = self.value.filter(|_| name.eq_ignore_ascii_case("value")).or_else(|| self.table.column(name))?;
        Some(self.column(id))
    }

    fn opaque(&self, text: &str) -> Expr {
        let tokens = Tokenizer::new(self.syntax.dialect, text).tokenize().unwrap_or_default();
        let name = |token: &Token| if let Token::Word(word) = token { self.resolve(&word.value) } else { None };
        Expr::Opaque(Expr::columns_of(&tokens.iter().filter_map(name).collect::<Vec<_>>()))
    }

    pub fn read(&self, sql: &Sql) -> Expr {
        self.outer
            .and_then(|outer| outer(sql))
            .or_else(|| self.try_read(sql))
            .unwrap_or_else(|| self.opaque(&sql.to_string()))
    }

    fn try_read(&self, sql: &Sql) -> Option<Expr> {
        let negate_if = |negated: &bool, expr: Expr| if *negated { expr.negated() } else { expr };
        let is = |inner: &Sql, flag| same(self.read(inner), Expr::Literal(Value::Bool(flag)));
        Some(match sql {
            Sql::Nested(inner) | Sql::Prefixed { value: inner, .. } => self.read(inner),
            Sql::Identifier(name) => self.identifier(name)?,
            Sql::CompoundIdentifier(names) => self.resolve(&names.last()?.value)?,
            Sql::Value(literal) => Expr::Literal(literal_value(&literal.value)?),
            Sql::TypedString(typed) => {
                self.cast(Expr::Literal(literal_value(&typed.value.value)?), &typed.data_type)?
            }
            Sql::Cast { expr, data_type, .. } => self.cast(self.read(expr), data_type)?,
            Sql::Convert { expr, data_type: None, .. } | Sql::AtTimeZone { timestamp: expr, .. } => self.read(expr),
            Sql::Collate { expr, collation } => {
                let name = collation.to_string().to_lowercase();
                let folds = name.contains("nocase") || name.ends_with("_ci");
                if folds { self.read(expr).through(Function::Fold) } else { self.read(expr) }
            }
            Sql::IsNull(inner) | Sql::IsUnknown(inner) => self.read(inner).null_test(),
            Sql::IsNotNull(inner) | Sql::IsNotUnknown(inner) => self.read(inner).null_test().negated(),
            Sql::IsTrue(inner) => is(inner, true),
            Sql::IsFalse(inner) => is(inner, false),
            Sql::IsNotTrue(inner) => is(inner, true).negated(),
            Sql::IsNotFalse(inner) => is(inner, false).negated(),
            Sql::IsNotDistinctFrom(left, right) => same(self.read(left), self.read(right)),
            Sql::IsDistinctFrom(left, right) => same(self.read(left), self.read(right)).negated(),
            Sql::In { expr, target: ast::InTarget::List(items), negated, .. } => {
                let equals = |item| self.comparison(Comparison::Equal, self.read(expr), self.read(item));
                negate_if(negated, Expr::Or(items.iter().map(equals).collect()))
            }
            Sql::Between { expr, negated, low, high } => {
                let bound = |comparison, limit| self.comparison(comparison, self.read(expr), self.read(limit));
                negate_if(
                    negated,
                    Expr::And(vec![bound(Comparison::GreaterOrEqual, low), bound(Comparison::LessOrEqual, high)]),
                )
            }
            Sql::BinaryOp { left, op, right } => self.binary(self.read(left), op, self.read(right))?,
            Sql::AnyOp { left, compare_op, right, .. } => Expr::Or(self.each_element(left, compare_op, right)?),
            Sql::AllOp { left, compare_op, right } => Expr::And(self.each_element(left, compare_op, right)?),
            Sql::UnaryOp { op, expr } => self.unary(op, self.read(expr))?,
            Sql::Like { negated, .. }
            | Sql::ILike { negated, .. }
            | Sql::SimilarTo { negated, .. }
            | Sql::RLike { negated, .. } => negate_if(negated, self.pattern_test(sql)?),
            Sql::Case { operand, conditions, else_result, .. } => {
                let condition = |when| match operand {
                    Some(operand) => self.comparison(Comparison::Equal, self.read(operand), self.read(when)),
                    None => self.read(when),
                };
                let arms = conditions.iter().map(|arm| (condition(&arm.condition), self.read(&arm.result))).collect();
                let otherwise = else_result.as_ref().map_or(Expr::Literal(Value::Null), |result| self.read(result));
                Expr::Case(arms, Box::new(otherwise))
            }
            Sql::Array(array) => {
                Expr::Call(Function::MakeArray, array.elem.iter().map(|item| self.read(item)).collect())
            }
            Sql::Interval(interval) => {
                let amount = constant(&self.read(&interval.value))?;
                let unit = interval.leading_field.as_ref().map(ToString::to_string).unwrap_or_default();
                Expr::Literal(Type::Interval.store(&Value::text(format!("{amount} {unit}")))?)
            }
            other => self.call(other)?,
        })
    }

    fn identifier(&self, name: &ast::Ident) -> Option<Expr> {
        // SQLite reads a double-quoted word that names no column as a string.
        let as_string = || (name.quote_style == Some('"')).then(|| Expr::Literal(Value::text(&*name.value)));
        self.resolve(&name.value).or_else(as_string).or_else(|| self.function(&name.value.to_lowercase(), Vec::new()))
    }

    fn cast(&self, inner: Expr, target: &ast::DataType) -> Option<Expr> {
        let ty = (self.syntax.cast_type)(&target.to_string().to_lowercase());
        Some(match (inner, ty) {
            (Expr::Literal(value), ty) => Expr::Literal(ty.store(&value)?),
            (array @ Expr::Call(Function::MakeArray, _), _) | (array, Type::Unknown) => array,
            (inner, ty) => Expr::Cast(Box::new(inner), ty),
        })
    }
}

/// Equality under which NULL equals NULL.
fn same(left: Expr, right: Expr) -> Expr {
    let (left_null, right_null) = (left.clone().null_test(), right.clone().null_test());
    let both_equal = vec![left_null.clone().negated(), right_null.clone().negated(), operators::equal(left, right)];
    Expr::Or(vec![Expr::And(both_equal), Expr::And(vec![left_null, right_null])])
}

fn constant(expr: &Expr) -> Option<Value> {
    match expr.unwrapped() {
        Expr::Literal(value) => Some(value.clone()),
        Expr::Call(Function::MakeArray, items) => items.iter().map(constant).collect::<Option<_>>().map(Value::Array),
        _ => None,
    }
}

fn literal_value(literal: &ast::Value) -> Option<Value> {
    match literal {
        ast::Value::Null => Some(Value::Null),
        ast::Value::Boolean(flag) => Some(Value::Bool(*flag)),
        ast::Value::Number(digits, _) => digits.parse().map(Value::Int).ok().or_else(|| {
            let text = Value::text(&**digits);
            Type::NUMBER.store(&text).or_else(|| digits.parse().ok().map(Value::Float))
        }),
        ast::Value::HexStringLiteral(digits) => hex::decode(digits).ok().map(Value::Bytes),
        other => other.clone().into_string().map(Value::text),
    }
}
