//! Reading triggers and functions for what they ask of a row.
//!
//! What is found only guides the draw. The database still judges each row, so a misreading costs no more than refusals.

mod counters;
mod families;
mod settings;
mod statements;
mod terms;
mod totals;

use std::cell::RefCell;
use std::sync::Arc;

use sqlparser::tokenizer::{Token, Tokenizer};

use self::statements::Interpreter;
use self::terms::{Cell, ParentCell, Translator};
use crate::core::value::Value;
use crate::dialect::Engine;
use crate::profile::{Borrowed, ColumnProfile, CompiledProfile, Line, Recipe, TableProfile};
use crate::schema::{
    Check, Column, ColumnId, Expr, ForeignKey, ForeignKeyId, Routine, RoutineKind, Schema, Scope, Syntax, Table,
    TableId, Type,
};
use crate::solve::{Context, Verdict};

/// Expressions are read by recursion, and a long routine is seldom a few plain conditions.
const MOST_TOKENS: usize = 5000;
/// A parent's column may be needed to find another's.
const MOST_PASSES: usize = 4;

/// The tokens of each of a table's active routines.
type Bodies = Vec<Vec<Token>>;

/// What the routines of one table were found to ask.
#[derive(Default)]
struct Findings {
    /// Their columns past the table's own are parents' cells.
    guides: Vec<Check>,
    /// The columns that a trigger fills, and refuses a value for. Each has the trigger's name.
    issued: Vec<(ColumnId, String)>,
}

pub fn add_guides(compiled: &mut CompiledProfile, engine: Engine, unreadable: &[TableId]) {
    let (schema, mut tables) = (compiled.schema.clone(), compiled.schema.tables.to_vec());
    let (syntax, mut rules) = (engine.syntax(), Vec::new());
    let bodies: Vec<Bodies> =
        schema.tables.iter().map(|table| active(table).map(|own| tokens(syntax, &own.body)).collect()).collect();
    for (id, table) in schema.tables.iter().enumerate().filter(|(_, table)| !table.routines.is_empty()) {
        for (parent, column) in counters::added_to(&schema, id, &bodies[id]) {
            compiled.tables[parent].counters.push(column);
        }
        let (mut findings, cells) = read(&schema, id, &compiled.tables[id], syntax, unreadable);
        let (width, profile) = (table.columns.len(), &mut compiled.tables[id]);
        let is_total = |column: &ColumnId| column.checked_sub(width).is_some_and(|cell| cells[cell].parent().is_none());
        let of_families = findings.guides.extract_if(.., |guide| guide.expr.columns().iter().any(is_total));
        rules.extend(of_families.filter_map(|guide| families::recognise(id, &guide, width, &cells)));
        profile.has_waiting_trigger = families::waits_for_children(&schema, id, &bodies[id]);
        for (column, trigger) in findings.issued {
            let (line, recipe) = (Line::of(&format!("trigger {trigger}")), Some(Arc::new(Recipe::Default)));
            profile.columns.entry(column).or_insert(ColumnProfile { line, recipe, nulls: None });
        }
        adopt(&schema, id, findings.guides, &cells, &mut tables[id], profile);
        profile.candidates =
            (0..table.columns.len()).map(|column| (column, candidates(table, column, &bodies[id], syntax))).collect();
        settings::provide(&schema, id, &bodies, engine, profile, &mut compiled.warnings);
    }
    rules.into_iter().for_each(|rule| rule.apply(&mut tables, &mut compiled.tables));
    compiled.schema = schema.with_tables(tables);
}

fn candidates(table: &Table, id: ColumnId, bodies: &Bodies, syntax: &Syntax) -> Vec<Value> {
    let column = &table.columns[id];
    let text = |token: &Token| {
        if let Token::SingleQuotedString(text) = token { Some(Value::text(text.as_str())) } else { None }
    };
    // MySQL prints a text without its quotes.
    let default = column.default.as_ref().map(|sql| match Scope::new(syntax, table).parse(sql) {
        Expr::Literal(value) => value,
        _ if column.ty.is_text() && !sql.contains('(') => Value::text(&**sql),
        _ => Value::Null,
    });
    // Any other type may take a stray text for a syntax error, which no retry gets past.
    let bodies = bodies.iter().filter(|_| column.ty.is_text() || column.ty.grid().is_some());
    let texts = bodies.flatten().filter_map(text);
    default.into_iter().chain(texts).filter_map(|value| column.ty.store(&value)).filter(Value::is_present).collect()
}

/// `--create` and an export leave triggers behind.
fn active(table: &Table) -> impl Iterator<Item = &Routine> {
    table.routines.iter().filter(|own| table.has_triggers || matches!(own.kind, RoutineKind::Function { .. }))
}

/// Without white space and comments. Empty for what cannot be read.
fn tokens(syntax: &Syntax, sql: &str) -> Vec<Token> {
    let mut tokens = Tokenizer::new(syntax.dialect, sql).tokenize().unwrap_or_default();
    tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
    if tokens.len() <= MOST_TOKENS { tokens } else { Vec::new() }
}

/// Each pass gives the row a cell for every parent's column that the one before it asked for.
fn read(
    schema: &Schema,
    id: TableId,
    profile: &TableProfile,
    syntax: &Syntax,
    unreadable: &[TableId],
) -> (Findings, Vec<Cell>) {
    let (mut row, mut cells, mut findings) = (schema.tables[id].clone(), Vec::new(), Findings::default());
    for _ in 0..MOST_PASSES {
        let known = cells.len();
        let translator = Translator { schema, id, profile, syntax, unreadable, row: &row, cells: RefCell::new(cells) };
        findings = Interpreter::run(&translator);
        findings.guides.extend(translator.checks());
        cells = translator.cells.into_inner();
        if cells.len() == known {
            break;
        }
        let column =
            |cell: &Cell| cell.parent().map_or(Column::new("", Type::NUMBER, ""), |own| hidden_column(schema, own));
        row.columns.extend(cells[known..].iter().map(column));
    }
    findings.guides.retain(|guide| !guide.expr.is_opaque() && !guide.expr.columns().is_empty());
    (findings, cells)
}

fn hidden_column(schema: &Schema, cell: &ParentCell) -> Column {
    let (parent, theirs) = (&schema.tables[cell.key.parent], &schema.tables[cell.key.parent].columns[cell.theirs]);
    Column::new(format!("{}.{}", parent.name, theirs.name), theirs.ty.clone(), "")
}

/// Gives the table the guides, with the hidden columns and the keys that they read.
fn adopt(
    schema: &Schema,
    id: TableId,
    guides: Vec<Check>,
    cells: &[Cell],
    table: &mut Table,
    profile: &mut TableProfile,
) {
    let width = table.columns.len();
    let is_same =
        |left: &ForeignKey, right: &ForeignKey| (&left.columns, left.parent) == (&right.columns, right.parent);
    // A lookup is a reference only if a row that finds nothing is refused. It may also be a list of what is forbidden.
    let is_demanded = |key: &ForeignKey| {
        let absent = cells.iter().map(|cell| {
            if cell.parent().is_some_and(|own| is_same(&own.key, key)) { Value::Null } else { Value::Unset }
        });
        let own = (0..width).map(|id| if key.columns.contains(&id) { Value::Bool(true) } else { Value::Unset });
        let row: Vec<_> = own.chain(absent).collect();
        let mut readers = guides.iter().filter(|guide| guide.expr.columns().iter().any(|cell| row[*cell].is_null()));
        readers.any(|guide| Context { row: &row, clock: 0 }.judge(&guide.expr) == Verdict::Fails)
    };
    for guide in &guides {
        let read = guide.expr.columns().into_iter().filter_map(|cell| cell.checked_sub(width));
        let read: Vec<_> = read.filter_map(|place| Some((place, cells[place].parent()?))).collect();
        let is_declared = |key: &ForeignKey| table.foreign_keys.iter().any(|own| is_same(own, key));
        if !read.iter().all(|(_, cell)| is_declared(&cell.key) || is_demanded(&cell.key)) {
            continue;
        }
        let mut columns = vec![0; cells.len()];
        for (place, cell) in read {
            let index = table.foreign_keys.iter().position(|own| is_same(own, &cell.key)).unwrap_or_else(|| {
                table.foreign_keys.push(cell.key.clone());
                table.foreign_keys.len() - 1
            });
            let (path, column) = (vec![ForeignKeyId { table: id, index }], table.columns.len());
            let known = profile.borrowed.iter().find(|own| own.path == path && own.theirs == cell.theirs);
            columns[place] = known.map_or(column, |known| known.column);
            if known.is_none() {
                table.columns.push(Column { generated: Some(Expr::Opaque(Vec::new())), ..hidden_column(schema, cell) });
                profile.borrowed.push(Borrowed { column, path, theirs: cell.theirs, line: None });
            }
        }
        let moved = |part: &Expr| {
            if let Expr::Column(cell) = part { Some(Expr::Column(columns[cell.checked_sub(width)?])) } else { None }
        };
        profile.guides.push(Check { expr: guide.expr.replaced(&moved), ..guide.clone() });
    }
}
