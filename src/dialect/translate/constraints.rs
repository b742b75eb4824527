//! CHECKs, unique keys, indexes and foreign keys. Each is read back from its new SQL, as the catalogue would read it.

use std::mem::discriminant;

use super::expression::Printer;
use super::{Clauses, Draft, Original, Translator};
use crate::schema::{Check, ColumnId, Expr, ForeignKey, Function, Scope, TableId, Type, UniqueKey};

impl Translator<'_> {
    pub(super) fn checks(&mut self, id: TableId, clauses: &Clauses, draft: &mut Draft) {
        let given = &self.given.tables[id];
        for (place, old) in given.columns.iter().enumerate() {
            let column = &self.tables[id].columns[place];
            if let (Type::Enum(labels), false) = (&column.ty, column.declared.starts_with("enum(")) {
                let labels: Vec<_> = labels.iter().map(|label| self.target.string(label)).collect();
                let sql = format!("{} IN ({})", self.target.quote(&old.name), labels.join(", "));
                let name = self.new_name(id, "", &format!("{}_check", old.name));
                draft.constraints.push(format!("CONSTRAINT {} CHECK ({sql})", self.target.quote(&name)));
            }
        }
        for check in given.checks.iter().filter(|check| !(clauses.is_partitioned && check.name == "partition")) {
            let expr = self.by_columns(id, &check.expr);
            let Some(sql) = self.printer(id).condition(&expr).filter(|_| self.may_read(id, &expr, clauses)) else {
                self.lose("leaves out the constraints", id, &check.name);
                continue;
            };
            let name = self.new_name(id, &check.name, "check");
            draft.constraints.push(format!("CONSTRAINT {} CHECK ({sql})", self.target.quote(&name)));
            let expr = self.scope(id).parse(&sql);
            self.tables[id].checks.push(Check::new(name, sql, expr));
        }
    }

    pub(super) fn unique_keys(&mut self, id: TableId, draft: &mut Draft) {
        for old in &self.given.tables[id].keys {
            let name = match old.is_primary {
                true => self.new_name(id, "", "pkey"),
                false => self.new_name(id, &old.name, "key"),
            };
            let key = match self.key_columns(id, old).filter(|_| old.filter.is_none()) {
                Some(columns) => self.unique_constraint(id, name, &columns, old.is_primary, draft),
                None => self.unique_index(id, name, old, draft),
            };
            let Some(key) = key else {
                self.lose("leaves out the unique keys", id, &old.name);
                continue;
            };
            let folds = |key: &UniqueKey| {
                key.parts.iter().any(|part| part.any(&|own| matches!(own, Expr::Call(Function::Fold, _))))
            };
            if folds(old) && !folds(&key) {
                self.lose("tells upper from lower case in the unique keys", id, &old.name);
            }
            if !old.nulls_distinct {
                self.lose("lets NULLs repeat in the unique keys", id, &old.name);
            }
            self.tables[id].keys.push(key);
        }
    }

    /// None unless each part is a whole column.
    pub(super) fn key_columns(&self, id: TableId, key: &UniqueKey) -> Option<Vec<ColumnId>> {
        key.parts.iter().map(|part| self.by_columns(id, part).as_column()).collect()
    }

    fn unique_constraint(
        &self,
        id: TableId,
        name: String,
        columns: &[ColumnId],
        is_primary: bool,
        draft: &mut Draft,
    ) -> Option<UniqueKey> {
        let table = &self.tables[id];
        columns.iter().try_for_each(|own| (self.ddl.index_prefix)(&table.columns[*own], columns.len()).map(drop))?;
        let (kind, list) =
            (if is_primary { "PRIMARY KEY" } else { "UNIQUE" }, self.target.quote_columns(table, columns));
        draft.constraints.push(format!("CONSTRAINT {} {kind} ({list})", self.target.quote(&name)));
        Some(UniqueKey::new(name, columns.iter().map(|own| self.scope(id).key_part(*own)).collect(), is_primary))
    }

    fn unique_index(&self, id: TableId, name: String, old: &UniqueKey, draft: &mut Draft) -> Option<UniqueKey> {
        let parts: Vec<_> =
            old.parts.iter().map(|part| self.index_part(id, part, old.parts.len())).collect::<Option<_>>()?;
        let filter = self.index_filter(id, old.filter.as_ref())?;
        draft.indexes.push(self.create_index(id, "UNIQUE INDEX", &name, &parts, filter.as_deref()));
        let scope = self.scope(id);
        let read = |sql: &String| match scope.parse(sql) {
            Expr::Column(own) => scope.key_part(own),
            other => other,
        };
        let filter = filter.map(|sql| scope.parse(&sql));
        Some(UniqueKey { filter, ..UniqueKey::new(name, parts.iter().map(read).collect(), false) })
    }

    pub(super) fn indexes(&mut self, id: TableId, clauses: &Clauses, draft: &mut Draft) {
        let source = Scope::new(self.source.syntax(), &self.given.tables[id]);
        for index in &clauses.indexes {
            let part = |(sql, descends): &(String, bool)| {
                Some(self.index_part(id, &source.parse(sql), index.parts.len())? + if *descends { " DESC" } else { "" })
            };
            let parts: Option<Vec<_>> = index.parts.iter().map(part).collect();
            let filter = self.index_filter(id, index.filter.as_ref().map(|sql| source.parse(sql)).as_ref());
            match parts.zip(filter).filter(|_| index.is_tree) {
                Some((parts, filter)) => {
                    let name = self.new_name(id, &index.name, "idx");
                    draft.indexes.push(self.create_index(id, "INDEX", &name, &parts, filter.as_deref()));
                }
                None => self.lose("leaves out the indexes", id, &index.name),
            }
        }
    }

    fn index_part(&self, id: TableId, part: &Expr, parts: usize) -> Option<String> {
        let part = self.by_columns(id, part);
        let Some(column) = part.as_column().map(|own| &self.tables[id].columns[own]) else {
            let sql =
                self.printer(id).term(&part).filter(|_| self.ddl.has_expression_indexes && !part.columns().is_empty());
            return sql.map(|sql| format!("({sql})"));
        };
        let prefix = (self.ddl.index_prefix)(column, parts)?.map(|length| format!("({length})"));
        Some(self.target.quote(&column.name) + &prefix.unwrap_or_default())
    }

    /// None if there is one that cannot be translated.
    fn index_filter(&self, id: TableId, filter: Option<&Expr>) -> Option<Option<String>> {
        let Some(filter) = filter else { return Some(None) };
        self.printer(id).condition(&self.by_columns(id, filter)).filter(|_| self.ddl.has_expression_indexes).map(Some)
    }

    fn create_index(&self, id: TableId, kind: &str, name: &str, parts: &[String], filter: Option<&str>) -> String {
        let (name, table) = (self.target.quote(name), self.target.quote_table(&self.tables[id].name));
        let filter = filter.map(|sql| format!(" WHERE {sql}")).unwrap_or_default();
        format!("CREATE {kind} {name} ON {table} ({}){filter}", parts.join(", "))
    }

    /// The rows still follow a key that the target cannot have.
    pub(super) fn foreign_keys(&mut self, original: &Original, clauses: &Clauses, draft: &mut Draft) {
        const LOST: &str = "leaves out the foreign keys";
        let (id, given) = (original.id, &self.given.tables[original.id]);
        let is_known = |old: &ForeignKey| {
            given.foreign_keys.iter().any(|own| (&own.name, &own.columns) == (&old.name, &old.columns))
        };
        for key in original.table.foreign_keys.iter().filter(|key| !key.is_inferred && !is_known(key)) {
            self.lose(LOST, id, &key.name);
        }
        for old in &given.foreign_keys {
            let mut key = old.clone();
            match self.reference(id, old).filter(|_| !old.is_inferred && old.tag.is_none()) {
                Some(reference) => {
                    key.name = self.new_name(id, &old.name, "fkey");
                    let options = self.options(id, old, clauses);
                    draft
                        .foreign_keys
                        .push(format!("CONSTRAINT {} {reference}{options}", self.target.quote(&key.name)));
                }
                None if old.is_inferred && old.tag.is_none() => {}
                None => {
                    key.is_inferred = true;
                    self.lose(LOST, id, &old.name);
                }
            }
            self.tables[id].foreign_keys.push(key);
        }
    }

    /// None unless the parent's columns are those of a unique key, whose order is taken.
    fn reference(&self, id: TableId, key: &ForeignKey) -> Option<String> {
        let (table, parent) = (&self.tables[id], &self.tables[key.parent]);
        let is_same = |own: &Vec<ColumnId>| {
            own.len() == key.columns.len() && own.iter().all(|id| key.parent_columns.contains(id))
        };
        let theirs =
            parent.keys.iter().filter(|own| own.filter.is_none()).filter_map(UniqueKey::plain_columns).find(is_same)?;
        let own = |theirs: &ColumnId| Some(key.columns[key.parent_columns.iter().position(|id| id == theirs)?]);
        let own: Vec<_> = theirs.iter().map(own).collect::<Option<_>>()?;
        let is_comparable = |(own, theirs): (&ColumnId, &ColumnId)| {
            let (own, theirs) = (&table.columns[*own], &parent.columns[*theirs]);
            match (self.ddl.refers_to_same_type, &own.ty) {
                // The collation of a table that exists is not known.
                (true, Type::Text(_)) => {
                    self.created.contains(&key.parent)
                        && theirs.ty.is_text()
                        && own.ty.is_folded() == theirs.ty.is_folded()
                }
                (true, _) => own.declared == theirs.declared,
                (false, ty) => self.ddl.is_loosely_typed || discriminant(ty) == discriminant(&theirs.ty),
            }
        };
        own.iter().zip(&theirs).all(is_comparable).then(|| {
            let (own, theirs) = (self.target.quote_columns(table, &own), self.target.quote_columns(parent, &theirs));
            format!("FOREIGN KEY ({own}) REFERENCES {} ({theirs})", self.target.quote_table(&parent.name))
        })
    }

    fn options(&mut self, id: TableId, key: &ForeignKey, clauses: &Clauses) -> String {
        let (mut kept, is_nullable) =
            (String::new(), key.columns.iter().all(|own| self.tables[id].columns[*own].nullable));
        for option in clauses.options(key) {
            let is_everywhere = option.ends_with("CASCADE")
                || option.ends_with("RESTRICT")
                || option.ends_with("SET NULL") && is_nullable;
            if is_everywhere || self.ddl.has_standard_foreign_keys {
                kept.extend([" ", option]);
            } else {
                self.lose("leaves out an option of the foreign keys", id, &format!("{} ({option})", key.name));
            }
        }
        kept
    }

    /// With each generated column by its name, where the schema has its formula.
    fn by_columns(&self, id: TableId, expr: &Expr) -> Expr {
        expr.replaced(&|part| {
            let Expr::Cast(formula, ty) = part else { return None };
            let mut columns = self.given.tables[id].columns.iter();
            columns.position(|own| own.generated.as_ref() == Some(formula) && own.ty == *ty).map(Expr::Column)
        })
    }

    fn printer(&self, id: TableId) -> Printer<'_> {
        Printer { engine: self.target, table: &self.tables[id] }
    }

    fn scope(&self, id: TableId) -> Scope<'_> {
        Scope::new(self.target.syntax(), &self.tables[id])
    }
}
