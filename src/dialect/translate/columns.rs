//! Columns: their types, counters, formulas and defaults.

use std::mem::discriminant;

use super::expression::{Printer, literal};
use super::{Clauses, ColumnType, Draft, Translator};
use crate::core::value::Value;
use crate::schema::{Column, ColumnId, Expr, Function, Notation, Scope, Table, TableId, TableName, Type};

impl Translator<'_> {
    pub(super) fn columns(&mut self, id: TableId, clauses: &Clauses) -> Draft {
        let (given, mut draft) = (&self.given.tables[id], Draft::default());
        for (place, mapped) in self.types(id).into_iter().enumerate() {
            let old = &given.columns[place];
            let is_zoned = old.is_zoned && mapped.declared.ends_with("with time zone");
            if mapped.is_approximate {
                let change = format!("{} ({} as {})", old.name, old.declared, mapped.declared);
                self.lose("takes the nearest type for", id, &change);
            }
            draft.columns.push(Vec::from_iter(mapped.collation.map(|name| format!("COLLATE {name}"))));
            let (nullable, comment) = (old.nullable, old.comment.clone());
            self.tables[id].columns[place] =
                Column { nullable, comment, is_zoned, ..Column::new(&old.name, mapped.ty, mapped.declared) };
        }
        for place in (0..given.columns.len()).filter(|place| given.columns[*place].sequence.is_some()) {
            self.auto_increment(id, place, &mut draft);
        }
        for (place, old) in given.columns.iter().enumerate() {
            let clause = match &old.generated {
                Some(formula) => self.formula(id, place, formula, clauses),
                None if old.sequence.is_some() => None,
                None => self.default(id, place, clauses),
            };
            draft.columns[place].extend(clause);
            draft.columns[place].extend((!self.tables[id].columns[place].nullable).then(|| "NOT NULL".into()));
            if clauses.touched.contains(&place) {
                self.lose("leaves out the ON UPDATE of", id, &old.name);
            }
        }
        draft
    }

    /// A foreign key's column takes its parent's type where the target would not compare the two.
    fn types(&self, id: TableId) -> Vec<ColumnType> {
        let (mut table, mut fixed) = (self.given.tables[id].clone(), Vec::new());
        for (place, column) in table.columns.iter_mut().enumerate() {
            let (parent, theirs) = self.referred(id, place);
            let theirs = &self.given.tables[parent].columns[theirs];
            if self.ddl.refers_to_same_type || discriminant(&theirs.ty) != discriminant(&column.ty) {
                (column.ty, column.declared) = (theirs.ty.clone(), theirs.declared.clone());
                fixed.extend((!self.created.contains(&parent)).then_some(place));
            }
        }
        let unique = table.keys.iter().filter(|key| key.filter.is_none()).filter_map(|key| self.key_columns(id, key));
        let foreign = table.foreign_keys.iter().filter(|key| !key.is_inferred).map(|key| key.columns.clone());
        let mut types = (self.ddl.column_types)(&table, &unique.chain(foreign).collect::<Vec<_>>());
        for place in fixed {
            types[place] = ColumnType::exact(&table.columns[place].declared, table.columns[place].ty.clone());
        }
        types
    }

    /// The column at the end of a chain of foreign keys through new tables.
    fn referred(&self, table: TableId, column: ColumnId) -> (TableId, ColumnId) {
        let parent = |&(table, column): &(TableId, ColumnId)| {
            let keys = self.given.tables[table].foreign_keys.iter();
            keys.filter(|key| !key.is_inferred && self.created.contains(&table)).find_map(|key| {
                Some((key.parent, key.parent_columns[key.columns.iter().position(|own| *own == column)?]))
            })
        };
        // The keys may form a cycle.
        let chain = std::iter::successors(Some((table, column)), parent).take(self.tables.len() + 1);
        chain.last().unwrap_or((table, column))
    }

    fn auto_increment(&mut self, id: TableId, place: ColumnId, draft: &mut Draft) {
        let given = &self.given.tables[id];
        let old = &given.columns[place];
        let name = self.new_name(id, "", &format!("{}_seq", old.name));
        let name = self.target.quote_table(&TableName { name, ..self.tables[id].name.clone() });
        let table = Table { keys: given.keys.clone(), ..self.tables[id].clone() };
        let is_whole = matches!(table.columns[place].ty, Type::Int { .. });
        let Some(counter) = (self.ddl.auto_increment)(&table, place, &name).filter(|_| is_whole) else {
            return self.lose("leaves out the auto-increment of", id, &old.name);
        };
        if old.sequence.as_ref().is_some_and(|own| (own.start, own.step) != (1, 1)) {
            self.lose("counts from 1 in steps of 1 in", id, &old.name);
        }
        let column = &mut self.tables[id].columns[place];
        counter.declared.into_iter().for_each(|declared| column.declared = declared.into());
        (column.sequence, column.nullable, column.has_default) = (Some(counter.sequence), false, true);
        draft.columns[place].extend(Some(counter.clause).filter(|clause| !clause.is_empty()));
        draft.constraints.extend(counter.index);
    }

    fn formula(&mut self, id: TableId, place: ColumnId, formula: &Expr, clauses: &Clauses) -> Option<String> {
        let printer = Printer { engine: self.target, table: &self.tables[id] };
        let Some(sql) = printer.formula(place, formula).filter(|_| self.may_read(id, formula, clauses)) else {
            self.lose("makes ordinary columns of the generated", id, &self.given.tables[id].columns[place].name);
            return None;
        };
        let formula = Scope::new(self.target.syntax(), &self.tables[id]).parse(&sql);
        let column = &mut self.tables[id].columns[place];
        column.generated = Some(formula);
        column.nullable |= !self.ddl.has_required_generated_columns;
        Some(format!("GENERATED ALWAYS AS ({sql}) STORED"))
    }

    /// Whether a CHECK or a formula may read the columns of `expr`.
    pub(super) fn may_read(&self, id: TableId, expr: &Expr, clauses: &Clauses) -> bool {
        let is_written =
            |own: &ColumnId| self.tables[id].columns[*own].sequence.is_some() || clauses.is_written_by_key(*own);
        self.ddl.reads_written_columns || !expr.columns().iter().any(is_written)
    }

    fn default(&mut self, id: TableId, place: ColumnId, clauses: &Clauses) -> Option<String> {
        let (old, column) = (&self.given.tables[id].columns[place], &self.tables[id].columns[place]);
        let text = clauses.defaults.iter().find(|(own, _)| *own == place).map(|(_, text)| text);
        let expr = text.map(|text| Scope::new(self.source.syntax(), &Table::default()).parse(text));
        let sql = match expr {
            Some(Expr::Literal(Value::Null)) => return None,
            // MariaDB's catalogue gives a nullable column the default NULL.
            None if !old.has_default || old.nullable && old.default.as_deref() == Some("NULL") => return None,
            Some(expr) if is_clock(&expr) => (self.ddl.now)(&column.ty).map(String::from),
            other => other.as_ref().and_then(constant).and_then(|value| {
                let value = column.ty.store(&old.ty.store(&value)?)?;
                let sql = match column.ty {
                    Type::Written(Notation::Bits { length }) if column.declared.starts_with("bit") => {
                        format!("b{}", self.target.string(&format!("{:0>length$}", value.as_str()?)))
                    }
                    _ => literal(self.target, &value)?,
                };
                Some(if (self.ddl.brackets_default)(column) || sql.ends_with(')') { format!("({sql})") } else { sql })
            }),
        };
        let Some(sql) = sql else {
            self.lose("leaves out the default of", id, &old.name);
            return None;
        };
        let column = &mut self.tables[id].columns[place];
        (column.has_default, column.default) = (true, Some(sql.clone()));
        Some(format!("DEFAULT {sql}"))
    }
}

fn is_clock(expr: &Expr) -> bool {
    match expr {
        Expr::Call(Function::Now, _) => true,
        Expr::Cast(inner, _) => is_clock(inner),
        Expr::Call(Function::DateText | Function::DateTimeText, arguments) => {
            matches!(&arguments[..], [own] if is_clock(own) || *own == Expr::Literal(Value::text("now")))
        }
        _ => false,
    }
}

pub(super) fn constant(expr: &Expr) -> Option<Value> {
    match expr {
        Expr::Literal(value) => Some(value.clone()),
        Expr::Call(Function::MakeArray, items) => items.iter().map(constant).collect::<Option<_>>().map(Value::Array),
        // The parser's form of a negative fraction.
        Expr::Call(Function::Multiply, factors) if factors.get(1) == Some(&Expr::Literal(Value::Int(-1))) => {
            Some(Value::Decimal(-constant(&factors[0])?.to_decimal()?))
        }
        _ => None,
    }
}
