//! How strongly columns go together.

use super::mean;

/// Pearson's, over the places where neither side is NaN.
pub fn correlation(left: &[f64], right: &[f64]) -> Option<f64> {
    let (left, right): (Vec<f64>, Vec<f64>) =
        left.iter().zip(right).filter(|(left, right)| !left.is_nan() && !right.is_nan()).unzip();
    let varies = |values: &[f64]| values.iter().any(|value| *value != values[0]);
    let (left_mean, right_mean) = (mean(&left), mean(&right));
    let (mut product, mut left_square, mut right_square) = (0.0, 0.0, 0.0);
    for (left, right) in left.iter().zip(&right).map(|(left, right)| (left - left_mean, right - right_mean)) {
        (product, left_square, right_square) =
            (product + left * right, left_square + left * left, right_square + right * right);
    }
    let correlation = product / left_square.sqrt() / right_square.sqrt();
    (varies(&left) && varies(&right) && correlation.is_finite()).then(|| correlation.clamp(-1.0, 1.0))
}

/// For each column, its correlation with its least-squares fit on the others. A NaN counts as its column's mean.
pub fn multiple_correlations(columns: &[Vec<f64>]) -> Vec<Option<f64>> {
    let standardised = |column: &Vec<f64>| {
        let present: Vec<_> = column.iter().copied().filter(|value| !value.is_nan()).collect();
        let centre = present.iter().any(|value| *value != present[0]).then(|| mean(&present))?;
        let length = present.iter().map(|value| (value - centre).powi(2)).sum::<f64>().sqrt();
        length.is_normal().then(|| {
            column.iter().map(|value| if value.is_nan() { 0.0 } else { (value - centre) / length }).collect::<Vec<_>>()
        })
    };
    let columns: Vec<_> = columns.iter().map(standardised).collect();
    let product = |left: &Option<Vec<f64>>, right: &Option<Vec<f64>>| {
        left.iter().flatten().zip(right.iter().flatten()).map(|(left, right)| left * right).sum()
    };
    let products: Vec<Vec<f64>> =
        columns.iter().map(|left| columns.iter().map(|right| product(left, right)).collect()).collect();
    let explained = |subject: usize| {
        let mut left = products.clone();
        for other in (0..columns.len()).filter(|other| *other != subject) {
            let pivot = left[other].clone();
            // A column that the earlier ones already explain adds nothing.
            for row in left.iter_mut().filter(|_| pivot[other] > 1e-10) {
                let factor = row[other] / pivot[other];
                row.iter_mut().zip(&pivot).for_each(|(cell, theirs)| *cell -= factor * theirs);
            }
        }
        (1.0 - left[subject][subject]).clamp(0.0, 1.0).sqrt()
    };
    (0..columns.len()).map(|subject| columns[subject].as_ref().map(|_| explained(subject))).collect()
}

/// Cramér's V of two columns of class numbers, less what chance alone would give it.
pub fn cramers_v(left: &[u8], right: &[u8]) -> f64 {
    let [height, width] = [left, right].map(|classes| classes.iter().max().map_or(0, |last| usize::from(*last) + 1));
    let (mut cells, mut rows, mut columns) = (vec![0.0; height * width], vec![0.0; height], vec![0.0; width]);
    for (row, column) in left.iter().zip(right).map(|(row, column)| (usize::from(*row), usize::from(*column))) {
        cells[row * width + column] += 1.0;
        (rows[row], columns[column]) = (rows[row] + 1.0, columns[column] + 1.0);
    }
    let filled = cells.iter().enumerate().filter(|(_, count)| **count > 0.0);
    let phi_squared =
        filled.map(|(place, count)| count * count / (rows[place / width] * columns[place % width])).sum::<f64>() - 1.0;
    let [tall, wide] = [rows, columns].map(|totals| totals.iter().filter(|total| **total > 0.0).count() as f64 - 1.0);
    if tall.min(wide) < 1.0 {
        0.0
    } else {
        ((phi_squared - tall * wide / (left.len() - 1) as f64).max(0.0) / tall.min(wide)).sqrt()
    }
}
