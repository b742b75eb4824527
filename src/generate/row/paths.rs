//! Paths that are made of keys, such as `0.12.15` for a reply to the row with key 12.

use super::RowBuilder;
use crate::core::value::{Record, Value};
use crate::schema::ColumnId;

const ROOTS: f64 = 0.4;

impl RowBuilder<'_> {
    /// The ancestors are earlier rows under the same first parent. Where a foreign key names the row's parent, that is the last.
    pub fn key_path(&self, key: ColumnId, root: &str, row: &dyn Record) -> Value {
        let mut labels = vec![row.cell(key).to_string()];
        match self.plan.links.iter().find(|link| link.key.parent == self.plan.id && link.key.parent_columns == [key]) {
            Some(link) => {
                let (own, column) = (&self.parents[self.plan.id], link.key.columns[0]);
                let above = |child: &Value| {
                    let place = own.find(&link.key, &|_| child.clone())?;
                    Some(own.get(column, place)).filter(|parent| parent.is_present() && parent != child)
                };
                let parent = Some(row.cell(column).into_owned()).filter(Value::is_present);
                labels.extend(std::iter::successors(parent, above).take(own.len()).map(|key| key.to_string()));
            }
            None => {
                let ancestors = std::iter::successors(self.earlier_sibling(), RowBuilder::earlier_sibling);
                labels.extend(ancestors.filter_map(|row| row.count(key)).map(|key| key.to_string()));
            }
        }
        labels.extend((!root.is_empty()).then(|| root.to_owned()));
        labels.reverse();
        Value::text(labels.join("."))
    }

    fn earlier_sibling(&self) -> Option<Self> {
        let (layout, slot) = (&self.context.layout, self.slot().filter(|_| self.is_in_layout())?);
        let before = match self.plan.links.first() {
            Some(link) if link.nulls == 0.0 && layout.has_all_parents(0) => layout.family(0, slot)?.number,
            _ => slot,
        };
        let stream = &mut self.context.addresses.rows.named("path").at(self.position).stream();
        // The first few have most of the replies, which keeps the paths short.
        (before > 0 && !stream.chance(ROOTS))
            .then(|| Self { position: self.position - before + stream.skewed(before as usize) as u64, ..*self })
    }
}
