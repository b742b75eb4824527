//! A table of countries whose columns describe one country in each row, and addresses that lie in theirs.

use super::{Guesser, plain_name};
use crate::core::value::Value;
use crate::items::{self, COUNTRIES, Cue};
use crate::profile::{Borrowed, CompiledProfile, quoted};
use crate::schema::names::{among, squashed, subject};
use crate::schema::{Column, ColumnId, Expr, Table, TableId};

fn is_countries(table: &Table) -> bool {
    subject(&table.name.name).last().is_some_and(|word| word == "country")
}

fn names_country(table: &Table, column: ColumnId) -> bool {
    !table.is_linked(column) && items::choose(table, column).is_some_and(|item| item.gives == Some(Cue::Country))
}

/// Its lists are as long as the library's, so a key among them keeps the table to real countries.
pub fn guess(guesser: &mut Guesser, id: TableId) {
    let table = guesser.table(id);
    let is_third_line = |own: &Column| among(&squashed(&own.name), "line3 address3 addressline3");
    if let Some(own) = table.columns.iter().position(is_third_line) {
        let (settings, sample) =
            if table.columns[own].nullable { ("nulls = 1", Value::Null) } else { ("value = ''", Value::text("")) };
        if guesser.is_open(id, own, &[sample]) {
            guesser.state(id, own, settings, "few addresses have a third line");
        }
    }
    if !is_countries(table) || guesser.evidence.counted.contains(&id) || guesser.lines[id].get("fixed").is_some() {
        return;
    }
    for (column, own) in table.columns.iter().enumerate() {
        let name = plain_name(table, column);
        let values = COUNTRIES.iter().enumerate().map(|(place, country)| match own.ty.max_length() {
            _ if ["calling", "dial", "phone"].iter().any(|word| name.contains(word)) => {
                Some(country.dialling_code.to_string())
            }
            _ if name.contains("num") => Some(format!("{:03}", 100 + place)),
            _ if !names_country(table, column) => None,
            Some(3) => Some(country.names[2].into()),
            _ if items::choose(table, column).is_some_and(|item| item.name == "country_code") => {
                Some(country.names[1].into())
            }
            Some(2) => Some(country.names[1].into()),
            _ => Some(country.names[0].into()),
        });
        let Some(values) = values.collect::<Option<Vec<String>>>() else { continue };
        let is_repeated = table.is_unique(&[column]) && !names_country(table, column);
        if !is_repeated
            && guesser.is_open_beside_keys(id, column, &Vec::from_iter(values.iter().map(|own| Value::text(&**own))))
        {
            let list = values.iter().map(|own| quoted(own)).collect::<Vec<_>>().join(", ");
            guesser.state(
                id,
                column,
                &format!("values = [{list}], sampling = 'sequential'"),
                "each row is one real country",
            );
        }
    }
}

/// Lets the parts of an address read the country that their row refers to.
pub fn borrow_countries(compiled: &mut CompiledProfile, is_on: &[bool]) {
    let (schema, mut tables) = (compiled.schema.clone(), compiled.schema.tables.to_vec());
    for (id, table) in schema.tables.iter().enumerate().filter(|(id, _)| is_on[*id]) {
        let keys = table
            .foreign_keys
            .iter()
            .filter(|key| key.tag.is_none() && key.parent != id && is_countries(&schema.tables[key.parent]));
        let mut found = keys.filter_map(|key| {
            let parent = &schema.tables[key.parent];
            Some((key, (0..parent.columns.len()).find(|own| names_country(parent, *own))?))
        });
        let is_address = || {
            (0..table.columns.len())
                .any(|own| items::choose(table, own).is_some_and(|item| item.reads.contains(&Cue::Country)))
        };
        if let Some((key, theirs)) = found.next().filter(|_| is_address()) {
            let (parent, column) = (&schema.tables[key.parent], tables[id].columns.len());
            let hidden = Column::new(
                format!("{}.{}", parent.name, parent.columns[theirs].name),
                parent.columns[theirs].ty.clone(),
                "",
            );
            tables[id].columns.push(Column { generated: Some(Expr::Opaque(Vec::new())), ..hidden });
            compiled.tables[id].borrowed.push(Borrowed { column, path: vec![key.id], theirs, line: None });
        }
    }
    compiled.schema = schema.with_tables(tables);
}
