//! Whether each key stays inside the row's tenant.

use super::Tried;
use crate::core::error::Result;
use crate::report::figures::{Origin, RuleKind};
use crate::report::side::View;

pub(super) fn try_out(view: &mut View) -> Result<Vec<Tried>> {
    let Some(choice) = view.side.stated.and_then(|stated| stated.tenant.as_ref()) else { return Ok(Vec::new()) };
    let (schema, table, is_stated) = (view.side.schema, view.table, choice.line.is_some());
    let tried = |(key, agreements): (_, Vec<_>)| {
        let (key, tenants) = (schema.key(key), schema.list([choice.tenancy.table]));
        let (columns, parent) = (table.column_names(&key.columns).join(", "), schema.list([key.parent]));
        Tried {
            rule: format!("({columns}) refers to a row of {parent} with the same one of {tenants}"),
            origin: if is_stated { Origin::Profile } else { Origin::Learned },
            is_exact: is_stated,
            crosses_cycle: false,
            kind: RuleKind::Tenant,
            profile_line: None,
            tally: agreements.into_iter().collect(),
        }
    };
    Ok(view.tenant_agreements(&choice.tenancy)?.into_iter().map(tried).collect())
}
