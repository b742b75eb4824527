//! Applications whose rules are in their models, which the database knows nothing of: Rails's classes in a `type` column,
//! and the defaults of columns whose other values only the code lists.

use super::{Guesser, identifier, plain_name};
use crate::core::value::Value;
use crate::items;
use crate::profile::{Line, Node, quoted};
use crate::schema::infer::class_name;
use crate::schema::names::{among, subject, words};
use crate::schema::{ColumnId, ForeignKey, Schema, Scope, TableId, Type};
use crate::solve::{Context, static_domain};

const VAGUE_ITEMS: &str = "status kind numbered_state order_status role source action title identifier";

/// The classes that the rows of one table name.
pub struct Classes {
    pub table: TableId,
    pub column: ColumnId,
    pub names: Vec<String>,
}

fn is_rails(schema: &Schema) -> bool {
    schema.tables.iter().any(|table| table.name.name == "ar_internal_metadata")
}

/// Rails reads a column of this name as its row's class.
pub fn class_columns(schema: &Schema) -> Vec<(TableId, ColumnId)> {
    let column = |id: TableId| {
        Some((id, schema.tables[id].column("type").filter(|own| schema.tables[id].columns[*own].ty.is_text())?))
    };
    (0..schema.tables.len()).filter(|_| is_rails(schema)).filter_map(column).collect()
}

/// The class that `issues.priority_id` would refer to, `IssuePriority`, if some table has rows of it.
fn referred_class<'a>(
    schema: &Schema,
    classes: &'a [Classes],
    id: TableId,
    column: ColumnId,
) -> Option<(&'a Classes, String)> {
    let table = &schema.tables[id];
    let stem = words(plain_name(table, column).strip_suffix("_id")?);
    let name = class_name(&[subject(&table.name.name), stem].concat());
    Some((classes.iter().find(|own| own.names.contains(&name) && own.table != id)?, name))
}

pub fn class_references(schema: &Schema, classes: &[Classes], is_on: &[bool]) -> Schema {
    let mut tables = schema.tables.to_vec();
    for (id, table) in tables.iter_mut().enumerate().filter(|(id, _)| is_on[*id]) {
        for column in (0..table.columns.len()).filter(|own| !schema.tables[id].is_linked(*own)) {
            let parent = referred_class(schema, classes, id, column).map(|(own, _)| own.table);
            let key = parent.and_then(|parent| Some((parent, *schema.tables[parent].primary_key()?.first()?)));
            let key =
                key.filter(|_| table.columns[column].ty.is_whole_number() && !table.columns[column].marks.never_refers);
            table
                .foreign_keys
                .extend(key.map(|(parent, key)| ForeignKey::inferred(&schema.tables[id], column, parent, key)));
        }
    }
    schema.with_tables(tables)
}

pub(super) fn guess(guesser: &mut Guesser, id: TableId) {
    let (schema, table, classes) = (guesser.schema, guesser.table(id), guesser.evidence.classes);
    if let Some(Classes { column, names, .. }) = classes.iter().find(|own| own.table == id) {
        let base = class_name(&subject(&table.name.name));
        let names = if names.contains(&base) || (names.is_empty() && !table.columns[*column].nullable) {
            &vec![base]
        } else {
            names
        };
        let samples: Vec<_> = names.iter().map(|own| Value::text(&**own)).collect();
        let list = names.iter().map(|own| quoted(own)).collect::<Vec<_>>().join(", ");
        let settings = if names.is_empty() { "nulls = 1".into() } else { format!("values = [{list}]") };
        if guesser.is_open_beside_keys(id, *column, &samples)
            && static_domain(table, *column, guesser.evidence.clock).listed.is_none()
        {
            guesser.state(id, *column, &settings, "Rails reads it as the row's class");
        }
    }
    own_content_type(guesser, id);
    for key in &table.foreign_keys {
        let (column, found) = (key.columns[0], referred_class(schema, classes, id, key.columns[0]));
        if let Some((own, name)) = found.filter(|(own, _)| own.table == key.parent) {
            let kind = identifier(&schema.tables[own.table].columns[own.column].name);
            let rule = format!("{}.{kind} = '{}'", guesser.sql_name(id, column), name.replace('\'', "''"));
            let node = Node::parse(
                "rules",
                &format!("[{}]", quoted(&rule)),
                &Line::guess(&format!("it refers to a row of the class {name}")),
            );
            node.into_iter().for_each(|node| guesser.lines[id].add(node));
        }
    }
    for (column, own) in table.columns.iter().enumerate().filter(|(_, own)| own.declared == "char(32)") {
        let is_djangos = schema.tables.iter().any(|own| own.name.name == "django_migrations");
        if is_djangos && own.ty.is_text() && guesser.is_open_beside_keys(id, column, &[]) {
            guesser.state(id, column, "item = 'uuid'", "Django keeps a UUID so");
        }
    }
    if schema.tables.iter().any(|own| among(&own.name.name, "ar_internal_metadata django_migrations")) {
        // Rows of no known class should switch nothing on.
        let is_unknown = classes.iter().any(|own| own.table == id && own.names.is_empty());
        (0..table.columns.len()).for_each(|column| _ = keep_default(guesser, id, column, is_unknown));
    }
    if is_rails(schema) {
        (0..table.columns.len()).for_each(|column| leave_serialized_empty(guesser, id, column));
        let updated = guesser.named(id, "updated_at updated_on").filter(|own| guesser.is_open(id, *own, &[]));
        updated.into_iter().for_each(|column| guesser.never_null(id, column, "Rails sets it with every save"));
    }
}

/// With no object's key beside it, a content type is the row's own class.
fn own_content_type(guesser: &mut Guesser, id: TableId) -> Option<()> {
    let (table, (registry, _)) = (guesser.table(id), super::content_types(guesser.schema)?);
    let column =
        guesser.named(id, "content_type_id polymorphic_ctype_id").filter(|own| !table.columns[*own].nullable)?;
    let has_object =
        table.foreign_keys.iter().any(|key| key.tag.is_some()) || guesser.named(id, "object_id object_pk").is_some();
    let is_free =
        table.keys.iter().all(|key| !key.columns().contains(&column)) && guesser.lines[id].guesses().next().is_none();
    table
        .foreign_keys
        .iter()
        .find(|key| key.parent == registry && key.columns == [column] && is_free && !has_object)?;
    let (via, name) = (guesser.sql_name(id, column), table.name.name.replace('\'', "''"));
    let rule = quoted(&format!("{via}.app_label || '_' || {via}.model = '{name}'"));
    let is_known = guesser.evidence.typed_tables.contains(&table.name.name);
    let node = Node::parse("rules", &format!("[{rule}]"), &Line::guess("it names the row's own class"))
        .ok()
        .filter(|_| is_known)?;
    guesser.lines[id].add(node);
    Some(())
}

fn leave_serialized_empty(guesser: &mut Guesser, id: TableId, column: ColumnId) {
    let table = guesser.table(id);
    let is_vague =
        items::choose(table, column).is_none_or(|item| among(item.name, "document setting_value identifier kind"));
    if table.columns[column].declared.eq_ignore_ascii_case("text")
        && is_vague
        && guesser.is_open(id, column, &[Value::Null])
    {
        guesser.state(id, column, "nulls = 1", "Rails may read it as YAML of a shape that only the code knows");
    }
}

fn keep_default(guesser: &mut Guesser, id: TableId, column: ColumnId, keeps_flags: bool) -> Option<()> {
    let (table, clock) = (guesser.table(id), guesser.evidence.clock);
    let own = &table.columns[column];
    let expr = Scope::new(guesser.evidence.syntax, table).parse(own.default.as_ref()?);
    let value = own.ty.store(
        &Context { row: &[] as &[Value], clock }.value(Some(&expr).filter(|own| own.columns().is_empty())?).ok()?,
    )?;
    let is_vague = items::choose(table, column).map_or(own.ty.is_text(), |item| among(item.name, VAGUE_ITEMS))
        || (keeps_flags && own.ty == Type::Bool);
    let is_open = guesser.is_open(id, column, std::slice::from_ref(&value))
        && table.checks.iter().all(|check| !check.expr.columns().contains(&column))
        && !matches!(own.ty, Type::Enum(_));
    (is_vague && is_open && value.is_present() && value.as_str() != Some("")).then(|| {
        let reason = "the application lists its values, of which only the default is known";
        guesser.state(id, column, &format!("value = {}", quoted(&value.to_string())), reason);
    })
}
