//! SELECTs and their FROM clauses. A derived table or a view is read into the block that names it.

use sqlparser::ast::{self, Expr as Sql, JoinConstraint, JoinOperator, SelectItem, SetExpr, TableFactor};

use super::terms::{Frame, Relation, Sight, conjuncts};
use super::{MOST_CELLS, Read, Reader, parse};
use crate::core::value::Value;
use crate::schema::{Comparison, Expr, Function};

const DEEPEST: usize = 16;

pub(super) type Outputs = Vec<(String, Expr)>;

impl Reader<'_> {
    pub(super) fn query(&mut self, query: &ast::Query, block: usize, outer: &[Frame]) -> Read<Outputs> {
        if self.depth > DEEPEST
            || self.query.joint.columns.len() > MOST_CELLS
            || query.with.as_ref().is_some_and(|with| with.recursive)
        {
            return Err("it is recursive, or nested too deeply".into());
        }
        let known = self.named.len();
        self.named.extend(query.with.iter().flat_map(|with| with.cte_tables.clone()));
        self.depth += 1;
        let outputs = self.set(&query.body, block, outer);
        self.depth -= 1;
        self.named.truncate(known);
        outputs
    }

    fn set(&mut self, set: &SetExpr, block: usize, outer: &[Frame]) -> Read<Outputs> {
        match set {
            SetExpr::Select(select) => self.select(select, block, outer),
            SetExpr::Query(query) => self.query(query, block, outer),
            // The rows are taken from the left side, though they depend on both.
            SetExpr::SetOperation { left, right, .. } => {
                let (other, own) = (self.query.add_block(), self.set(left, block, outer)?);
                let theirs = self.set(right, other, outer)?;
                let merged = |((name, own), (_, theirs))| {
                    let theirs = self.query.add_fold(other, crate::solve::Fold::Greatest, false, theirs);
                    (name, Expr::Call(Function::Coalesce, vec![own, theirs]))
                };
                Ok(own.into_iter().zip(theirs).map(merged).collect())
            }
            _ => Err("it is not a plain SELECT".into()),
        }
    }

    fn select(&mut self, select: &ast::Select, block: usize, outer: &[Frame]) -> Read<Outputs> {
        let (groups, known_keys, known_aliases) =
            (grouping(select), self.query.identity.len(), self.query.aliases.len());
        // Aggregates over everything give a row even where there are none.
        let is_summary = groups.is_empty()
            && shown(select).map(|(_, sql)| sql).chain(&select.having).any(|sql| self.has_aggregate(sql));
        let own = if is_summary { self.query.add_block() } else { block };
        let frames = self.from(select, own, outer, false)?;
        let sight = Sight { frames: &frames, block, select: Some(select) };
        let keys = groups.iter().map(|sql| self.term(sql, sight)).collect::<Read<Vec<_>>>()?;
        self.require(select.having.as_ref(), sight)?;
        let mut outputs = Vec::new();
        for item in &select.projection {
            let relations = frames[frames.len() - 1].iter();
            match (item, shown_item(item)) {
                (_, Some((name, sql))) => outputs.push((name, self.term(sql, sight)?)),
                (SelectItem::QualifiedWildcard(name, _), _) => {
                    let name = name.to_string().replace(['"', '`'], "");
                    let named = relations.filter(|relation| name.eq_ignore_ascii_case(&format!("{}.*", relation.name)));
                    outputs.extend(named.flat_map(|relation| relation.columns.clone()));
                }
                _ => outputs.extend(relations.flat_map(|relation| relation.columns.clone())),
            }
        }
        if block == 0 && (!keys.is_empty() || select.distinct.is_some()) {
            self.query.identity.truncate(known_keys);
            self.query.identity.extend(if select.distinct.is_some() {
                outputs.iter().map(|(_, expr)| expr.clone()).collect()
            } else {
                keys
            });
            self.query.merged.extend(known_aliases..self.query.aliases.len());
        }
        Ok(outputs)
    }

    /// Reads FROM and WHERE. `is_strict` takes an outer join as an inner one, as an aggregate of its columns does.
    pub(super) fn from(
        &mut self,
        select: &ast::Select,
        block: usize,
        outer: &[Frame],
        is_strict: bool,
    ) -> Read<Vec<Frame>> {
        let mut frames = [outer, &[Frame::new()]].concat();
        select.from.iter().try_for_each(|tables| self.joined(tables, select, block, &mut frames, is_strict))?;
        self.require(select.selection.as_ref(), Sight { frames: &frames, block, select: None })?;
        Ok(frames)
    }

    pub(super) fn require(&mut self, condition: Option<&Sql>, sight: Sight) -> Read<()> {
        for part in condition.into_iter().flat_map(conjuncts) {
            let expr = self.term(part, sight)?;
            self.query.add_condition(sight.block, part.to_string(), &expr);
        }
        Ok(())
    }

    fn joined(
        &mut self,
        tables: &ast::TableWithJoins,
        select: &ast::Select,
        block: usize,
        frames: &mut [Frame],
        is_strict: bool,
    ) -> Read<()> {
        self.factor(&tables.relation, select, block, frames, is_strict)?;
        for join in &tables.joins {
            use JoinOperator::*;
            let (Join(on) | Inner(on) | Left(on) | LeftOuter(on) | Right(on) | RightOuter(on) | FullOuter(on)
            | CrossJoin(on) | StraightJoin(on)) = &join.join_operator
            else {
                return Err(format!("{} is not a usual join", join.to_string().trim()));
            };
            let own = if matches!(join.join_operator, Left(_) | LeftOuter(_)) { self.query.add_block() } else { block };
            self.factor(&join.relation, select, own, frames, is_strict)?;
            self.join_on(on, own, frames)?;
            if own != block {
                self.settle_outer_join(select, own, block, frames, is_strict)?;
            }
        }
        Ok(())
    }

    fn join_on(&mut self, on: &JoinConstraint, block: usize, frames: &[Frame]) -> Read<()> {
        let Some((new, earlier)) = frames[frames.len() - 1].split_last() else { return Ok(()) };
        let names: Vec<_> = match on {
            JoinConstraint::On(sql) => return self.require(Some(sql), Sight { frames, block, select: None }),
            JoinConstraint::Using(names) | JoinConstraint::UsingAlias(names, _) => {
                names.iter().map(last_name).collect()
            }
            JoinConstraint::Natural => new.columns.iter().map(|(name, _)| name.clone()).collect(),
            JoinConstraint::None => Vec::new(),
        };
        for (name, (own, theirs)) in names.iter().filter_map(|name| {
            Some((name, new.column(name).zip(earlier.iter().find_map(|relation| relation.column(name)))?))
        }) {
            self.query.add_condition(block, format!("USING ({name})"), &own.compare(Comparison::Equal, theirs));
        }
        Ok(())
    }

    /// WHERE may ask for the joined row to be absent, or need it. Otherwise it stays optional.
    fn settle_outer_join(
        &mut self,
        select: &ast::Select,
        joined: usize,
        block: usize,
        frames: &mut [Frame],
        is_strict: bool,
    ) -> Read<()> {
        let (aliases, sight) = (self.query.blocks[joined].aliases.clone(), Sight { frames, block, select: None });
        let is_joined =
            |reader: &Self, cell| reader.query.origin(cell).is_some_and(|(alias, _)| aliases.contains(&alias));
        let (mut absence, mut is_needed) = (None, is_strict);
        for part in select.selection.iter().flat_map(conjuncts).chain(grouping(select)) {
            let cells: Vec<_> = self.names_in(part, sight).into_iter().filter(|cell| is_joined(self, *cell)).collect();
            let is_key = |cell: &usize| {
                !self.query.joint.columns[*cell].nullable
                    || self.query.blocks[joined].conditions.iter().any(|on| on.expr.columns().contains(cell))
            };
            absence =
                absence.or((matches!(part, Sql::IsNull(_)) && cells.iter().any(is_key)).then(|| part.to_string()));
            is_needed |= !cells.is_empty();
        }
        if let Some(text) = absence {
            let is_absent = self.query.has_rows(joined).negated();
            self.query.add_condition(block, text, &is_absent);
            let last = frames.last_mut().and_then(|frame| frame.last_mut());
            last.into_iter().flat_map(|own| &mut own.columns).for_each(|(_, expr)| *expr = Expr::Literal(Value::Null));
        } else if is_needed {
            let moved = std::mem::take(&mut self.query.blocks[joined]);
            self.query.blocks[block].aliases.extend(moved.aliases);
            self.query.blocks[block].conditions.extend(moved.conditions);
        }
        Ok(())
    }

    fn factor(
        &mut self,
        factor: &TableFactor,
        select: &ast::Select,
        block: usize,
        frames: &mut [Frame],
        is_strict: bool,
    ) -> Read<()> {
        let (name, alias, mut columns) = match factor {
            TableFactor::Table { name, alias, args: None, .. } => (last_name(name), alias, self.named(name, block)?),
            TableFactor::Derived { subquery, alias, .. } => {
                (String::new(), alias, self.query(subquery, block, frames)?)
            }
            TableFactor::NestedJoin { table_with_joins, .. } => {
                return self.joined(table_with_joins, select, block, frames, is_strict);
            }
            other => return Err(format!("{:.60} is not a table", other.to_string())),
        };
        rename(&mut columns, alias.as_ref());
        frames
            .last_mut()
            .into_iter()
            .zip([Relation { name: alias.as_ref().map_or(name, |alias| alias.name.value.clone()), columns }])
            .for_each(|(frame, relation)| frame.push(relation));
        Ok(())
    }

    fn named(&mut self, name: &ast::ObjectName, block: usize) -> Read<Outputs> {
        let (bare, whole) = (
            last_name(name),
            name.0.iter().filter_map(|part| Some(&*part.as_ident()?.value)).collect::<Vec<_>>().join("."),
        );
        if let Some(place) = self.named.iter().rposition(|named| named.alias.name.value.eq_ignore_ascii_case(&whole)) {
            // It sees only those before it, and so may be named after a table that it reads.
            let later = self.named.split_off(place);
            let mut outputs = self.query(&later[0].query, block, &[])?;
            rename(&mut outputs, Some(&later[0].alias));
            self.named.extend(later);
            return Ok(outputs);
        }
        if let Some(table) = [&whole, &bare].into_iter().find_map(|name| self.schema.matching(name).first().copied()) {
            let first = self.query.add_alias(self.schema, table, block);
            let column = |(id, column): (usize, &crate::schema::Column)| {
                let formula = column.generated.as_ref().filter(|formula| !formula.is_opaque());
                (column.name.clone(), formula.unwrap_or(&Expr::Column(id)).shifted(first))
            };
            return Ok(self.schema.tables[table].columns.iter().enumerate().map(column).collect());
        }
        let sql = (self.view)(&whole).ok_or_else(|| format!("there is no table or view {whole}"))?;
        self.query(parse(&sql, self.syntax)?.first().ok_or("a view is empty")?, block, &[])
    }
}

fn rename(columns: &mut Outputs, alias: Option<&ast::TableAlias>) {
    columns
        .iter_mut()
        .zip(alias.iter().flat_map(|alias| &alias.columns))
        .for_each(|((name, _), new)| name.clone_from(&new.name.value));
}

pub(super) fn last_name(name: &ast::ObjectName) -> String {
    name.0.last().and_then(|part| part.as_ident()).map(|name| name.value.clone()).unwrap_or_default()
}

fn shown_item(item: &SelectItem) -> Option<(String, &Sql)> {
    match item {
        SelectItem::ExprWithAlias { expr, alias } => Some((alias.value.clone(), expr)),
        SelectItem::UnnamedExpr(expr @ Sql::Identifier(name)) => Some((name.value.clone(), expr)),
        SelectItem::UnnamedExpr(expr @ Sql::CompoundIdentifier(names)) => Some((names.last()?.value.clone(), expr)),
        SelectItem::UnnamedExpr(expr) => Some((expr.to_string(), expr)),
        _ => None,
    }
}

pub(super) fn shown(select: &ast::Select) -> impl Iterator<Item = (String, &Sql)> {
    select.projection.iter().filter_map(shown_item)
}

/// With a number replaced by the output that it stands for.
pub(super) fn grouping(select: &ast::Select) -> Vec<&Sql> {
    let ast::GroupByExpr::Expressions(groups, _) = &select.group_by else { return Vec::new() };
    let numbered = |sql: &Sql| shown(select).nth(sql.to_string().parse::<usize>().ok()?.checked_sub(1)?);
    groups.iter().map(|sql| numbered(sql).map_or(sql, |(_, sql)| sql)).collect()
}
