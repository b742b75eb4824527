//! A query's expressions. Names, subqueries and aggregates are resolved here, and the rest is read as a CHECK is.

use std::cell::RefCell;

use sqlparser::ast::{self, Expr as Sql, FunctionArg, FunctionArgExpr, FunctionArguments};

use super::from::{grouping, last_name, shown};
use super::{Read, Reader};
use crate::core::value::Value;
use crate::schema::{ColumnId, Comparison, Expr, Scope};
use crate::solve::Fold;

#[derive(Clone)]
pub(super) struct Relation {
    pub name: String,
    pub columns: Vec<(String, Expr)>,
}

/// The relations of one FROM clause.
pub(super) type Frame = Vec<Relation>;

#[derive(Clone, Copy)]
pub(super) struct Sight<'a> {
    /// The innermost last.
    pub frames: &'a [Frame],
    pub block: usize,
    /// The SELECT whose rows an aggregate here would fold.
    pub select: Option<&'a ast::Select>,
}

impl Relation {
    pub fn column(&self, name: &str) -> Option<Expr> {
        let exact = self.columns.iter().find(|(own, _)| own == name);
        exact
            .or_else(|| self.columns.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)))
            .map(|(_, expr)| expr.clone())
    }
}

impl Sight<'_> {
    fn resolve(&self, sql: &Sql) -> Option<Expr> {
        let names = match sql {
            Sql::Identifier(name) => std::slice::from_ref(name),
            Sql::CompoundIdentifier(names) => names,
            _ => return None,
        };
        let (name, qualifiers) = names.split_last()?;
        let relations = || self.frames.iter().rev().flatten();
        let column = relations()
            .filter(|relation| qualifiers.last().is_none_or(|own| own.value.eq_ignore_ascii_case(&relation.name)))
            .find_map(|relation| relation.column(&name.value));
        // A relation's own name stands for its whole row.
        column.or_else(|| {
            relations()
                .find(|relation| relation.name.eq_ignore_ascii_case(&name.value))
                .map(|relation| Expr::Opaque(Expr::columns_of(relation.columns.iter().map(|(_, expr)| expr))))
        })
    }
}

pub(super) fn conjuncts(sql: &Sql) -> Vec<&Sql> {
    match sql {
        Sql::BinaryOp { left, op: ast::BinaryOperator::And, right } => [conjuncts(left), conjuncts(right)].concat(),
        Sql::Nested(inner) => conjuncts(inner),
        other => vec![other],
    }
}

fn fold_of(sql: &Sql) -> Option<(&ast::Function, Fold, Option<&Sql>, bool)> {
    let Sql::Function(function) = sql else { return None };
    let (FunctionArguments::List(list), None) = (&function.args, &function.over) else { return None };
    let fold = match &*last_name(&function.name).to_lowercase() {
        "count" => Fold::Count,
        "sum" | "total" => Fold::Sum,
        "avg" => Fold::Average,
        "min" => Fold::Least,
        "max" => Fold::Greatest,
        _ => return None,
    };
    let argument = match &list.args[..] {
        [FunctionArg::Unnamed(FunctionArgExpr::Expr(argument))] => Some(argument),
        [_] => None,
        _ => return None,
    };
    Some((function, fold, argument, list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct)))
}

impl Reader<'_> {
    /// The outermost parts that only a query can have. Those inside a function that is not known are found too.
    fn special_parts(&self, sql: &Sql) -> Vec<Sql> {
        let found = RefCell::new(Vec::new());
        let note = |part: &Sql| {
            let is_special = matches!(part, Sql::Identifier(_) | Sql::CompoundIdentifier(_) | Sql::Subquery(_))
                || matches!(part, Sql::Exists { .. } | Sql::In { target: ast::InTarget::Subquery(_), .. });
            let inner = match part {
                _ if is_special || fold_of(part).is_some() => vec![part.clone()],
                Sql::Function(ast::Function { args: FunctionArguments::List(list), .. }) => {
                    let arguments = list.args.iter().filter_map(|argument| {
                        if let FunctionArg::Unnamed(FunctionArgExpr::Expr(sql)) = argument { Some(sql) } else { None }
                    });
                    arguments.flat_map(|argument| self.special_parts(argument)).collect()
                }
                _ => return None,
            };
            found.borrow_mut().extend(inner);
            Some(Expr::Opaque(Vec::new()))
        };
        Scope { outer: Some(&note), ..Scope::new(self.syntax, &self.query.joint) }.read(sql);
        found.into_inner()
    }

    pub(super) fn has_aggregate(&self, sql: &Sql) -> bool {
        self.special_parts(sql).iter().any(|part| fold_of(part).is_some())
    }

    pub(super) fn names_in(&self, sql: &Sql, sight: Sight) -> Vec<ColumnId> {
        self.special_parts(sql).iter().filter_map(|part| sight.resolve(part)).flat_map(|expr| expr.columns()).collect()
    }

    pub(super) fn term(&mut self, sql: &Sql, sight: Sight) -> Read<Expr> {
        let mut resolved = Vec::new();
        for part in self.special_parts(sql) {
            resolved.extend(self.special(&part, sight)?.map(|expr| (part, expr)));
        }
        let known = |part: &Sql| resolved.iter().find(|(own, _)| own == part).map(|(_, expr)| expr.clone());
        let expr = Scope { outer: Some(&known), ..Scope::new(self.syntax, &self.query.joint) }.read(sql);
        // What is opaque has guessed its columns from bare names, which several tables may have.
        let read = Expr::columns_of(resolved.iter().map(|(_, expr)| expr));
        Ok(expr.replaced(&|part| matches!(part, Expr::Opaque(_)).then(|| Expr::Opaque(read.clone()))))
    }

    fn special(&mut self, sql: &Sql, sight: Sight) -> Read<Option<Expr>> {
        let negate_if = |negated: &bool, expr: Expr| Some(if *negated { expr.negated() } else { expr });
        Ok(match sql {
            Sql::Subquery(inner) => {
                self.query(inner, sight.block, sight.frames)?.into_iter().next().map(|(_, expr)| expr)
            }
            Sql::Exists { subquery, negated } => {
                let block = self.query.add_block();
                self.query(subquery, block, sight.frames)?;
                negate_if(negated, self.query.has_rows(block))
            }
            Sql::In { expr, target: ast::InTarget::Subquery(inner), negated, .. } => {
                let (own, block) = (self.term(expr, sight)?, self.query.add_block());
                let (_, theirs) =
                    self.query(inner, block, sight.frames)?.into_iter().next().ok_or("a subquery has no column")?;
                self.query.add_condition(block, sql.to_string(), &theirs.compare(Comparison::Equal, own));
                negate_if(negated, self.query.has_rows(block))
            }
            Sql::Function(_) => Some(self.aggregate(sql, sight)?),
            name => match (
                sight.resolve(name),
                sight.select.and_then(|select| {
                    shown(select).find(|(own, sql)| own.eq_ignore_ascii_case(&name.to_string()) && *sql != name)
                }),
            ) {
                (None, Some((_, sql))) if self.depth < 32 => {
                    self.depth += 1;
                    let expr = self.term(sql, sight);
                    self.depth -= 1;
                    Some(expr?)
                }
                (column, _) => column,
            },
        })
    }

    /// A group is the SELECT's rows over again, where they agree with the row at hand.
    fn aggregate(&mut self, sql: &Sql, sight: Sight) -> Read<Expr> {
        let ((function, fold, argument, is_distinct), select) =
            fold_of(sql).zip(sight.select).ok_or_else(|| format!("{sql} stands where no aggregate can"))?;
        let block = self.query.add_block();
        let frames = self.from(select, block, &sight.frames[..sight.frames.len() - 1], true)?;
        let inner = Sight { frames: &frames, block, select: Some(select) };
        for group in grouping(select).into_iter().filter(|group| !self.has_aggregate(group)).collect::<Vec<_>>() {
            let is_same = self.term(group, inner)?.compare(Comparison::Equal, self.term(group, sight)?);
            self.query.add_condition(block, format!("GROUP BY {group}"), &is_same);
        }
        self.require(function.filter.as_deref(), Sight { select: None, ..inner })?;
        let expr = argument.map_or(Ok(Expr::Literal(Value::Int(1))), |argument| {
            self.term(argument, Sight { select: None, ..inner })
        })?;
        Ok(self.query.add_fold(block, fold, is_distinct, expr))
    }
}
