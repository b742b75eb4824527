//! Writing a key into a row's JSON document.

use super::RowBuilder;
use crate::core::random::Stream;
use crate::core::value::{RecordMut, Value};
use crate::generate::layout::tenant_through;
use crate::plan::KeySource;

impl RowBuilder<'_> {
    /// A document that lacks the member stays without it.
    pub fn embed_key(&self, index: usize, row: &mut dyn RecordMut, stream: &mut Stream) -> Option<()> {
        let own = Some(&self.plan.embedded_keys[index]).filter(|own| !self.mutable().is_fixed[own.column])?;
        let mut document = row.cell(own.column).to_json()?;
        let member =
            own.path.iter().try_fold(&mut document, |json, key| json.get_mut(key)).filter(|own| !own.is_null())?;
        let key = match own.source {
            KeySource::Column(column) => row.cell(column).into_owned(),
            KeySource::Table { parent, key, .. } => {
                let (program, cell) = (self.context.run.program, |id| row.cell(id).into_owned());
                let tenant =
                    self.plan.tenant.path.as_ref().and_then(|path| tenant_through(program, path, &cell, self.parents));
                let place = self.context.layout.referents[index].choose(tenant, self.time(row), stream);
                place.map_or(Value::Null, |place| self.parents[parent].get(key, place))
            }
        };
        *member = if member.is_string() && key.is_present() { key.to_string().into() } else { key.to_json_leaf() };
        row.set(own.column, self.plan.table.columns[own.column].ty.coerce_lossy(&Value::json(document))?);
        Some(())
    }
}
