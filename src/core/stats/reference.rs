//! The statistics against SciPy, R's nortest and published tables. `fixtures/make_statistics.py` makes the expected values.

use serde_json::Value as Json;

use super::*;
use crate::core::random::Address;

/// The same recipe as the script's, so that large samples need not be stored.
fn sample(recipe: &Json) -> Vec<f64> {
    let value = |place: u64| {
        let unit =
            ((place * place * 7919 + place * recipe["salt"].as_u64().unwrap()) % 1_000_003 + 1) as f64 / 1_000_004.0;
        match recipe["shape"].as_str().unwrap() {
            "normal" => normal_quantile(unit),
            "skewed" => -unit.ln(),
            "tied" => (unit * unit * 6.0).floor(),
            "shifted" => normal_quantile(unit) + 0.03,
            _ => 0.1,
        }
    };
    (1..=recipe["size"].as_u64().unwrap()).map(value).collect()
}

fn cases(kind: &str) -> Vec<Json> {
    let all: Json = serde_json::from_str(include_str!("../../../fixtures/statistics.json")).unwrap();
    all[kind].as_array().filter(|cases| !cases.is_empty()).unwrap().clone()
}

#[track_caller]
fn assert_agrees(case: &Json, name: &str, actual: Option<f64>, tolerance: f64) {
    let agrees = match (actual, case[name].as_f64()) {
        (Some(actual), Some(expected)) => (actual - expected).abs() <= tolerance * expected.abs().max(1e-30),
        (actual, expected) => actual == expected,
    };
    assert!(agrees, "{name} is {actual:?} in {case}");
}

#[test]
fn normality_agrees() {
    for case in cases("normality") {
        let found = Normality::of(sample(&case["sample"]));
        let (wilk, francia) =
            (found.as_ref().map(|found| found.shapiro_wilk), found.as_ref().and_then(|found| found.shapiro_francia));
        assert_agrees(&case, "w", wilk.map(|test| test.statistic), 1e-7);
        assert_agrees(&case, "w_p", wilk.map(|test| test.p_value), 1e-4);
        assert_agrees(&case, "w_prime", francia.map(|test| test.statistic), 1e-9);
        assert_agrees(&case, "w_prime_p", francia.map(|test| test.p_value), 1e-6);
        assert_agrees(&case, "ppcc", found.as_ref().map(|found| found.probability_plot_correlation), 1e-9);
        assert_agrees(&case, "d", found.map(|found| found.dagostino_d), 1e-9);
    }
}

/// The 2.5% and 97.5% points of Y in the R package PoweR, by Lafaye de Micheaux and Tran.
#[test]
fn dagostinos_y_has_its_published_percentiles() {
    let mut stream = Address::root(1).stream();
    for (size, low, high) in [(20, -3.044, 0.634), (50, -2.740, 1.058), (100, -2.543, 1.312)] {
        let trial = |_| Normality::of((0..size).map(|_| normal_quantile(stream.unit()))).unwrap().dagostino_y;
        let found = sorted((0..4000).map(trial));
        let [below, above] = [found.partition_point(|y| *y < low), found.len() - found.partition_point(|y| *y < high)];
        assert!((70..=130).contains(&below) && (70..=130).contains(&above), "{size}: {below} and {above} of 4000");
    }
}

#[test]
fn differences_agree() {
    for case in cases("kolmogorov_smirnov") {
        let [left, right] = ["left", "right"].map(|side| sorted(sample(&case[side])));
        let found = kolmogorov_smirnov(&left, &right);
        assert_agrees(&case, "statistic", found.map(|test| test.statistic), 1e-9);
        assert_agrees(&case, "p", found.map(|test| test.p_value), if left.len() > 10_000 { 1e-3 } else { 1e-7 });
    }
    for case in cases("chi_square") {
        let [left, right]: [Vec<u64>; 2] =
            ["left", "right"].map(|side| serde_json::from_value(case[side].clone()).unwrap());
        let shares: Vec<_> = right.iter().map(|count| *count as f64 / right.iter().sum::<u64>() as f64).collect();
        for (name, found) in [("homogeneity", chi_square(&left, &right)), ("fit", goodness_of_fit(&left, &shares))] {
            assert_agrees(&case, name, found.map(|test| test.statistic), 1e-9);
            assert_agrees(&case, &format!("{name}_p"), found.map(|test| test.p_value), 1e-7);
        }
    }
}

#[test]
fn associations_agree() {
    for case in cases("association") {
        let columns: Vec<_> = case["columns"].as_array().unwrap().iter().map(sample).collect();
        let classes = |column: &[f64]| column.iter().map(|value| value.abs().min(3.0) as u8).collect::<Vec<_>>();
        assert_agrees(&case, "pearson", correlation(&columns[0], &columns[1]), 1e-9);
        assert_agrees(&case, "multiple_r", multiple_correlations(&columns)[0], 1e-7);
        assert_agrees(&case, "cramers_v", Some(cramers_v(&classes(&columns[0]), &classes(&columns[1]))), 1e-7);
    }
}
