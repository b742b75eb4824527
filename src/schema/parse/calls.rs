//! Function calls, under each of the names that the engines give them.

use std::sync::Arc;

use sqlparser::ast::{
    self, AccessExpr, Expr as Sql, FunctionArg, FunctionArgExpr, FunctionArguments, Subscript, TrimWhereField,
};

use super::operators::elements;
use super::{Scope, constant};
use crate::core::value::Value;
use crate::schema::{Comparison, Expr, Function, Pattern, Type};

impl Scope<'_> {
    /// Plain calls, and those with a syntax of their own.
    pub(super) fn call(&self, sql: &Sql) -> Option<Expr> {
        let read_all = |args: &[Option<&Sql>]| args.iter().flatten().map(|arg| self.read(arg)).collect::<Vec<_>>();
        Some(match sql {
            Sql::Function(call) => {
                let name = call.name.0.last()?.as_ident()?.value.to_lowercase();
                self.function(&name, arguments(call)?.into_iter().map(|arg| self.read(arg)).collect())?
            }
            Sql::CompoundFieldAccess { root, access_chain } => self.element(self.read(root), access_chain)?,
            Sql::Extract { field, expr, .. } => self.read(expr).extract(&field.to_string()),
            Sql::Ceil { expr, .. } => self.read(expr).through(Function::Ceiling),
            Sql::Floor { expr, .. } => self.read(expr).through(Function::Floor),
            Sql::Position { expr, r#in } => Expr::Call(Function::Position, vec![self.read(r#in), self.read(expr)]),
            Sql::Substring { expr, substring_from: Some(from), substring_for, .. } => {
                Expr::Call(Function::Substring, read_all(&[Some(expr), Some(from), substring_for.as_deref()]))
            }
            Sql::Trim { trim_where, trim_what, expr, trim_characters } => {
                let function = match trim_where {
                    Some(TrimWhereField::Leading) => Function::TrimStart,
                    Some(TrimWhereField::Trailing) => Function::TrimEnd,
                    _ => Function::Trim,
                };
                let characters = trim_what.as_deref().or(trim_characters.as_ref().and_then(|all| all.first()));
                Expr::Call(function, read_all(&[Some(expr), characters]))
            }
            _ => return None,
        })
    }

    fn element(&self, whole: Expr, access: &[AccessExpr]) -> Option<Expr> {
        match (&self.table.columns[whole.as_column()?].ty, access) {
            (Type::Array(_), [AccessExpr::Subscript(Subscript::Index { index })]) => {
                Some(Expr::Call(Function::Element, vec![whole, self.read(index)]))
            }
            (Type::Composite(fields), [AccessExpr::Dot(Sql::Identifier(name))]) => {
                let place = fields.iter().position(|(field, _)| *field == name.value)?;
                let field = Expr::Call(Function::Element, vec![whole, Expr::Literal(Value::Int(place as i64 + 1))]);
                Some(Expr::Cast(Box::new(field), fields[place].1.clone()))
            }
            _ => None,
        }
    }

    pub(super) fn function(&self, name: &str, args: Vec<Expr>) -> Option<Expr> {
        use Function::*;
        let now = || Expr::Call(Now, Vec::new());
        let cast = |inner: &Expr, ty| Expr::Cast(Box::new(inner.clone()), ty);
        let moment = |arg: &Expr| if constant(arg) == Some(Value::text("now")) { now() } else { arg.clone() };
        Some(match (name, args.as_slice()) {
            ("now" | "current_timestamp" | "localtimestamp" | "clock_timestamp" | "statement_timestamp", _)
            | ("transaction_timestamp" | "utc_timestamp" | "sysdate", _) => now(),
            ("current_date" | "curdate" | "utc_date", _) => cast(&now(), Type::Date),
            ("timezone", [_, inner]) => inner.clone(),
            ("date", [inner]) => moment(inner).through(DateText),
            ("datetime", [inner]) => moment(inner).through(DateTimeText),
            ("julianday", [inner]) => Expr::Call(Add, vec![moment(inner).through(DayNumber), Expr::float(2_440_587.5)]),
            ("to_days", [inner]) => {
                Expr::Call(Add, vec![cast(inner, Type::Date).through(DayNumber), Expr::float(719_528.0)])
            }
            ("datediff", [end, start]) => Expr::Call(Subtract, vec![cast(end, Type::Date), cast(start, Type::Date)]),
            ("unix_timestamp" | "unixepoch", [inner]) => moment(inner).extract("epoch"),
            ("year" | "month" | "day" | "hour" | "minute" | "second" | "quarter", [inner]) => {
                inner.clone().extract(name)
            }
            ("dayofmonth", [inner]) => inner.clone().extract("day"),
            ("date_part", [field, inner]) => inner.clone().extract(constant(field)?.as_str()?),
            ("if" | "iif", [condition, then, otherwise]) => {
                Expr::Case(vec![(condition.clone(), then.clone())], Box::new(otherwise.clone()))
            }
            ("isnull", [inner]) => inner.clone().null_test(),
            ("locate", [needle, text]) => Expr::Call(Position, vec![text.clone(), needle.clone()]),
            ("regexp_like", [subject, source]) => self.matches(subject, source, Pattern::regex)?,
            ("regexp_like", [subject, source, flags]) => {
                let ignore_case = constant(flags)?.as_str()?.contains('i');
                self.matches(subject, source, |source, _| Pattern::regex(source, ignore_case))?
            }
            ("similar_to_escape", [source]) => {
                let pattern = Pattern::similar_to(constant(source)?.as_str()?, Some('\\'))?;
                Expr::Matches(Box::new(source.clone()), Arc::new(pattern))
            }
            ("json_extract", [document, path]) => json_at(JsonScalarAt, document.clone(), path)?,
            ("json_value", [document, path]) => cast(&json_at(JsonScalarAt, document.clone(), path)?, Type::TEXT),
            ("json_unquote", [inner]) => cast(inner, Type::TEXT),
            ("json_type", [document, path]) => json_at(JsonAt, document.clone(), path)?.through(JsonKind),
            ("json_array_length" | "json_length", [document, path]) => {
                json_at(JsonAt, document.clone(), path)?.through(JsonLength)
            }
            ("json_type", [document]) => document.clone().through(JsonKind).through(Fold),
            ("concat", _) if self.syntax.skips_nulls => {
                let or_empty = |arg| Expr::Call(Coalesce, vec![arg, Expr::Literal(Value::text(""))]);
                Expr::Call(Concat, args.into_iter().map(or_empty).collect())
            }
            ("least" | "greatest" | "min" | "max", [_, _, ..]) => {
                let any_null =
                    Expr::Call(CountNulls, args.clone()).compare(Comparison::Greater, Expr::Literal(Value::Int(0)));
                let call = Expr::Call(if matches!(name, "least" | "min") { Least } else { Greatest }, args);
                if self.syntax.skips_nulls {
                    call
                } else {
                    Expr::Case(vec![(any_null, Expr::Literal(Value::Null))], Box::new(call))
                }
            }
            ("length", [_]) => Expr::Call(self.syntax.length, args),
            _ => Expr::Call(plain_function(name)?, args),
        })
    }
}

fn plain_function(name: &str) -> Option<Function> {
    use Function::*;
    Some(match name {
        "abs" => Abs,
        "sign" => Sign,
        "round" => Round,
        "trunc" | "truncate" => Truncate,
        "floor" => Floor,
        "ceil" | "ceiling" => Ceiling,
        "sqrt" => SquareRoot,
        "pow" | "power" => Power,
        "mod" => Remainder,
        "coalesce" | "ifnull" => Coalesce,
        "nullif" => NullIf,
        "num_nulls" => CountNulls,
        "num_nonnulls" => CountNonNulls,
        "lower" | "lcase" => Lower,
        "upper" | "ucase" => Upper,
        "btrim" | "trim" => Trim,
        "ltrim" => TrimStart,
        "rtrim" => TrimEnd,
        "char_length" | "character_length" | "cardinality" => Length,
        "octet_length" => ByteLength,
        "concat" => Concat,
        "left" => Left,
        "right" => Right,
        "substr" | "substring" | "mid" => Substring,
        "replace" => Replace,
        "strpos" | "instr" => Position,
        "starts_with" => StartsWith,
        "nlevel" => Depth,
        "date_trunc" => StartOf,
        "typeof" => StorageClass,
        "array_length" | "array_upper" => ArrayLength,
        "array_ndims" => Dimensions,
        "int4range" | "int8range" | "numrange" | "daterange" | "tsrange" | "tstzrange" => MakeRange,
        "isempty" => IsEmpty,
        "json_typeof" | "jsonb_typeof" => JsonKind,
        "json_array_length" | "jsonb_array_length" | "json_length" => JsonLength,
        "jsonb_exists" => JsonHasKey,
        "json_valid" => JsonValid,
        _ => return None,
    })
}

fn arguments(call: &ast::Function) -> Option<Vec<&Sql>> {
    match &call.args {
        FunctionArguments::None => Some(Vec::new()),
        FunctionArguments::Subquery(_) => None,
        FunctionArguments::List(list) => list
            .args
            .iter()
            .map(|arg| if let FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) = arg { Some(expr) } else { None })
            .collect(),
    }
}

/// A step into a document by a key, an index, a list of keys or a `$.a[0]` path. Nested steps become one path.
pub(super) fn json_at(function: Function, document: Expr, path: &Expr) -> Option<Expr> {
    let step = |text: &str| text.parse().map_or_else(|_| Value::text(text.trim_matches('"')), Value::Int);
    let steps = match constant(path)? {
        Value::Array(_) => elements(path)?,
        Value::Text(text) if text.starts_with('$') => {
            text[1..].split(['.', '[', ']']).filter(|part| !part.is_empty()).map(step).collect()
        }
        key => vec![key],
    };
    let mut args = if let Expr::Call(Function::JsonAt, args) = document { args } else { vec![document] };
    args.extend(steps.into_iter().map(Expr::Literal));
    Some(Expr::Call(function, args))
}
