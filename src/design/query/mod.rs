//! A user's SELECT as conditions on one joint row, which holds the columns of every table that it names.
//!
//! A subquery, an EXISTS and a group are all the same thing here: a fold over the rows of an inner block.

mod from;
mod terms;

use sqlparser::ast::{self, Statement};
use sqlparser::parser::Parser;

use crate::schema::{Check, Column, ColumnId, Comparison, Expr, Schema, Syntax, Table, TableId, Type};
use crate::solve::Fold;

/// A query with more cells than this is taken to be beyond reading.
const MOST_CELLS: usize = 5000;

#[derive(Default)]
pub struct Query {
    pub joint: Table,
    pub aliases: Vec<Alias>,
    /// The first gives the query's own rows. Any that no fold reads is optional, as an outer join is.
    pub blocks: Vec<Block>,
    pub folds: Vec<Folding>,
    pub outputs: Vec<(String, Expr)>,
    /// What tells its rows apart in place of the `merged` aliases, whose rows are grouped or distinct.
    pub identity: Vec<Expr>,
    pub merged: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Alias {
    pub table: TableId,
    /// The place of its first column in the joint row.
    pub first: ColumnId,
}

#[derive(Default)]
pub struct Block {
    pub aliases: Vec<usize>,
    pub conditions: Vec<Check>,
}

pub struct Folding {
    pub cell: ColumnId,
    pub block: usize,
    pub fold: Fold,
    pub is_distinct: bool,
    pub expr: Expr,
}

/// The error is what could not be read.
pub type Read<T> = Result<T, String>;

struct Reader<'a> {
    schema: &'a Schema,
    syntax: &'a Syntax,
    /// Gives a view's SQL by its name.
    view: &'a mut dyn FnMut(&str) -> Option<String>,
    query: Query,
    /// The common table expressions in sight.
    named: Vec<ast::Cte>,
    depth: usize,
}

/// Each statement of a text.
pub fn parse(sql: &str, syntax: &Syntax) -> Read<Vec<ast::Query>> {
    let query = |statement| match statement {
        Statement::Query(query) => Ok(*query),
        Statement::CreateView(view) => Ok(*view.query),
        _ => Err("it is not a SELECT".to_owned()),
    };
    Parser::parse_sql(syntax.dialect, sql).map_err(|error| error.to_string())?.into_iter().map(query).collect()
}

impl Query {
    pub fn read(
        sql: &str,
        schema: &Schema,
        syntax: &Syntax,
        view: &mut dyn FnMut(&str) -> Option<String>,
    ) -> Read<Self> {
        let mut reader = Reader { schema, syntax, view, query: Self::default(), named: Vec::new(), depth: 0 };
        let main = reader.query.add_block();
        reader.query.outputs = reader.query(parse(sql, syntax)?.first().ok_or("it is empty")?, main, &[])?;
        Ok(reader.query)
    }

    pub fn add_block(&mut self) -> usize {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    pub fn add_alias(&mut self, schema: &Schema, table: TableId, block: usize) -> ColumnId {
        let first = self.joint.columns.len();
        self.joint
            .columns
            .extend(schema.tables[table].columns.iter().map(|column| Column { generated: None, ..column.clone() }));
        self.blocks[block].aliases.push(self.aliases.len());
        self.aliases.push(Alias { table, first });
        first
    }

    pub fn add_condition(&mut self, block: usize, text: String, expr: &Expr) {
        let parts = expr.conjuncts().into_iter().map(|part| Check::new("", &text, part.clone()));
        self.blocks[block].conditions.extend(parts);
    }

    pub fn add_fold(&mut self, block: usize, fold: Fold, is_distinct: bool, expr: Expr) -> Expr {
        let ty = match (fold, expr.as_column()) {
            (Fold::Count, _) => Type::Int { min: 0, max: i32::MAX.into() },
            (Fold::Least | Fold::Greatest | Fold::Last, Some(id)) => self.joint.columns[id].ty.clone(),
            (Fold::Sum, Some(id)) if self.joint.columns[id].ty.is_whole_number() => Type::BIGINT,
            _ => Type::Decimal { digits: Some((18, 2)), unsigned: false },
        };
        let cell = self.joint.columns.len();
        self.joint.columns.push(Column { nullable: false, ..Column::new("", ty, "") });
        self.folds.push(Folding { cell, block, fold, is_distinct, expr });
        Expr::Column(cell)
    }

    fn has_rows(&mut self, block: usize) -> Expr {
        self.add_fold(block, Fold::Count, false, Expr::Literal(crate::core::value::Value::Int(1)))
            .compare(Comparison::Greater, Expr::Literal(crate::core::value::Value::Int(0)))
    }

    pub fn fold_at(&self, cell: ColumnId) -> Option<&Folding> {
        self.folds.iter().find(|fold| fold.cell == cell)
    }

    /// The alias that a cell belongs to, and its column in that table. None for a fold.
    pub fn origin(&self, cell: ColumnId) -> Option<(usize, ColumnId)> {
        let alias =
            self.aliases.iter().rposition(|alias| alias.first <= cell).filter(|_| self.fold_at(cell).is_none())?;
        Some((alias, cell - self.aliases[alias].first))
    }

    /// The tables' columns that decide an expression, through any folds.
    pub fn inputs(&self, expr: &Expr) -> Vec<(TableId, ColumnId)> {
        let of_cell = |cell: ColumnId| match self.fold_at(cell) {
            Some(fold) => {
                let conditions = self.blocks[fold.block].conditions.iter().map(|condition| &condition.expr);
                conditions.chain([&fold.expr]).flat_map(|expr| self.inputs(expr)).collect()
            }
            None => self
                .origin(cell)
                .map(|(alias, column)| (self.aliases[alias].table, column))
                .into_iter()
                .collect::<Vec<_>>(),
        };
        expr.columns().into_iter().flat_map(of_cell).collect()
    }
}
