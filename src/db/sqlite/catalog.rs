//! The schema from SQLite's pragmas, and from the stored CREATE statements for what they leave out.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::core::error::Result;
use crate::core::value::Row;
use crate::db::Reader;
use crate::db::reading::Cells;
use crate::db::references::NamedKey;
use crate::dialect::sqlite::{ENGINE, SYNTAX, types};
use crate::dialect::tokens::Clause;
use crate::schema::{
    Check, Column, Expr, Firing, Function, Routine, RoutineKind, Schema, SchemaBuilder, Scope, Sequence, Storage,
    Table, TableId, TableName, Type, UniqueKey,
};

const TABLES: &str = r"
    SELECT l.name, l.type, l.strict, m.sql,
        EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = l.name COLLATE NOCASE)
    FROM pragma_table_list l JOIN sqlite_schema m ON m.name = l.name AND m.type IN ('table', 'view')
    WHERE l.schema = 'main' AND l.name NOT LIKE 'sqlite\_%' ESCAPE '\' AND l.type <> 'shadow' ORDER BY l.name";

const TRIGGERS: &str =
    "SELECT name, sql FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = :table COLLATE NOCASE";

const COLUMNS: &str = r#"SELECT name, type, "notnull", dflt_value, pk FROM pragma_table_xinfo(:table) ORDER BY cid"#;

const UNIQUE_INDEXES: &str = r#"
    SELECT l.name, l.origin, m.sql, x.cid, x.coll
    FROM pragma_index_list(:table) l JOIN pragma_index_xinfo(l.name) x LEFT JOIN sqlite_schema m ON m.name = l.name
    WHERE l."unique" AND x.key ORDER BY l.name, x.seqno"#;

const FOREIGN_KEYS: &str =
    r#"SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(:table) ORDER BY id DESC, seq"#;

pub fn read(session: &mut dyn Reader) -> Result<Schema> {
    let (mut schema, mut keys) = (SchemaBuilder::default(), Vec::new());
    for row in session.query(TABLES)? {
        if row.text(1) != "table" {
            schema.left_alone.push((row.text(1).replace("virtual", "virtual table"), row.text(0)));
            continue;
        }
        let mut ask = |sql: &str| session.query(&sql.replace(":table", &ENGINE.string(&row.text(0))));
        let statement = Clause::new(SYNTAX.dialect, &row.text(3));
        let items = statement.brackets().next().map(Clause::split_at_commas).unwrap_or_default();
        let hides_conflicts = items.iter().any(|item| item.find("conflict").is_some());
        let storage = Storage { is_loosely_typed: !row.flag(2), hides_conflicts, ..Storage::default() };
        let mut table = Table { has_triggers: row.flag(4), storage, ..Table::named(TableName::bare(row.text(0))) };
        if table.has_triggers {
            table.routines = ask(TRIGGERS)?.iter().filter_map(|row| trigger(row.text(0), &row.text(1))).collect();
        }
        let columns = ask(COLUMNS)?;
        add_columns(&mut table, &columns, &items);
        ask(UNIQUE_INDEXES)?.chunk_by(|left, right| left[0] == right[0]).for_each(|parts| add_key(&mut table, parts));
        add_row_id(&mut table, &columns);
        keys.extend(
            ask(FOREIGN_KEYS)?
                .chunk_by(|left, right| left[0] == right[0])
                .map(|parts| foreign_key(schema.tables.len(), parts)),
        );
        schema.tables.push(table);
    }
    keys.into_iter().for_each(|key| key.attach(&mut schema));
    Ok(schema.into())
}

fn add_columns(table: &mut Table, rows: &[Row], items: &[Clause]) {
    for (id, row) in rows.iter().enumerate() {
        let collation = items.get(id).and_then(|item| item.after("collate")?.name(0));
        let ty = types::column_type(&row.text(1), collation.is_some_and(|name| name.eq_ignore_ascii_case("nocase")));
        let nullable = !row.flag(2) && row.int(4) == 0;
        let (has_default, default) = (row[3].is_present(), row[3].as_str().map(String::from));
        table.columns.push(Column { nullable, has_default, default, ..Column::new(row.text(0), ty, row.text(1)) });
    }
    for (id, item) in items.iter().enumerate().take(rows.len()) {
        table.columns[id].generated = item.formula().map(|text| Scope::new(&SYNTAX, table).parse(&text));
    }
    for (name, text) in items.iter().flat_map(Clause::checks) {
        let expr = in_floats(table, &Scope::new(&SYNTAX, table).parse(&without_not_glob(&text)));
        table.checks.push(Check::new(name.unwrap_or_else(|| text.clone()), text, expr));
    }
}

/// The parser has no `NOT GLOB`.
fn without_not_glob(check: &str) -> Cow<'_, str> {
    static NOT_GLOB: LazyLock<Result<Regex, regex::Error>> =
        LazyLock::new(|| Regex::new(r#"(?i)(\w+|"[^"]+")\s+NOT\s+GLOB\s+('(?:[^']|'')*')"#));
    NOT_GLOB.as_ref().map_or(check.into(), |pattern| pattern.replace_all(check, "(NOT ($1 GLOB $2))"))
}

/// SQLite stores a decimal as a float, so a product that is right to the cent may not be equal.
fn in_floats(table: &Table, check: &Expr) -> Expr {
    let operand = |operand: &Expr| match operand {
        Expr::Column(id) if matches!(table.columns[*id].ty, Type::Decimal { digits: Some((_, 1..)), .. }) => {
            Expr::Cast(Box::new(operand.clone()), Type::Float)
        }
        other => in_floats(table, other),
    };
    check.replaced(&|part| match part {
        Expr::Call(function @ (Function::Add | Function::Subtract | Function::Multiply), operands) => {
            Some(Expr::Call(*function, operands.iter().map(operand).collect()))
        }
        _ => None,
    })
}

fn add_key(table: &mut Table, rows: &[Row]) {
    let (scope, statement) = (Scope::new(&SYNTAX, table), Clause::new(SYNTAX.dialect, &rows[0].text(2)));
    let terms = statement.brackets().next().map(Clause::split_at_commas).unwrap_or_default();
    let part = |(place, row): (usize, &Row)| {
        let formula =
            || scope.parse(&terms.get(place).map(|term| term.before("asc").before("desc").text()).unwrap_or_default());
        let term = usize::try_from(row.int(3)).map_or_else(|_| formula(), |id| scope.key_part(id));
        if row.text(4).eq_ignore_ascii_case("binary") { term } else { term.through(Function::Fold) }
    };
    let key = UniqueKey {
        filter: statement.after("where").map(|filter| scope.parse(&filter.text())),
        ..UniqueKey::new(rows[0].text(0), rows.iter().enumerate().map(part).collect(), rows[0].text(1) == "pk")
    };
    table.keys.push(key);
}

/// A primary key without an index is the row id itself.
fn add_row_id(table: &mut Table, columns: &[Row]) {
    if let Some(id) =
        columns.iter().position(|row| row.int(4) == 1).filter(|_| !table.keys.iter().any(|key| key.is_primary))
    {
        table.columns[id].sequence = Some(Sequence::BUILT_IN);
        table.keys.insert(0, UniqueKey::new("primary key", vec![Expr::Column(id)], true));
    }
}

fn foreign_key(table: TableId, parts: &[Row]) -> NamedKey {
    let names = |index: usize| {
        parts.iter().filter(|part| part[index].is_present()).map(|part| part.text(index)).collect::<Vec<_>>()
    };
    let parent = TableName::bare(parts[0].text(1));
    NamedKey { table, name: names(2).join(", "), columns: names(2), parent, parent_columns: names(3) }
}

/// None unless it fires on INSERT.
fn trigger(name: String, sql: &str) -> Option<Routine> {
    let statement = Clause::new(SYNTAX.dialect, sql);
    let head = statement.before("begin");
    head.before("on").find("insert")?;
    let kind =
        RoutineKind::Trigger { firing: Firing::WithRow, when: head.after("when").map(|condition| condition.text()) };
    Some(Routine { name, kind, body: statement.after("begin")?.text() })
}
