//! An [`Expr`] as an engine's SQL. Only what has one meaning on every engine is printed, and only with types that agree.

use super::columns::constant;
use crate::core::value::Value;
use crate::core::value::calendar::DAY;
use crate::dialect::Engine;
use crate::schema::{ColumnId, Comparison, Expr, Function, Table, Type};

pub struct Printer<'a> {
    pub engine: Engine,
    /// With the target's types.
    pub table: &'a Table,
}

/// Terms can be compared if they are of one class.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Bool,
    Number,
    Text,
    Date,
    Time,
    Timestamp,
    /// It can only be tested for NULL.
    Other,
}

type Term = (String, Class);

impl Class {
    fn of(ty: &Type) -> Self {
        match ty {
            Type::Bool => Self::Bool,
            Type::Int { .. } | Type::Decimal { .. } | Type::Float => Self::Number,
            Type::Text(_) | Type::Enum(_) => Self::Text,
            Type::Date => Self::Date,
            Type::Time => Self::Time,
            Type::Timestamp { .. } => Self::Timestamp,
            _ => Self::Other,
        }
    }

    fn store(self, value: &Value) -> Option<Value> {
        match self {
            Self::Bool => Type::Bool.store(value),
            Self::Number if matches!(value, Value::Int(_) | Value::Float(_)) => Some(value.clone()),
            Self::Number => Type::NUMBER.store(value),
            Self::Text => value.as_str().map(Value::text),
            Self::Date => Type::Date
                .store(value)
                .filter(|date| date.micros() == Type::TIMESTAMP.store(value).and_then(|own| own.micros())),
            // MySQL's times may be a day or longer.
            Self::Time => Type::LongTime.store(value).filter(|time| matches!(time, Value::Time(0..DAY))),
            Self::Timestamp => Type::TIMESTAMP.store(value),
            Self::Other => None,
        }
    }
}

pub fn literal(engine: Engine, value: &Value) -> Option<String> {
    Some(match value {
        Value::Bool(flag) => flag.to_string().to_uppercase(),
        Value::Int(_) | Value::Decimal(_) => value.to_string(),
        Value::Float(number) => number.is_finite().then(|| format!("{number:?}"))?,
        other => engine.literal(other),
    })
}

impl Printer<'_> {
    pub fn condition(&self, expr: &Expr) -> Option<String> {
        let sql = self.of_class(expr, Class::Bool)?;
        // MySQL has no boolean type, and takes no bare flag for a CHECK.
        Some(if self.engine != Engine::MySql || expr.unwrapped().is_predicate() { sql } else { sql + " = TRUE" })
    }

    /// The formula of a generated column.
    pub fn formula(&self, column: ColumnId, expr: &Expr) -> Option<String> {
        self.of_class(expr, Class::of(&self.table.columns[column].ty))
    }

    pub fn term(&self, expr: &Expr) -> Option<String> {
        self.print(expr).map(|(sql, _)| sql)
    }

    fn of_class(&self, expr: &Expr, class: Class) -> Option<String> {
        match constant(expr.unwrapped()) {
            Some(Value::Null) => Some("NULL".into()),
            Some(value) => literal(self.engine, &class.store(&value)?),
            None => self.print(expr).filter(|(_, own)| *own == class && class != Class::Other).map(|(sql, _)| sql),
        }
    }

    /// In brackets, unless it is one word or a call.
    fn operand(&self, expr: &Expr, class: Class) -> Option<String> {
        let sql = self.of_class(expr, class)?;
        Some(if expr.unwrapped().is_predicate() { format!("({sql})") } else { sql })
    }

    /// Terms that must be of one class. A literal takes that of the others.
    fn alike(&self, exprs: &[&Expr]) -> Option<(Vec<String>, Class)> {
        let leader = exprs.iter().find(|expr| constant(expr.unwrapped()).is_none()).or(exprs.first())?;
        let (_, class) = self.print(leader)?;
        Some((exprs.iter().map(|expr| self.operand(expr, class)).collect::<Option<_>>()?, class))
    }

    fn print(&self, expr: &Expr) -> Option<Term> {
        let joined = |parts: &[Expr], joint: &str| {
            let parts: Option<Vec<_>> = parts.iter().map(|part| self.operand(part, Class::Bool)).collect();
            parts.filter(|parts| !parts.is_empty()).map(|parts| parts.join(joint))
        };
        let null_test = |inner: &Expr, test: &str| {
            let sql = self.term(inner)?;
            Some(if inner.is_predicate() { format!("({sql}) {test}") } else { format!("{sql} {test}") })
        };
        let condition = match expr {
            Expr::Column(id) => {
                let column = &self.table.columns[*id];
                return Some((self.engine.quote(&column.name), Class::of(&column.ty)));
            }
            Expr::Literal(value) => {
                let class = match value {
                    Value::Bool(_) => Class::Bool,
                    Value::Int(_) | Value::Decimal(_) | Value::Float(_) => Class::Number,
                    Value::Text(_) => Class::Text,
                    _ => return None,
                };
                return Some((literal(self.engine, value)?, class));
            }
            Expr::Cast(inner, ty) if [Type::TEXT, Type::NUMBER, Type::Float].contains(ty) => {
                return self.print(inner).filter(|(_, class)| *class == Class::of(ty));
            }
            // PostgreSQL prints one for a column of a domain.
            Expr::Cast(inner, ty) if matches!(**inner, Expr::Column(id) if self.table.columns[id].ty == *ty) => {
                return self.print(inner);
            }
            Expr::Cast(inner, Type::Int { .. }) if inner.is_predicate() => {
                return Some((
                    format!("CASE {} WHEN TRUE THEN 1 WHEN FALSE THEN 0 END", self.operand(inner, Class::Bool)?),
                    Class::Number,
                ));
            }
            Expr::Call(function, arguments) => return self.call(*function, arguments),
            Expr::Case(arms, otherwise) => {
                let results: Vec<_> = arms.iter().map(|(_, result)| result).chain([&**otherwise]).collect();
                let (results, class) = self.alike(&results)?;
                let arm = |((when, _), then): (&(Expr, Expr), &String)| {
                    Some(format!("WHEN {} THEN {then} ", self.condition(when)?))
                };
                let arms: String = arms.iter().zip(&results).map(arm).collect::<Option<_>>()?;
                return Some((format!("CASE {arms}ELSE {} END", results.last()?), class));
            }
            Expr::Not(inner) => match &**inner {
                Expr::IsNull(inner) => null_test(inner, "IS NOT NULL")?,
                other => format!("NOT {}", self.operand(other, Class::Bool)?),
            },
            Expr::IsNull(inner) => null_test(inner, "IS NULL")?,
            Expr::And(parts) => joined(parts, " AND ")?,
            Expr::Or(parts) => self.list(parts).or_else(|| joined(parts, " OR "))?,
            Expr::Compare(comparison, left, right) => self.comparison(*comparison, left, right)?,
            Expr::Cast(..) | Expr::Matches(..) | Expr::Opaque(_) => return None,
        };
        Some((condition, Class::Bool))
    }

    fn comparison(&self, comparison: Comparison, left: &Expr, right: &Expr) -> Option<String> {
        let (sides, class) = self.alike(&[left, right])?;
        let operator = match comparison {
            Comparison::Equal => "=",
            Comparison::NotEqual => "<>",
            // Each collation has an order of its own.
            _ if class == Class::Text => return None,
            Comparison::Less => "<",
            Comparison::LessOrEqual => "<=",
            Comparison::Greater => ">",
            Comparison::GreaterOrEqual => ">=",
        };
        Some(format!("{} {operator} {}", sides[0], sides[1]))
    }

    /// Equalities of one term, as `IN`.
    fn list(&self, parts: &[Expr]) -> Option<String> {
        let mut terms = Vec::new();
        for part in parts {
            let Expr::Compare(Comparison::Equal, left, right) = part else { return None };
            match terms.first() {
                None => terms.extend([&**left, &**right]),
                Some(first) if *first == &**left => terms.push(right),
                Some(_) => return None,
            }
        }
        let (terms, _) = self.alike(&terms)?;
        Some(format!("{} IN ({})", terms[0], terms[1..].join(", ")))
    }

    fn call(&self, function: Function, arguments: &[Expr]) -> Option<Term> {
        let all = |class| arguments.iter().map(|own| self.operand(own, class)).collect::<Option<Vec<_>>>();
        let arithmetic = |operator| Some((format!("({})", all(Class::Number)?.join(operator)), Class::Number));
        let named = |name: &str, takes, gives| Some((format!("{name}({})", all(takes)?.join(", ")), gives));
        let count = |test: &str| {
            let one = |own| Some(format!("CASE WHEN ({}) {test} THEN 1 ELSE 0 END", self.term(own)?));
            Some((format!("({})", arguments.iter().map(one).collect::<Option<Vec<_>>>()?.join(" + ")), Class::Number))
        };
        let ddl = self.engine.ddl();
        match (function, arguments) {
            (Function::Fold | Function::Unpad, [inner]) => self.print(inner),
            (Function::Add, _) => arithmetic(" + "),
            (Function::Subtract, _) => arithmetic(" - "),
            (Function::Multiply, _) => arithmetic(" * "),
            (Function::Abs, [_]) => named("abs", Class::Number, Class::Number),
            (Function::Lower, [_]) => named("lower", Class::Text, Class::Text),
            (Function::Upper, [_]) => named("upper", Class::Text, Class::Text),
            (Function::Trim, [_]) => named("trim", Class::Text, Class::Text),
            (Function::Length, [_]) => named(ddl.length, Class::Text, Class::Number),
            (Function::Left, [text, Expr::Literal(Value::Int(length @ 0..))]) => {
                Some((format!("substr({}, 1, {length})", self.operand(text, Class::Text)?), Class::Text))
            }
            // Engines disagree on what a NULL does to it.
            (Function::Concat, _) if Expr::columns_of(arguments).iter().all(|id| !self.table.columns[*id].nullable) => {
                Some(((ddl.concat)(&all(Class::Text)?), Class::Text))
            }
            (Function::Coalesce, [_, _, ..]) => {
                let (terms, class) = self.alike(&arguments.iter().collect::<Vec<_>>())?;
                Some((format!("coalesce({})", terms.join(", ")), class))
            }
            (Function::CountNulls, [_, ..]) => count("IS NULL"),
            (Function::CountNonNulls, [_, ..]) => count("IS NOT NULL"),
            _ => None,
        }
    }
}
