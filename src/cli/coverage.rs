//! What `seedbed cover` reached, as text.

use indicatif::HumanCount;

use super::render::grid;
use crate::commands::Report;

const SHOWN: usize = 6;

/// None unless the run was a test design.
pub fn summary(report: &Report) -> Option<String> {
    let covered: Vec<_> = report.tables.iter().filter_map(|table| Some((table, table.coverage.as_ref()?))).collect();
    let line = |(table, coverage): &(&crate::commands::TableReport, &crate::design::cover::Coverage)| {
        let product = if coverage.full_product < 1e9 {
            HumanCount(coverage.full_product as u64).to_string()
        } else {
            format!("{:.1e}", coverage.full_product)
        };
        let reached =
            format!("{} of {}", HumanCount(coverage.covered as u64), HumanCount(coverage.combinations as u64));
        let [rows, ruled_out] = [table.rows, coverage.ruled_out.len() as u64].map(|own| HumanCount(own).to_string());
        vec![table.name.clone(), rows, reached, ruled_out, product]
    };
    let mut parts = vec![grid(
        ["table", "new rows", "combinations covered", "ruled out", "full product"].map(String::from).into(),
        covered.iter().map(line),
        &[1, 2, 3, 4],
    )];
    for (table, coverage) in &covered {
        for (title, labels) in
            [("Ruled out by the constraints of", &coverage.ruled_out), ("Not reached in", &coverage.missed)]
                .into_iter()
                .filter(|(_, labels)| !labels.is_empty())
        {
            let more =
                labels.len().checked_sub(SHOWN + 1).map(|more| format!("and {} more, which --json lists", more + 1));
            parts.push(format!(
                "{title} {}:\n  {}",
                table.name,
                labels.iter().take(SHOWN).cloned().chain(more).collect::<Vec<_>>().join("\n  ")
            ));
        }
    }
    (!covered.is_empty()).then(|| parts.join("\n\n"))
}
