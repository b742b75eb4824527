//! Which table holds the tenants: as the profile says, as was learned, or as composite keys declare.

use crate::core::error::Result;
use crate::learn::tenants;
use crate::model::{self, Model, family_name};
use crate::profile::{Data, Line, Profile, TableLines, TenantChoice};
use crate::schema::{ForeignKey, Schema, Tenancy};

pub fn choose(schema: &Schema, profile: &Profile, lines: &[TableLines], model: &Model) -> Result<Option<TenantChoice>> {
    let is_exempt = |lines: &TableLines| match lines.get("tenant") {
        Some(node) if !matches!(node.data, Data::Bool(false)) => {
            Err(node.expected("false. The table of tenants is named at the top of the profile"))
        }
        node => Ok(node.is_some()),
    };
    let exempt = lines.iter().map(is_exempt).collect::<Result<Vec<_>>>()?;
    let choice = |table, crossing: &[String], line: Option<Line>| {
        let may_cross = |key: &ForeignKey| {
            let is_listed = |name: &String| *name == family_name(schema, &schema.tables[key.id.table], key);
            exempt[key.id.table] || crossing.iter().any(is_listed)
        };
        TenantChoice { tenancy: Tenancy::new(schema, table, &may_cross), line }
    };
    if let Some(node) = profile.get("tenant") {
        return Ok(node.table_or_none(schema)?.map(|table| choice(table, &[], Some(node.line.clone()))));
    }
    let learned = model.tenant.as_ref().and_then(|tenant| {
        let table = model::place_of(&schema.tables, &tenant.table.to_string(), |table| table.name.to_string())?;
        Some(choice(table, &tenant.crossing, None))
    });
    Ok(learned.or_else(|| tenants::declared(schema).map(|table| choice(table, &[], None))))
}

/// The keys that are kept inside a tenant although the database does not ask it.
pub fn undeclared_keys(schema: &Schema, tenancy: &Tenancy) -> Vec<String> {
    let of_table = |id: usize| {
        let (table, keys) = (&schema.tables[id], tenancy.tables[id].scoped.iter().map(|key| schema.key(*key)));
        let mut names: Vec<_> = keys
            .filter(|key| tenancy.can_cross(id) && !tenancy.is_declared(key))
            .map(|key| format!("{}.{}", table.name, table.column_names(&key.columns).join("+")))
            .collect();
        names.dedup();
        names
    };
    (0..schema.tables.len()).flat_map(of_table).collect()
}
