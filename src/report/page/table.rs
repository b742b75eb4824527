//! One table's section. It is closed at first, so that a browser lays out only what is looked at.

use indicatif::HumanCount;
use maud::{Markup, html};

use super::{figure, findings, plots};
use crate::report::figures::{Assessment, ColumnFigures, Comparison, Correlations, Shape, Shared, TableFigures, Tally};
use crate::report::findings::percent;

const SHOWN_JOINS: usize = 5;

pub fn section(place: usize, table: &TableFigures, report: &Assessment) -> Markup {
    let own: Vec<_> = report.findings.iter().filter(|finding| finding.table == table.name).collect();
    let names = table.columns.iter().map(|column| &column.name).chain(table.keys.iter().flat_map(|key| &key.columns));
    let searched = names.fold(table.name.clone(), |all, name| all + " " + name).to_lowercase();
    let is_sampled = table.sampled.target < Some(table.rows.target as usize)
        || table.sampled.source.is_some_and(|rows| (rows as u64) < table.rows.source);
    html! {
        details.table id={ "t" (place) } data-names=(searched) {
            summary {
                b { (table.name) }
                span.hint { (HumanCount(table.rows.target)) " rows, " (HumanCount(table.rows.source)) " in the source" @if is_sampled { " (sampled)" } }
                @if !own.is_empty() { span.tag.bad[own[0].fails] { (own.len()) " found" } }
            }
            (findings(own.into_iter(), report))
            (validity(table))
            @if !table.columns.is_empty() { h3 { "Columns" } }
            div.plots { @for column in &table.columns { (column_plot(column)) } }
            @if !table.families.is_empty() { h3 { "Fan-out" } }
            div.plots {
                @for family in &table.families {
                    figure {
                        figcaption { b { (family.child) } " by " (family.columns.join(", ")) }
                        (plots::chart(&family.comparison.chart))
                        p { (outcome(&family.comparison)) }
                        p { "Mean " (figure(Some(family.mean.source), 1)) " → " (figure(Some(family.mean.target), 1)) }
                    }
                }
            }
            @if let Some(months) = &table.months {
                h3 { "Rows by month" }
                div.plots { figure { figcaption { b { (months.column) } } (plots::chart(&months.comparison.chart)) p { (outcome(&months.comparison)) } } }
            }
            @if !table.joins.is_empty() {
                h3 { "Joins" }
                div.scroll { table {
                    tr { th { "The share of its rows that pass, in the least alike of " (table.joins.len()) " joins" } th { "Source" } th { "Target" } }
                    @for join in table.joins.iter().take(SHOWN_JOINS) {
                        tr { td { (join.filter) } td { (percent(join.share.source)) } td { (percent(join.share.target)) } }
                    }
                } }
            }
            @if let Some(figures) = &table.correlations { (correlations(figures)) }
            (normality(table))
            (privacy(table))
        }
    }
}

fn validity(table: &TableFigures) -> Markup {
    let count = |orphans: Option<u64>| orphans.map_or("–".into(), |orphans| HumanCount(orphans).to_string());
    let held = |tally: Option<Tally>| {
        tally.filter(|tally| tally.rows > 0).map_or("–".into(), |tally| percent(1.0 - tally.share()))
    };
    html! {
        @if !table.keys.is_empty() || !table.rules.is_empty() {
            h3 { "Validity" }
            div.scroll { table {
                tr { th { "Orphans, and how often rules hold" } th { "Origin" } th { "Source" } th { "Target" } }
                @for key in &table.keys {
                    tr {
                        td { "orphans of " (key.columns.join(", ")) " → " (key.parent) }
                        td { @if key.is_inferred { "inferred" } @else { "declared" } }
                        td { (count(key.orphans.source)) } td { (count(key.orphans.target)) }
                    }
                }
                @for rule in &table.rules {
                    tr {
                        td { (rule.rule) } td { (format!("{:?}", rule.origin).to_lowercase()) }
                        td { (held(rule.held.source)) } td { (held(rule.held.target)) }
                    }
                }
            } }
        }
    }
}

fn column_plot(column: &ColumnFigures) -> Markup {
    html! {
        figure {
            figcaption {
                b { (column.name) }
                @if column.likeness.is_none() { " set by the profile" } @else if column.measure == "lengths" { " made up: its lengths" }
            }
            @if let Some(comparison) = &column.comparison { (plots::chart(&comparison.chart)) p { (outcome(comparison)) } }
            @if column.nulls.source + column.nulls.target > 0.0 { p { "NULL " (percent(column.nulls.source)) " → " (percent(column.nulls.target)) } }
        }
    }
}

fn outcome(comparison: &Comparison) -> String {
    let name = if comparison.test == "chi-square" { "χ²" } else { "KS D" };
    format!("{name} = {:.3}, {}", comparison.outcome.statistic, p_value(comparison.outcome.p_value))
}

fn p_value(chance: f64) -> String {
    if chance < 0.001 { "p < 0.001".into() } else { format!("p = {chance:.3}") }
}

fn correlations(figures: &Correlations) -> Markup {
    html! {
        h3 { "Correlations" }
        p.hint { "Blue is positive and red is negative. R is a column's multiple correlation with all the others." }
        div.matrices {
            figure { figcaption { b { "Source" } } (plots::matrix(&figures.columns, &figures.matrix.source, &figures.multiple_r.source)) }
            figure { figcaption { b { "Target" } } (plots::matrix(&figures.columns, &figures.matrix.target, &figures.multiple_r.target)) }
        }
    }
}

fn normality(table: &TableFigures) -> Markup {
    let shaped: Vec<_> = table
        .columns
        .iter()
        .filter_map(|column| {
            Some((
                &column.name,
                column.normality.as_ref().filter(|pair| pair.source.is_some() || pair.target.is_some())?,
            ))
        })
        .collect();
    type Figure = fn(&Shape) -> Option<f64>;
    let rows: [(&str, Figure); 6] = [
        ("Shapiro-Wilk W", |shape| Some(shape.tests.shapiro_wilk.statistic)),
        ("its p", |shape| Some(shape.tests.shapiro_wilk.p_value)),
        ("Shapiro-Francia W′", |shape| Some(shape.tests.shapiro_francia?.statistic)),
        ("its p", |shape| Some(shape.tests.shapiro_francia?.p_value)),
        ("Plot correlation", |shape| Some(shape.tests.probability_plot_correlation)),
        ("D'Agostino D", |shape| Some(shape.tests.dagostino_d)),
    ];
    html! {
        @if !shaped.is_empty() {
            h3 { "Normality" }
            p.hint { "A column need not be normal, only as normal as its source. On the Q-Q plot, a normal one follows the line." }
            div.plots {
                @for (name, sides) in shaped {
                    figure {
                        figcaption { b { (name) } }
                        (plots::quantiles(sides.as_ref().map(|shape| shape.as_ref().map_or(&[][..], |shape| &shape.quantiles))))
                        table {
                            tr { th {} th { "Source" } th { "Target" } }
                            @for (label, read) in rows {
                                tr { td { (label) } @for side in [&sides.source, &sides.target] { td { (figure(side.as_ref().and_then(read), 3)) } } }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn privacy(table: &TableFigures) -> Markup {
    let row = |label: String, shared: &Shared| {
        html! {
            tr.bad[shared.is_leak] {
                td { (label) } td { (HumanCount(shared.compared as u64)) } td { (HumanCount(shared.matches as u64)) }
                td { (figure(Some(shared.by_chance).filter(|_| shared.matches > 0), 1)) }
            }
        }
    };
    html! {
        @if !table.shared_values.is_empty() || !table.owner_values.is_empty() || table.copied_rows.is_some() {
            h3 { "Privacy" }
            div.scroll { table {
                tr { th { "Found on both sides" } th { "Compared" } th { "Matches" } th { "By chance" } }
                @for shared in &table.owner_values { (row(format!("{} (of few owners)", shared.columns[0]), shared)) }
                @for shared in &table.shared_values { (row(shared.columns.join(" with "), shared)) }
                @if let Some(copied) = &table.copied_rows { (row("whole rows, but for their keys".into(), copied)) }
            } }
        }
        @if let Some(closest) = &table.closest_row {
            div.plots { figure {
                figcaption { b { "Distance to the closest real row" } }
                (plots::chart(&closest.chart))
                p { "Median " (figure(Some(closest.median.source), 3)) " → " (figure(Some(closest.median.target), 3)) }
                p { "5th percentile " (figure(Some(closest.fifth_percentile.source), 3)) " → " (figure(Some(closest.fifth_percentile.target), 3)) }
            } }
        }
    }
}
