//! `--invalid`: rows that each break exactly one constraint, by the smallest step from a valid row.

use super::operations::Pipeline;
use super::{ParentColumns, TableGenerator, keys};
use crate::core::value::{Row, Value};
use crate::dialect::Engine;
use crate::plan::{Step, TablePlan};
use crate::schema::{Check, ColumnId, ForeignKey, Type};
use crate::solve::{Context, Verdict, static_domain};

/// How many valid rows a constraint is tried on before it is given up.
const TRIES: usize = 30;
const LONGEST_TEXT: usize = 5000;

#[derive(Clone, Copy)]
enum Constraint<'a> {
    /// By its place among the table's.
    Check(usize),
    Unique(usize),
    Reference(&'a ForeignKey),
    Required(ColumnId),
    Fits(ColumnId),
}

struct Breaker<'a> {
    plan: &'a TablePlan,
    parents: &'a [ParentColumns],
    /// Rows that are in the valid file.
    examples: &'a [Row],
    clock: i64,
}

impl TableGenerator<'_> {
    /// Each with its label, taking the constraints in turn. Also returns the labels of those that could not be broken alone.
    pub fn invalid_rows(
        &mut self,
        count: u64,
        engine: Engine,
        parents: &[ParentColumns],
    ) -> (Vec<(Row, String)>, Vec<String>) {
        let (plan, examples) = (self.context.plan, self.feedback.examples.clone());
        let (breaker, table) =
            (Breaker { plan, parents, examples: &examples, clock: self.context.clock() }, &plan.table);
        // A profile's rules and keys are not the database's.
        let checks = (0..table.checks.len()).filter(|check| !table.checks[*check].is_stated).map(Constraint::Check);
        let keys = (0..table.keys.len()).filter(|key| !table.keys[*key].is_stated).map(Constraint::Unique);
        let references = table.foreign_keys.iter().filter(|key| !key.is_inferred && !key.is_stated);
        let mut constraints: Vec<_> = checks.chain(keys).chain(references.map(Constraint::Reference)).collect();
        let written = || plan.written_columns().into_iter();
        constraints.extend(written().filter(|id| engine.refuses_null(table, *id)).map(Constraint::Required));
        let has_limit = |id: &ColumnId| !table.is_linked(*id) && beyond(&table.columns[*id].ty, &Value::Null).is_some();
        constraints
            .extend(written().filter(|id| !table.storage.is_loosely_typed && has_limit(id)).map(Constraint::Fits));
        let (mut rows, mut unbroken, mut turn) = (Vec::new(), Vec::new(), 0);
        while (rows.len() as u64) < count && !constraints.is_empty() {
            turn %= constraints.len();
            match (0..TRIES).find_map(|_| breaker.broken(constraints[turn], self.spare_row(parents)?)) {
                Some(row) => {
                    rows.push((row, breaker.label(constraints[turn])));
                    turn += 1;
                }
                None => unbroken.push(breaker.label(constraints.remove(turn))),
            }
        }
        unbroken.retain(|label| rows.iter().all(|(_, own)| own != label));
        (rows, unbroken)
    }

    /// One more row that the table could take.
    fn spare_row(&mut self, parents: &[ParentColumns]) -> Option<Row> {
        self.next_position = self.next_position.max(self.wanted) + 1;
        let pipeline = Pipeline { context: &self.context, feedback: &self.feedback, parents };
        let mut chunk = pipeline.make(self.next_position - 1..self.next_position);
        self.enforcer.enforce(&mut chunk, 0, pipeline).is_none().then(|| chunk.batch.row(0).to_row())
    }
}

impl Breaker<'_> {
    fn label(&self, constraint: Constraint) -> String {
        let table = &self.plan.table;
        let named = |kind: &str, name: &str, columns: &[ColumnId]| {
            let name = Some(name)
                .filter(|name| name.contains(char::is_alphabetic) && !name.starts_with("sqlite_"))
                .map(|name| format!(" {name}"))
                .unwrap_or_default();
            format!("{kind}{name} ({})", table.column_names(columns).join(", "))
        };
        match constraint {
            Constraint::Check(check) => format!("CHECK {}", table.checks[check].name),
            Constraint::Unique(key) => named("UNIQUE", &table.keys[key].name, &table.keys[key].columns()),
            Constraint::Reference(key) => named("FOREIGN KEY", &key.name, &key.columns),
            Constraint::Required(id) => named("NOT NULL", "", &[id]),
            Constraint::Fits(id) => named("TYPE", "", &[id]),
        }
    }

    fn broken(&self, constraint: Constraint, row: Row) -> Option<Row> {
        let table = &self.plan.table;
        let with = |id: ColumnId, value: Value| {
            let mut changed = row.clone();
            changed[id] = value;
            changed
        };
        let mut candidates: Box<dyn Iterator<Item = Row>> = match constraint {
            Constraint::Check(check) => {
                let check = &table.checks[check];
                let columns =
                    check.expr.columns().into_iter().filter(|id| self.plan.columns[*id].step != Step::Database);
                Box::new(
                    columns.flat_map(|id| self.steps(check, &row, id).into_iter().map(move |value| with(id, value))),
                )
            }
            Constraint::Unique(key) => {
                let columns = table.keys[key].columns();
                let tied = table
                    .foreign_keys
                    .iter()
                    .filter(|key| key.columns.iter().any(|id| columns.contains(id)))
                    .flat_map(|key| key.written());
                let copied: Vec<_> = tied.chain(columns.iter().copied()).collect();
                let row = &row;
                Box::new(self.examples.iter().map(move |twin| {
                    (0..row.len()).map(|id| if copied.contains(&id) { &twin[id] } else { &row[id] }.clone()).collect()
                }))
            }
            Constraint::Reference(key) => {
                let is_linked = key.columns.iter().all(|id| row[*id].is_present());
                let parts = key.columns.iter().zip(&key.parent_columns).rev().filter(move |_| is_linked);
                Box::new(parts.filter_map(|(own, theirs)| {
                    let value = self.stranger(&table.columns[*own].ty, &row[*own], &self.parents[key.parent], *theirs);
                    Some(with(*own, value?))
                }))
            }
            Constraint::Required(id) => Box::new(std::iter::once(with(id, Value::Null))),
            Constraint::Fits(id) => {
                Box::new(beyond(&table.columns[id].ty, &row[id]).into_iter().map(move |value| with(id, value)))
            }
        };
        candidates.find(|changed| self.breaks_only(constraint, &row, changed))
    }

    fn breaks_only(&self, constraint: Constraint, valid: &Row, row: &Row) -> bool {
        let (table, context) = (&self.plan.table, Context { row, clock: self.clock });
        let is_changed = |columns: &[ColumnId]| columns.iter().any(|id| row[*id] != valid[*id]);
        let of_check = |(place, check): (usize, &Check)| match constraint {
            Constraint::Check(broken) if broken == place => context.truth(&check.expr) == Ok(Some(false)),
            _ => !is_changed(&check.expr.columns()) || context.judge(&check.expr) == Verdict::Passes,
        };
        let of_key = |(place, key)| {
            let is_taken = keys::entry(key, row, self.clock).is_some_and(|entry| {
                self.examples.iter().any(|twin| keys::entry(key, twin, self.clock) == Some(entry))
            });
            match constraint {
                Constraint::Unique(broken) if broken == place => is_taken,
                // Any other changed entry might be that of a row that is no longer at hand.
                Constraint::Check(_) | Constraint::Unique(_) if self.examples.len() < self.plan.count.rows as usize => {
                    !is_taken
                        && key.columns().iter().all(|id| {
                            row[*id] == valid[*id]
                                || !self.plan.columns[*id].domain.ticks.contains(row[*id].to_int().unwrap_or(0))
                                || row[*id].as_str().is_some()
                        })
                }
                _ => !is_taken,
            }
        };
        let of_reference = |key: &ForeignKey| match constraint {
            Constraint::Reference(broken) if broken.id == key.id => true,
            Constraint::Unique(_) => true,
            _ => !is_changed(&key.columns) || key.columns.iter().any(|id| row[*id].is_null()),
        };
        let is_routed = matches!(constraint, Constraint::Check(_))
            || table.storage.partitions.iter().all(|bound| !is_changed(&bound.columns()))
            || table.storage.partitions.iter().any(|bound| context.truth(bound) == Ok(Some(true)));
        is_routed
            && table.checks.iter().enumerate().all(of_check)
            && table.keys.iter().enumerate().all(of_key)
            && table.foreign_keys.iter().all(of_reference)
    }

    /// Values of one column that are close to the row's own, the closest first.
    fn steps(&self, check: &Check, row: &Row, id: ColumnId) -> Vec<Value> {
        let column = &self.plan.table.columns[id];
        let fails = |value: Value| {
            let mut changed = row.clone();
            changed[id] = value;
            Context { row: &changed, clock: self.clock }.truth(&check.expr) == Ok(Some(false))
        };
        let mut values = Vec::new();
        if let Some((grid, tick)) = column.ty.grid().and_then(|grid| Some((grid, grid.tick(&row[id])?))) {
            let limit = |sign: i64| {
                let at = |step: i64| tick.saturating_add(sign * step).clamp(grid.min, grid.max);
                let mut far = (0..62).map(|power| 1_i64 << power).find(|step| fails(grid.value(at(*step))))?;
                let mut near = far / 2;
                while far - near > 1 {
                    let middle = near + (far - near) / 2;
                    *(if fails(grid.value(at(middle))) { &mut far } else { &mut near }) = middle;
                }
                Some((far, at(far)))
            };
            let limits: std::collections::BTreeSet<_> = [1, -1].into_iter().filter_map(limit).collect();
            values.extend(limits.into_iter().map(|(_, tick)| grid.value(tick)));
        }
        if let Some(text) = row[id].as_str().filter(|_| column.ty.is_text()) {
            let (length, resized) = (text.chars().count(), |length: usize| {
                Value::Text(text.chars().chain(std::iter::repeat('x')).take(length).collect())
            });
            let marked = [format!("{text}x"), format!("{text}!"), format!("{text} x"), format!("!{text}")];
            values.extend(marked.into_iter().chain([text.to_uppercase(), text.to_lowercase()]).map(Value::text));
            let lengths = (0..length).rev().chain(length + 2..length + 300);
            values.extend(lengths.map(resized).filter(|value| fails(value.clone())).take(2));
        }
        values.extend(crate::solve::Domain::of(&column.ty, false).listed.into_iter().flatten());
        values.extend(static_domain(&self.plan.table, id, self.clock).listed.into_iter().flatten());
        values.extend(self.examples.iter().map(|example| example[id].clone()));
        let is_nested = matches!(column.ty, Type::Json | Type::Array(_));
        values.extend(["{}", "[]", "0"].map(Value::text).into_iter().filter(|_| is_nested).chain([Value::Null]));
        values
            .into_iter()
            .filter_map(|value| column.ty.store(&value))
            .filter(|value| value.is_present() || (value.is_null() && column.nullable))
            .collect()
    }

    /// The nearest value that no parent has.
    fn stranger(&self, ty: &Type, own: &Value, parents: &ParentColumns, theirs: ColumnId) -> Option<Value> {
        let held = || (0..parents.len()).map(|place| parents.get(theirs, place));
        if let Some(grid) = ty.grid() {
            // Below the first if it can be, since the key after the last may be the invalid row's own.
            let ticks = || held().filter_map(|value| grid.tick(&value));
            let (first, last) = (ticks().min()?, ticks().max()?);
            return [first.checked_sub(1), last.checked_add(1)]
                .into_iter()
                .flatten()
                .find(|tick| (grid.min..=grid.max).contains(tick))
                .map(|tick| grid.value(tick));
        }
        let text = own.as_str()?;
        let stem = &text[..text.char_indices().last()?.0];
        let mut altered =
            "0123456789abcdefXYZ".chars().filter_map(|last| ty.store(&Value::text(format!("{stem}{last}"))));
        altered.find(|value| held().all(|known| known.folded() != value.folded()))
    }
}

/// The first value past what the type holds.
fn beyond(ty: &Type, own: &Value) -> Option<Value> {
    match ty {
        Type::Text(text) => text.max.filter(|max| *max < LONGEST_TEXT).map(|max| {
            Value::Text(own.as_str().unwrap_or_default().chars().chain(std::iter::repeat('x')).take(max + 1).collect())
        }),
        Type::Int { max, .. } => max.checked_add(1).map(Value::Int),
        Type::Enum(labels) => {
            labels.first().map(|label| format!("{label}x")).filter(|label| !labels.contains(label)).map(Value::text)
        }
        _ => None,
    }
}
