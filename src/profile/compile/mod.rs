//! A profile's lines to [`CompiledProfile`].

mod columns;
mod formulas;
mod generators;
mod pools;
mod structures;
mod templates;

use super::binding::column_of;
use super::literal::Receiver;
use super::sql::{Reader, parent_key, unknown_parent};
use super::{
    CompiledProfile, FamilyCell, FamilyRule, Goal, Line, Node, Per, Profile, RuleOrigin, Script, Summary, TableLines,
    TableProfile,
};
use crate::core::error::Result;

use crate::core::value::{Row, Value};
use crate::dialect::Engine;
use crate::model::Model;
use crate::profile::{MOST_ROWS, Moments};
use crate::schema::{Check, ColumnId, Expr, Schema, Table, TableId};
use crate::solve::static_domain;

/// A query's column names and rows.
pub type Records = (Vec<String>, Vec<Row>);

pub struct Ingredients<'a> {
    pub profile: &'a Profile,
    pub model: &'a Model,
    pub engine: Engine,
    pub moments: Moments,
    /// Runs a read-only query, and returns no more than so many rows.
    pub query: &'a mut dyn FnMut(&str, usize) -> Result<Records>,
}

struct Compiler<'a> {
    ingredients: Ingredients<'a>,
    schema: &'a Schema,
    /// The schema's tables, with the profile's rules, unique keys and hidden columns so far.
    extended: Vec<Table>,
    tables: Vec<TableProfile>,
    /// Each query's answer, so that its columns take the same records.
    answers: Vec<(String, Records)>,
    warnings: Vec<String>,
    /// Those of the column at hand, so far.
    parts: usize,
}

pub fn compile<'a>(schema: &'a Schema, lines: &[TableLines], ingredients: Ingredients<'a>) -> Result<CompiledProfile> {
    let (profile, widths): (_, Vec<_>) =
        (ingredients.profile, schema.tables.iter().map(|table| table.columns.len()).collect());
    let tables = lines.iter().map(|_| TableProfile::default()).collect();
    let mut compiler = Compiler {
        ingredients,
        schema,
        extended: schema.tables.to_vec(),
        tables,
        answers: Vec::new(),
        warnings: Vec::new(),
        parts: 0,
    };
    compiler.wherever_it_applies(lines, "per", Node::entries, Compiler::per)?;
    compiler.wherever_it_applies(lines, "rules", |node| Ok(node.each()), Compiler::rule)?;
    for (id, lines) in lines.iter().enumerate() {
        compiler.columns(id, lines)?;
    }
    for (id, lines) in lines.iter().enumerate() {
        compiler.table(id, lines)?;
        formulas::substitute(&mut compiler.extended[id], &compiler.tables[id])?;
        // As far as loading goes, an extra cell is a column that is not written.
        compiler.extended[id].columns[widths[id]..]
            .iter_mut()
            .for_each(|cell| cell.generated = Some(Expr::Opaque(Vec::new())));
    }
    let [before, after] = ["before", "after"].map(|key| compiler.scripts(profile.get(key)));
    let goals = profile.get("ensure").map_or(&[][..], Node::each);
    let goals = goals.iter().map(|goal| compiler.goal(goal)).collect::<Result<_>>()?;
    Ok(CompiledProfile {
        schema: schema.with_tables(compiler.extended),
        goals,
        before: before?,
        after: after?,
        tables: compiler.tables,
        warnings: compiler.warnings,
        ..CompiledProfile::default()
    })
}

impl Compiler<'_> {
    /// A glob's line is for those of its tables that have what it names, of which there must be one.
    fn wherever_it_applies(
        &mut self,
        lines: &[TableLines],
        key: &str,
        parts: fn(&Node) -> Result<&[Node]>,
        apply: fn(&mut Self, TableId, &Node) -> Result<()>,
    ) -> Result<()> {
        let mut outcomes: Vec<(String, Result<()>)> = Vec::new();
        for (id, (node, is_glob)) in
            lines.iter().enumerate().flat_map(|(id, lines)| lines.all(key).map(move |line| (id, line)))
        {
            for part in parts(node)? {
                match apply(self, id, part) {
                    outcome if *is_glob => outcomes.push((format!("{} {} {part}", part.line, part.key), outcome)),
                    Err(_) if part.line.is_guess() => {}
                    outcome => outcome?,
                }
            }
        }
        outcomes.sort_by(|left, right| (&left.0, left.1.is_err()).cmp(&(&right.0, right.1.is_err())));
        outcomes.dedup_by(|later, first| later.0 == first.0);
        outcomes.into_iter().try_for_each(|(_, outcome)| outcome)
    }

    fn reader<'r>(&'r mut self, node: &'r Node) -> Reader<'r> {
        Reader { schema: self.schema, extended: &mut self.extended, tables: &mut self.tables, node }
    }

    fn rule(&mut self, id: TableId, node: &Node) -> Result<()> {
        let (summaries, width) = (self.tables[id].summaries.len(), self.extended[id].columns.len());
        let expr = self.reader(node).read(id, node.text()?)?;
        if self.tables[id].summaries.len() > summaries {
            let read = self.tables[id].summaries.split_off(summaries);
            self.tables[id].borrowed.retain(|borrowed| borrowed.column < width);
            self.extended[id].columns.truncate(width);
            return self.family_rule(&expr, &read, node);
        }
        let (table, clock) = (&mut self.extended[id], self.ingredients.moments.clock);
        let columns = expr.columns();
        table.checks.push(Check { is_stated: true, ..Check::new(format!("from {}", node.line), node.text()?, expr) });
        match columns.into_iter().find(|column| static_domain(table, *column, clock).is_empty()) {
            Some(column) => Err(node.error(format_args!(
                "no value of {}.{} meets this rule and its other constraints",
                table.name, table.columns[column].name
            ))),
            None => Ok(()),
        }
    }

    fn family_rule(&mut self, condition: &Expr, read: &[Summary], node: &Node) -> Result<()> {
        let cells: Vec<_> = read
            .iter()
            .map(|own| FamilyCell { column: own.column, key: own.key, fold: own.fold, expr: &own.expr })
            .collect();
        let rule = FamilyRule::recognise(condition, &cells, &Value::Int(0)).ok_or_else(|| {
            node.error("a rule over children may limit their count, set one sum to a number, or make two sums equal. For a column that holds their total, use expr")
        })?;
        let child = rule.key.table;
        rule.apply(&mut self.extended[child], &mut self.tables[child], &node.line, RuleOrigin::Profile)
            .map_err(|fault| node.error(fault))
    }

    fn per(&mut self, id: TableId, node: &Node) -> Result<()> {
        let key = parent_key(self.schema, id, &node.key, node)?
            .ok_or_else(|| unknown_parent(self.schema, id, &node.key, node))?;
        if self.schema.key(key).parent == id {
            return Err(node.error("per cannot count a table's rows under its own"));
        }
        let (least, most) = node.counts(MOST_ROWS)?;
        self.tables[id].per.retain(|per| per.key != key);
        self.tables[id].per.push(Per { key, least, most, line: node.line.clone() });
        Ok(())
    }

    fn table(&mut self, id: TableId, lines: &TableLines) -> Result<()> {
        if let Some(node) = lines.get("rows").or(lines.get("fixed")).filter(|_| self.extended[id].is_migration_table())
        {
            return Err(node.error(format_args!(
                "{} belongs to a migration tool or a framework, and is never generated",
                self.schema.list([id])
            )));
        }
        let fixed = lines
            .all("fixed")
            .flat_map(|(node, _)| node.each())
            .map(|node| self.fixed(id, node))
            .collect::<Result<_>>()?;
        let [before, after] = ["before", "after"].map(|key| self.scripts(lines.get(key)));
        let tree = lines.get("tree").map(|node| self.tree(id, node)).transpose()?;
        let outputs = lines
            .get("outputs")
            .map_or(Ok(&[][..]), Node::entries)?
            .iter()
            .map(|output| output.each().iter().map(|input| self.named_column(id, input)).collect())
            .collect::<Result<_>>()?;
        let own = &mut self.tables[id];
        (own.tree, own.outputs) = (tree, outputs);
        own.rows = lines.get("rows").map(|rows| Ok((rows.count(MOST_ROWS)?, rows.line.clone()))).transpose()?;
        (own.fixed, own.before, own.after) = (fixed, before?, after?);
        Ok(())
    }

    fn fixed(&self, id: TableId, node: &Node) -> Result<(Row, Line)> {
        let table = &self.extended[id];
        let mut row = vec![Value::Unset; table.columns.len()];
        for cell in node.entries()? {
            let column = column_of(table, &cell.key)
                .ok_or_else(|| cell.unknown("column", &cell.key, table.columns.iter().map(|column| &column.name)))?;
            if table.columns[column].generated.is_some()
                || matches!(self.tables[id].recipe(column), Some(super::Recipe::Default))
            {
                return Err(cell.error(format_args!("{} is left to the database, so it cannot be fixed", cell.key)));
            }
            row[column] = Receiver::column(table, column, self.ingredients.moments.clock).take(cell)?;
        }
        Ok((row, node.line.clone()))
    }

    fn named_column(&self, id: TableId, node: &Node) -> Result<ColumnId> {
        let (table, name) = (&self.extended[id], node.text()?);
        column_of(table, name)
            .ok_or_else(|| node.unknown("column", name, table.columns.iter().map(|column| &column.name)))
    }

    fn goal(&self, node: &Node) -> Result<Goal> {
        const MOST_ROWS_OF_A_GOAL: u64 = 10_000;
        let query = node.need("query")?;
        self.ingredients.engine.check_query(query.text()?).map_err(|fault| query.error(fault))?;
        let at_least = node.get("at_least").map_or(Ok(1), |least| least.count(MOST_ROWS_OF_A_GOAL))?;
        Ok(Goal { sql: query.text()?.into(), at_least, line: query.line.clone() })
    }

    fn scripts(&self, node: Option<&Node>) -> Result<Vec<Script>> {
        let script = |node: &Node| {
            self.ingredients.engine.check_script(node.text()?).map_err(|fault| node.error(fault))?;
            Ok(Script { sql: node.text()?.into(), line: node.line.clone() })
        };
        node.map_or(&[][..], Node::each).iter().map(script).collect()
    }
}
