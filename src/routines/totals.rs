//! A trigger's queries over the rows under one parent: their count, and their sums.

use sqlparser::ast::{self, BinaryOperator, Expr as Sql, FunctionArg, FunctionArgExpr, FunctionArguments, GroupByExpr};

use super::terms::{Cell, Lookup, Names, Translator, UNKNOWN, conjuncts, output};
use crate::core::value::Value;
use crate::schema::{ColumnId, Comparison, Expr, ForeignKey, Scope, Table};
use crate::solve::Fold;

/// The rows that a query reads.
struct Family<'a> {
    table: &'a Table,
    alias: String,
    key: &'a ForeignKey,
    /// Over one of them.
    filters: Vec<Expr>,
}

impl Translator<'_> {
    /// A query for the row's children, or for its siblings.
    pub(super) fn totals(&self, query: &ast::Query, names: &Names) -> Option<Lookup> {
        let select = query.body.as_select().filter(|_| names.sees_family)?;
        let family = self.family(select, names)?;
        let is_key = |sql: &Sql| family.column(sql).is_some_and(|id| family.key.columns.contains(&id));
        if !matches!(&select.group_by, GroupByExpr::Expressions(groups, _) if groups.iter().all(is_key)) {
            return None;
        }
        let outer = |sql: &Sql| match sql {
            Sql::Function(call) => self.aggregate(&family, call).or_else(|| self.special(sql, names)),
            _ if family.column(sql).is_some() => Some(UNKNOWN),
            _ => self.special(sql, names),
        };
        let read = |sql: &Sql| Scope { outer: Some(&outer), ..Scope::new(self.syntax, self.row) }.read(sql);
        let is_found = match &select.having {
            Some(condition) => read(condition).strictly(),
            None => {
                self.total(&family, Fold::Count, None, None).compare(Comparison::Greater, Expr::Literal(Value::Int(0)))
            }
        };
        let outputs = select.projection.iter().map(|item| output(item).map_or(UNKNOWN, read)).collect();
        Some(Lookup { key: family.key.clone(), is_found, outputs })
    }

    fn family(&self, select: &ast::Select, names: &Names) -> Option<Family<'_>> {
        let (id, alias) = self.only_table(select)?;
        let (table, own) = (&self.schema.tables[id], &self.schema.tables[self.id]);
        let conditions = select.selection.as_ref().map(conjuncts).unwrap_or_default();
        table.foreign_keys.iter().filter(|key| key.tag.is_none()).find_map(|key| {
            let mut family = Family { table, alias: alias.clone(), key, filters: Vec::new() };
            // The row is the parent, or has a key of its own to it.
            let is_shared =
                |other: &&ForeignKey| (other.parent, &other.parent_columns) == (key.parent, &key.parent_columns);
            let siblings = own.foreign_keys.iter().filter(is_shared).map(|other| &other.columns);
            let ways: Vec<_> = siblings.chain((key.parent == self.id).then_some(&key.parent_columns)).collect();
            let part = |theirs: &Sql, ours: &Sql| {
                let (theirs, ours) = (family.column(theirs)?, self.read(ours, names));
                let place = key.columns.iter().position(|id| *id == theirs).filter(|_| !ours.is_opaque())?;
                ways.iter().any(|way| ours.columns() == [way[place]]).then_some(place)
            };
            let joined = |condition: &Sql| match condition {
                Sql::BinaryOp { left, op: BinaryOperator::Eq, right } => {
                    part(left, right).or_else(|| part(right, left))
                }
                _ => None,
            };
            let is_whole = (0..key.columns.len()).all(|place| conditions.iter().any(|own| joined(own) == Some(place)));
            let filters = conditions.iter().filter(|own| joined(own).is_none()).map(|own| self.of_member(&family, own));
            family.filters = filters.collect();
            (is_whole && !family.filters.iter().any(Expr::is_opaque)).then_some(family)
        })
    }

    /// An expression over one of the family's rows.
    fn of_member(&self, family: &Family, sql: &Sql) -> Expr {
        let outer = |sql: &Sql| {
            matches!(sql, Sql::Identifier(_) | Sql::CompoundIdentifier(_))
                .then(|| family.column(sql).map_or(UNKNOWN, Expr::Column))
        };
        Scope { outer: Some(&outer), ..Scope::new(self.syntax, family.table) }.read(sql)
    }

    fn aggregate(&self, family: &Family, call: &ast::Function) -> Option<Expr> {
        let name = call.name.0.last()?.as_ident()?.value.to_lowercase();
        let fold = Fold::ALL.into_iter().find(|fold| fold.name() == name)?;
        let FunctionArguments::List(list) = &call.args else { return Some(UNKNOWN) };
        let argument = match &list.args[..] {
            _ if list.duplicate_treatment.is_some() || call.over.is_some() => return Some(UNKNOWN),
            [FunctionArg::Unnamed(FunctionArgExpr::Expr(argument))] => Some(self.of_member(family, argument)),
            _ => None,
        };
        let is_always = |expr: &Expr| expr.as_column().is_some_and(|id| !family.table.columns[id].nullable);
        let argument = argument.filter(|argument| fold != Fold::Count || !is_always(argument));
        Some(self.total(family, fold, argument, call.filter.as_ref().map(|filter| self.of_member(family, filter))))
    }

    fn total(&self, family: &Family, fold: Fold, argument: Option<Expr>, filter: Option<Expr>) -> Expr {
        let (argument, filters) =
            (argument.unwrap_or(Expr::Literal(Value::Int(1))), [&family.filters[..], filter.as_slice()].concat());
        let expr = if filters.is_empty() {
            argument
        } else {
            Expr::Case(vec![(Expr::And(filters), argument)], Box::new(Expr::Literal(Value::Null)))
        };
        if expr.is_opaque() { UNKNOWN } else { self.cell(Cell::Total { key: family.key.id, fold, expr }) }
    }
}

impl Family<'_> {
    fn column(&self, sql: &Sql) -> Option<ColumnId> {
        super::terms::column_in(self.table, &self.alias, sql)
    }
}
