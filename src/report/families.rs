//! Each key's fan-out on the two sides.

use super::Subject;
use super::figures::{Comparison, FamilyFigures, Pair};
use super::side::{Families, View};
use super::spelling::table_line;
use crate::core::error::Result;
use crate::core::stats;
use crate::model::family_name;
use crate::privacy::PrivacyFilter;
use crate::profile::quoted_key;

pub fn compare(subject: &Subject, mut source: Option<&mut View>, target: &mut View) -> Result<Vec<FamilyFigures>> {
    let (schema, mut figures) = (target.side.schema, Vec::new());
    let counted = |families: Families| stats::sorted(families.each().map(|family| family.len() as f64));
    for (id, key) in schema.referrers(target.id) {
        let (child, name) = (&schema.tables[id], family_name(schema, &schema.tables[id], key));
        let Some(learned) = subject.model.table(&child.name).filter(|learned| learned.rows > 0) else { continue };
        let modelled = subject.learned.family(&name).map(|place| &subject.learned.families[place].sizes);
        let real = match &mut source {
            Some(view) => view.family_named(&name)?.map(counted),
            None => None,
        };
        let rebuilt = || {
            modelled.map(|sizes| {
                sizes.counts().flat_map(|(size, count)| std::iter::repeat_n(f64::from(size), count as usize)).collect()
            })
        };
        let Some((real, mut made)) = real.or_else(rebuilt).zip(target.families(id, key)?.map(counted)) else {
            continue;
        };
        let mean = Pair { source: stats::mean(&real), target: stats::mean(&made) };
        // A lookup is not scaled with its children.
        let scale = target.side.sampler.rows(child)? as f64 / learned.rows as f64;
        if subject.learned.is_copied && scale > 0.0 {
            made.iter_mut().for_each(|size| *size = (*size / scale).round());
        }
        let Some(mut comparison) = Comparison::of_sizes(Pair { source: &real, target: &made }) else { continue };
        if !PrivacyFilter::allows_count(real.len()) {
            comparison.chart.labels = vec!["fewer".into(), "more".into()];
        }
        let is_stated = target
            .side
            .stated
            .is_some_and(|stated| stated.tables[id].per.iter().any(|per| per.key == key.id && per.is_binding()));
        let (columns, ends) =
            (child.column_names(&key.columns), modelled.map(|sizes| [0.05, 0.95].map(|share| sizes.at(share))));
        let (child, key) = (child.name.to_string(), quoted_key(&columns[columns.len() - 1]));
        let profile_line =
            ends.filter(|_| id != target.id).map(|ends| table_line(&child, &format!("per.{key} = {ends:?}")));
        let likeness = (!is_stated).then_some(1.0 - comparison.distance);
        figures.push(FamilyFigures { child, profile_line, columns, mean, likeness, comparison });
    }
    Ok(figures)
}
