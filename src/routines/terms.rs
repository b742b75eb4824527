//! A routine's expressions as expressions over the new row. A query for one parent becomes cells of that parent.

use std::cell::RefCell;
use std::collections::HashMap;

use sqlparser::ast::{self, BinaryOperator, Expr as Sql, FunctionArg, FunctionArgExpr, FunctionArguments, SelectItem};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::statements::{LARGEST_VALUE, is_word, size};
use super::{active, tokens};
use crate::core::value::Value;
use crate::profile::TableProfile;
use crate::schema::graph::with_parents;
use crate::schema::{
    Check, ColumnId, Comparison, Expr, ForeignKey, ForeignKeyId, RoutineKind, Schema, Scope, Syntax, Table, TableId,
};
use crate::solve::Fold;

pub const UNKNOWN: Expr = Expr::Opaque(Vec::new());
const DEEPEST_CALL: usize = 3;

/// Something that a routine reads of other rows.
pub enum Cell {
    Parent(ParentCell),
    /// An aggregate of the rows under `key`, with `expr` over one of them.
    Total {
        key: ForeignKeyId,
        fold: Fold,
        expr: Expr,
    },
}

pub struct ParentCell {
    /// The table need not have it.
    pub key: ForeignKey,
    pub theirs: ColumnId,
}

impl Cell {
    pub fn parent(&self) -> Option<&ParentCell> {
        if let Self::Parent(cell) = self { Some(cell) } else { None }
    }

    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Parent(left), Self::Parent(right)) => {
                (&left.key.columns, left.key.parent, left.theirs)
                    == (&right.key.columns, right.key.parent, right.theirs)
            }
            (Self::Total { key, fold, expr }, Self::Total { key: their_key, fold: their_fold, expr: theirs }) => {
                (key, fold, expr) == (their_key, their_fold, theirs)
            }
            _ => false,
        }
    }
}

pub struct Translator<'a> {
    pub schema: &'a Schema,
    pub id: TableId,
    pub profile: &'a TableProfile,
    pub syntax: &'a Syntax,
    pub unreadable: &'a [TableId],
    /// The table, with a further column for each of the first `cells`.
    pub row: &'a Table,
    pub cells: RefCell<Vec<Cell>>,
}

/// What an expression can see. The names are in lower case.
#[derive(Clone, Default)]
pub struct Names {
    /// Variables and parameters, and the columns that have been assigned, as `new.status`.
    pub variables: HashMap<String, Expr>,
    /// The parents that an alias or a record variable stands for.
    pub parents: HashMap<String, ForeignKey>,
    /// The parent whose columns go by their bare names.
    from: Option<ForeignKey>,
    calls: usize,
    /// The trigger fires once the row's siblings or children can be there.
    pub sees_family: bool,
}

/// A query for the row's parent under one key, or for a family.
pub struct Lookup {
    pub key: ForeignKey,
    pub is_found: Expr,
    /// Each is NULL where it finds nothing.
    pub outputs: Vec<Expr>,
}

impl Translator<'_> {
    pub fn parser(&self, tokens: &[Token]) -> Parser<'static> {
        Parser::new(self.syntax.dialect).with_tokens(tokens.to_vec())
    }

    pub fn parse(&self, tokens: &[Token], names: &Names) -> Expr {
        let mut parser = self.parser(tokens);
        let sql = parser.parse_expr().ok().filter(|_| parser.peek_token() == Token::EOF);
        sql.map_or(UNKNOWN, |sql| self.read(&sql, names))
    }

    pub fn read(&self, sql: &Sql, names: &Names) -> Expr {
        Scope { outer: Some(&|part| self.special(part, names)), ..Scope::new(self.syntax, self.row) }.read(sql)
    }

    /// The CHECKs that call a function, with its body in its place.
    pub fn checks(&self) -> Vec<Check> {
        let columns = self.schema.tables[self.id].columns.iter().enumerate();
        let variables = columns.map(|(id, column)| (column.name.to_lowercase(), self.own(id))).collect();
        let names = Names { variables, ..Names::default() };
        let inlined =
            |check: &Check| Check { expr: self.parse(&tokens(self.syntax, &check.text), &names), ..check.clone() };
        self.row.checks.iter().filter(|check| check.expr.is_opaque()).map(inlined).collect()
    }

    /// A sequence or a formula gives its value later than a trigger may run.
    pub fn own(&self, id: ColumnId) -> Expr {
        if self.row.columns[id].generated.is_some() { UNKNOWN } else { Expr::Column(id) }
    }

    pub(super) fn special(&self, sql: &Sql, names: &Names) -> Option<Expr> {
        let unless = |negated: &bool, expr: Expr| if *negated { expr.negated() } else { expr };
        Some(match sql {
            Sql::Identifier(name) => {
                let theirs = names.from.as_ref().and_then(|key| self.parent_cell(key, &name.value));
                let known = theirs.or_else(|| names.variables.get(&name.value.to_lowercase()).cloned());
                return known.or_else(|| self.row.column(&name.value).map(|_| UNKNOWN));
            }
            Sql::CompoundIdentifier(parts) => self.qualified(parts, names).unwrap_or(UNKNOWN),
            Sql::Value(value) => match &value.value {
                ast::Value::Placeholder(name) => names.variables.get(name).cloned().unwrap_or(UNKNOWN),
                _ => return None,
            },
            Sql::Exists { subquery, negated } => {
                self.lookup(subquery, None, names).map_or(UNKNOWN, |own| unless(negated, own.is_found))
            }
            Sql::In { expr, target: ast::InTarget::Subquery(inner), negated, .. } => {
                let found = self.lookup(inner, Some(expr), names).map_or(UNKNOWN, |own| own.is_found);
                let is_null = self.read(expr, names).null_test();
                // Of a NULL, neither IN nor NOT IN is true.
                unless(negated, Expr::Or(vec![found, Expr::And(vec![is_null, Expr::Literal(Value::Null)])]))
            }
            Sql::Subquery(inner) => {
                self.lookup(inner, None, names).and_then(|mut own| own.outputs.pop()).unwrap_or(UNKNOWN)
            }
            Sql::Function(call) => return self.inlined(call, names),
            _ => return None,
        })
    }

    fn qualified(&self, parts: &[ast::Ident], names: &Names) -> Option<Expr> {
        let [owner, name] = parts else { return None };
        let (owner, name) = (owner.value.to_lowercase(), &name.value);
        let assigned = names.variables.get(&format!("{owner}.{}", name.to_lowercase())).cloned();
        match &*owner {
            "new" => assigned.or_else(|| Some(self.own(self.row.column(name)?))),
            "old" => Some(Expr::Literal(Value::Null)),
            _ => self.parent_cell(names.parents.get(&owner)?, name),
        }
    }

    fn parent_cell(&self, key: &ForeignKey, name: &str) -> Option<Expr> {
        let theirs = self.schema.tables[key.parent].column(name)?;
        Some(self.cell(Cell::Parent(ParentCell { key: key.clone(), theirs })))
    }

    /// Unknown until the next pass, if the row has no column for it yet.
    pub(super) fn cell(&self, cell: Cell) -> Expr {
        let mut cells = self.cells.borrow_mut();
        let place = cells.iter().position(|known| known.is_same(&cell)).unwrap_or_else(|| {
            cells.push(cell);
            cells.len() - 1
        });
        let column = self.schema.tables[self.id].columns.len() + place;
        if column < self.row.columns.len() { Expr::Column(column) } else { UNKNOWN }
    }

    /// A call of a function that is one SELECT or RETURN.
    fn inlined(&self, call: &ast::Function, names: &Names) -> Option<Expr> {
        let name = &call.name.0.last()?.as_ident().filter(|_| names.calls < DEEPEST_CALL)?.value;
        let FunctionArguments::List(list) = &call.args else { return None };
        let (routine, parameters) = active(self.row).find_map(|own| match &own.kind {
            RoutineKind::Function { parameters } if own.name == *name => Some((own, parameters)),
            _ => None,
        })?;
        let mut inner = Names { calls: names.calls + 1, ..Names::default() };
        for (place, argument) in list.args.iter().enumerate() {
            let FunctionArg::Unnamed(FunctionArgExpr::Expr(argument)) = argument else { return None };
            let spellings =
                parameters.get(place).map(|name| name.to_lowercase()).into_iter().chain([format!("${}", place + 1)]);
            let value =
                Some(self.read(argument, names)).filter(|value| size(value) <= LARGEST_VALUE).unwrap_or(UNKNOWN);
            inner.variables.extend(spellings.map(|name| (name, value.clone())));
        }
        let body = tokens(self.syntax, &routine.body);
        let body = body.split(|token| *token == Token::SemiColon).next()?;
        let body = if body.first().is_some_and(|first| is_word(first, "begin")) { &body[1..] } else { body };
        let has_no_table = |expr: &Expr| !expr.is_opaque();
        let plain =
            body.first().filter(|first| is_word(first, "select return")).map(|_| self.parse(&body[1..], &inner));
        plain
            .filter(has_no_table)
            .or_else(|| self.lookup(&*self.parser(body).parse_query().ok()?, None, &inner)?.outputs.pop())
    }

    /// `member` is a value that the query's output is to equal, as in `member IN (SELECT …)`.
    pub fn lookup(&self, query: &ast::Query, member: Option<&Sql>, names: &Names) -> Option<Lookup> {
        self.parent_lookup(query, member, names).or_else(|| self.totals(query, names).filter(|_| member.is_none()))
    }

    /// The table of a query without joins, and its alias in lower case.
    pub(super) fn only_table(&self, select: &ast::Select) -> Option<(TableId, String)> {
        let [ast::TableWithJoins { relation: ast::TableFactor::Table { name, alias, .. }, joins }] = &select.from[..]
        else {
            return None;
        };
        let id = self.table_named(name).filter(|id| joins.is_empty() && !self.unreadable.contains(id))?;
        Some((id, alias.as_ref().map_or(&self.schema.tables[id].name.name, |alias| &alias.name.value).to_lowercase()))
    }

    fn parent_lookup(&self, query: &ast::Query, member: Option<&Sql>, names: &Names) -> Option<Lookup> {
        let select = query.body.as_select()?;
        let (parent, alias) = self.only_table(select)?;
        let table = &self.schema.tables[parent];
        let their_column = |sql: &Sql| column_in(table, &alias, sql);
        let pair = |theirs: &Sql, own: &Sql| Some((self.read(own, names).as_column()?, their_column(theirs)?));
        let join = |condition: &Sql| match condition {
            Sql::BinaryOp { left, op: BinaryOperator::Eq, right } => pair(left, right).or_else(|| pair(right, left)),
            _ => None,
        };
        let conditions = select.selection.as_ref().map(conjuncts).unwrap_or_default();
        let outputs: Vec<_> = select.projection.iter().filter_map(output).collect();
        let membership = if let Some(member) = member { Some(pair(outputs.first()?, member)?) } else { None };
        let pairs: Vec<_> = membership.into_iter().chain(conditions.iter().filter_map(|own| join(own))).collect();
        let key = self.key(parent, &pairs)?;

        let mut inner = Names { from: Some(key.clone()), ..names.clone() };
        inner.parents.insert(alias.clone(), key.clone());
        let is_key = |pair: (ColumnId, ColumnId)| {
            key.columns.iter().copied().zip(key.parent_columns.iter().copied()).any(|own| own == pair)
        };
        let filters = conditions.into_iter().filter(|condition| !join(condition).is_some_and(is_key));
        let mut filters: Vec<_> = filters.map(|condition| self.read(condition, &inner).strictly()).collect();
        if let Some((own, theirs)) = membership.filter(|pair| !is_key(*pair)) {
            let theirs = self.parent_cell(&key, &table.columns[theirs].name)?;
            filters.push(theirs.compare(Comparison::Equal, Expr::Column(own)).strictly());
        }
        let exists = self.parent_cell(&key, &table.columns[key.parent_columns[0]].name)?.null_test().negated();
        let is_filtered = !filters.is_empty();
        let is_found = Expr::And([vec![exists], filters].concat());
        let guarded =
            |value: Expr, otherwise| Expr::Case(vec![(is_found.clone(), value)], Box::new(Expr::Literal(otherwise)));
        let value = |sql: &&Sql| match self.read(sql, &inner) {
            _ if ["count(*)", "count(1)"].contains(&&*sql.to_string().to_lowercase()) => {
                guarded(Expr::Literal(Value::Int(1)), Value::Int(0))
            }
            Expr::Column(cell) if !is_filtered => Expr::Column(cell),
            other => guarded(other, Value::Null),
        };
        let outputs = outputs.iter().map(value).collect();
        Some(Lookup { key, is_found, outputs })
    }

    /// A bare name is looked for beside the row's own table first.
    pub fn table_named(&self, name: &ast::ObjectName) -> Option<TableId> {
        let parts: Vec<_> = name.0.iter().filter_map(|part| Some(&*part.as_ident()?.value)).collect();
        let (name, space) = (parts.last()?, parts.iter().rev().nth(1));
        let is_named = |id: &TableId| {
            let own = &self.schema.tables[*id].name;
            own.name.eq_ignore_ascii_case(name)
                && space.zip(own.schema.as_ref()).is_none_or(|(space, own)| own.eq_ignore_ascii_case(space))
        };
        (0..self.schema.tables.len())
            .filter(is_named)
            .min_by_key(|id| self.schema.tables[*id].name.schema != self.row.name.schema)
    }

    fn inserts_into(&self, id: TableId) -> bool {
        let name = &self.schema.tables[id].name.name;
        let is_named = |token: &Token| matches!(token, Token::Word(word) if word.value.eq_ignore_ascii_case(name));
        active(self.row).map(|routine| tokens(self.syntax, &routine.body)).any(|body| {
            let mut starts = (0..body.len()).filter(|place| is_word(&body[*place], "insert merge replace"));
            starts.any(|start| body[start..].iter().take(7).any(is_named))
        })
    }

    /// The table's key among the `pairs` of its columns and the parent's, or else a new one.
    fn key(&self, parent: TableId, pairs: &[(ColumnId, ColumnId)]) -> Option<ForeignKey> {
        let table = &self.schema.tables[self.id];
        let is_joined = |key: &&ForeignKey| {
            let mut own = key.columns.iter().copied().zip(key.parent_columns.iter().copied());
            key.parent == parent && key.tag.is_none() && own.all(|pair| pairs.contains(&pair))
        };
        let may_refer = |(own, theirs): &&(ColumnId, ColumnId)| {
            let is_open = table.columns.get(*own).is_some_and(|own| own.sequence.is_none() && !own.marks.never_refers);
            is_open
                && !table.is_linked(*own)
                && self.profile.recipe(*own).is_none()
                && self.schema.tables[parent].is_unique(&[*theirs])
        };
        table.foreign_keys.iter().find(is_joined).cloned().or_else(|| {
            // A new key must not close a cycle, nor lead to rows that the trigger makes itself.
            let is_usable =
                !with_parents(self.schema, &[parent], usize::MAX).contains(&self.id) && !self.inserts_into(parent);
            let (own, theirs) = pairs.iter().find(may_refer).filter(|_| is_usable)?;
            Some(ForeignKey::inferred(table, *own, parent, *theirs))
        })
    }
}

pub fn output(item: &SelectItem) -> Option<&Sql> {
    if let SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } = item { Some(expr) } else { None }
}

pub fn column_in(table: &Table, alias: &str, sql: &Sql) -> Option<ColumnId> {
    match sql {
        Sql::Identifier(name) => table.column(&name.value),
        Sql::CompoundIdentifier(parts) if parts[0].value.to_lowercase() == alias => table.column(&parts.last()?.value),
        _ => None,
    }
}

pub fn conjuncts(sql: &Sql) -> Vec<&Sql> {
    match sql {
        Sql::BinaryOp { left, op: BinaryOperator::And, right } => [conjuncts(left), conjuncts(right)].concat(),
        Sql::Nested(inner) => conjuncts(inner),
        other => vec![other],
    }
}
