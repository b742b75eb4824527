//! PostGIS columns whose shape is set by CHECKs, as it was before types had modifiers.

use std::sync::LazyLock;

use regex::Regex;

use crate::schema::{Notation, Table, Type};

/// A function of the column, and the first value that it may equal, as PostgreSQL prints them.
static DEMAND: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?i)(srid|geometrytype|ndims|coorddim)\([^=<>]*\) = (?:ANY \(ARRAY\[)?'?(?:ST_)?(\w+)").ok()
});

/// The CHECKs stay, for the database to judge.
pub fn narrow_types(table: &mut Table) {
    for (id, column) in table.columns.iter_mut().enumerate() {
        let Type::Written(Notation::Geometry { shape, srid }) = &mut column.ty else { continue };
        let checks = table.checks.iter().filter(|check| check.expr.columns() == [id]);
        let mut dimensions = 2;
        for demand in checks.flat_map(|check| DEMAND.iter().flat_map(|pattern| pattern.captures_iter(&check.text))) {
            match &*demand[1].to_lowercase() {
                "srid" => *srid = demand[2].parse().unwrap_or(*srid),
                "geometrytype" if shape.is_empty() || shape.starts_with("GEOMETRY") => {
                    *shape = demand[2].to_uppercase()
                }
                "geometrytype" => {}
                _ => dimensions = demand[2].parse().unwrap_or(dimensions),
            }
        }
        if dimensions > 2 && !shape.ends_with(['Z', 'M']) {
            shape.push_str(if dimensions == 3 { "Z" } else { "ZM" });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dialect::postgres::types::named;
    use crate::schema::{Check, Column, Expr};

    #[test]
    fn checks_set_the_shape_the_system_and_the_dimensions() {
        let texts = [
            "(public.st_srid(plot) = 3857)",
            "((st_geometrytype(plot) = ANY (ARRAY['ST_MultiPolygon'::text, 'ST_Polygon'::text])) OR (plot IS NULL))",
            "(st_ndims(plot) = 3)",
        ];
        let checks = texts.map(|text| Check::new("", text, Expr::Opaque(vec![0]))).into();
        let mut table = Table { columns: vec![Column::new("plot", named("geometry"), "")], checks, ..Table::default() };
        narrow_types(&mut table);
        assert_eq!(table.columns[0].ty, named("geometry(MultiPolygonZ,3857)"));
    }
}
