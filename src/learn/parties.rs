//! Finding the people and owners that a table's rows belong to, for the privacy filter.

use super::evidence::{Relative, key_hash};
use super::ownership::OwnerIds;
use crate::privacy::{Parties, Party, PartyKind, describes_people};
use crate::schema::names::{among, words};
use crate::schema::{ColumnId, Schema, TableId};

pub fn find(schema: &Schema, relatives: &[Relative], owners: Vec<OwnerIds>) -> Parties {
    let (table, rows) = (&schema.tables[relatives[0].table], &relatives[0].rows);
    let by_columns = |columns: &[ColumnId]| rows.iter().map(|row| key_hash(row, columns)).collect();
    let kind = |is_person| if is_person { PartyKind::Person } else { PartyKind::Unknown };
    let of_table = |id: TableId, ids| {
        (!schema.is_vocabulary(id)).then(|| Party::new(kind(describes_people(&schema.tables[id])), None, ids))
    };
    let parents = table.foreign_keys.iter().filter_map(|key| of_table(key.parent, by_columns(&key.columns)));
    let farther = relatives.iter().filter(|relative| relative.path.len() > 1);
    let farther =
        farther.filter_map(|own| of_table(own.table, own.places.iter().map(|at| at.map(u64::from)).collect()));
    let undeclared = (0..table.columns.len()).filter(|id| !table.is_linked(*id)).filter_map(|id| {
        let (name, text) = (&table.columns[id].name, rows.iter().find_map(|row| row[id].as_str()));
        let is_person = text.is_some_and(|text| text.contains('@') && !text.contains(' '))
            || crate::items::choose(table, id).is_some_and(|item| among(item.name, "email username full_name"));
        let is_identifier = words(name).last().is_some_and(|word| among(word, "id uuid"));
        (is_person || is_identifier).then(|| Party::new(kind(is_person), Some(name.clone()), by_columns(&[id])))
    });
    let owners = owners.into_iter().map(|ids| Party::new(PartyKind::Owner, None, ids));
    Parties::new(parents.chain(farther).chain(undeclared).chain(owners))
}
