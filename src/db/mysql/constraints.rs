//! Keys, CHECKs and partitions, cut from `SHOW CREATE TABLE`.
//!
//! `information_schema` hides constraints from a role that has only SELECT, and garbles the quotes in CHECKs.

use sqlparser::dialect::MySqlDialect;

use crate::core::value::Value;
use crate::db::references::NamedKey;
use crate::dialect::mysql::SYNTAX;
use crate::dialect::tokens::Clause;
use crate::schema::{Check, Expr, Function, Notation, Scope, Table, TableId, TableName, Type, UniqueKey};

/// Completes `table`, and returns its foreign keys.
pub fn read(table: &mut Table, id: TableId, definition: &str) -> Vec<NamedKey> {
    let statement = Clause::new(&MySqlDialect {}, definition);
    let items = statement.brackets().next().map(Clause::split_at_commas).unwrap_or_default();
    items.iter().take(table.columns.len()).for_each(|item| refine_column(table, item));
    for item in &items {
        let enforced = item.checks().filter(|_| item.find("enforced").is_none());
        for (name, text) in enforced {
            let name = name.unwrap_or_else(|| format!("{}.{}", table.name, item.name(0).unwrap_or_default()));
            add_check(table, name, text);
        }
        if item.is_keyword(0, "primary") || item.is_keyword(0, "unique") {
            table.keys.extend(unique_key(table, item));
        }
    }
    if let Some(bounds) = statement.after("partition").and_then(|scheme| partition_bounds(&scheme)) {
        add_check(table, "partition".into(), bounds);
    }
    let bounds = statement.after("partition").and_then(|scheme| partitions(&scheme)).unwrap_or_default();
    table.storage.partitions =
        bounds.iter().map(|bound| Scope::new(&SYNTAX, table).parse(bound)).filter(|bound| !bound.is_opaque()).collect();
    count_flags_in_keys(table);
    items.iter().filter_map(|item| foreign_key(id, item)).collect()
}

fn refine_column(table: &mut Table, item: &Clause) {
    let Some(id) = item.name(0).and_then(|name| table.column(&name)) else { return };
    let is_row_period = item.after("as").is_some_and(|rest| rest.is_keyword(0, "row"));
    let formula = item.formula().map(|text| Scope::new(&SYNTAX, table).parse(&text));
    let column = &mut table.columns[id];
    column.generated = formula.or(is_row_period.then(|| Expr::Opaque(Vec::new())));
    if let (Type::Written(Notation::Geometry { srid, .. }), Some(rest)) = (&mut column.ty, item.after("srid")) {
        *srid = rest.text().split(' ').next().and_then(|number| number.parse().ok()).unwrap_or(0);
    }
}

fn add_check(table: &mut Table, name: String, text: String) {
    let expr = Scope::new(&SYNTAX, table).parse(&text);
    // MariaDB's JSON type is text with this CHECK.
    let is_json = |id: &usize| {
        expr == Expr::Column(*id).through(Function::JsonValid) && table.columns[*id].declared == "longtext"
    };
    match expr.columns().into_iter().find(is_json) {
        Some(id) => table.columns[id].ty = Type::Json,
        None => table.checks.push(Check::new(name, text, expr)),
    }
}

/// `tinyint(1)` is a flag by convention only, and holds any small number where a key or a CHECK needs it to.
fn count_flags_in_keys(table: &mut Table) {
    let is_large = |expr: &Expr| matches!(expr, Expr::Literal(Value::Int(number)) if !matches!(number, 0 | 1));
    for id in 0..table.columns.len() {
        let is_counted = table.is_unique(&[id])
            || table.checks.iter().any(|check| check.expr.columns() == [id] && check.expr.any(&is_large));
        let column = &mut table.columns[id];
        if is_counted && column.declared.starts_with("tinyint") {
            column.ty = Type::int(8, column.declared.contains("unsigned"));
        }
    }
}

fn unique_key(table: &Table, item: &Clause) -> Option<UniqueKey> {
    let scope = Scope::new(&SYNTAX, table);
    let part = |part: &Clause| match part.bracketed(0) {
        Some(formula) => Some(scope.parse(&formula.text()).through(Function::Fold)),
        None => {
            let column = table.column(&part.name(0)?)?;
            let prefix = part.bracketed(1).and_then(|length| length.text().parse().ok());
            // A prefix may end in a space where the whole text does not.
            let is_padded = matches!(&table.columns[column].ty, Type::Text(text) if text.ignores_trailing_spaces);
            Some(prefix.into_iter().fold(scope.key_part(column), |whole, length| {
                let prefix = Expr::Call(Function::Left, vec![whole, Expr::Literal(Value::Int(length))]);
                if is_padded { prefix.through(Function::Unpad) } else { prefix }
            }))
        }
    };
    let parts = item.brackets().next()?.split_at_commas().iter().map(part).collect::<Option<_>>()?;
    Some(UniqueKey::new(item.name(2).unwrap_or("PRIMARY".into()), parts, item.is_keyword(0, "primary")))
}

fn foreign_key(table: TableId, item: &Clause) -> Option<NamedKey> {
    let (own, target) = (item.after("foreign")?, item.after("references")?);
    let parent = match target.bracketed(1) {
        Some(_) => TableName::bare(target.name(0)?),
        None => TableName { schema: target.name(0), name: target.name(2)?, in_default_schema: false },
    };
    let (columns, parent_columns) = (own.brackets().next()?.names(), target.brackets().next()?.names());
    Some(NamedKey { table, name: item.name(1)?, columns, parent, parent_columns })
}

/// The condition under which some partition takes a row; None if every row has one.
fn partition_bounds(scheme: &Clause) -> Option<String> {
    let (term, partitions) =
        (scheme.brackets().next()?.split_at_commas().first()?.text(), scheme.brackets().last()?.split_at_commas());
    if scheme.is_keyword(1, "range") {
        let limit = partitions.last()?.after("than")?.bracketed(0)?.split_at_commas().first()?.text();
        return (!limit.eq_ignore_ascii_case("maxvalue")).then(|| format!("{term} < {limit}"));
    }
    let lists: Option<Vec<_>> =
        partitions.iter().map(|partition| Some(partition.after("in")?.bracketed(0)?.text())).collect();
    let is_single_column = scheme.brackets().next()?.split_at_commas().len() == 1;
    let listed = lists.filter(|_| scheme.is_keyword(1, "list") && is_single_column)?.join(", ");
    Some(format!("{term} IS NOT NULL AND {term} IN ({})", listed.replace("NULL,", "").replace(",NULL", "")))
}

/// The condition of each partition by range or by list.
fn partitions(scheme: &Clause) -> Option<Vec<String>> {
    let (term, mut floor) = (scheme.brackets().next()?.split_at_commas().first()?.text(), None);
    let bound = |partition: &Clause| {
        if scheme.is_keyword(1, "list") {
            return Some(format!("{term} IN ({})", partition.after("in")?.bracketed(0)?.text()));
        }
        let limit = partition
            .after("than")?
            .bracketed(0)
            .and_then(|limits| Some(limits.split_at_commas().first()?.text()))
            .filter(|limit| !limit.eq_ignore_ascii_case("maxvalue"));
        let ends = [
            std::mem::replace(&mut floor, limit.clone()).map(|floor| format!("{term} >= {floor}")),
            limit.map(|limit| format!("{term} < {limit}")),
        ];
        Some(ends.into_iter().flatten().collect::<Vec<_>>().join(" AND "))
    };
    scheme.brackets().last()?.split_at_commas().iter().map(bound).collect()
}
