//! Each column's distribution on the two sides.

use std::collections::HashMap;

use rayon::prelude::*;

use super::Subject;
use super::chart::{Chart, to_digits};
use super::figures::{ColumnFigures, Comparison, Pair, Shape};
use super::side::Sample;
use super::spelling::column_line;
use crate::core::random::fingerprint;
use crate::core::stats::{self, Normality};
use crate::core::value::Value;
use crate::items::{self, Privacy};
use crate::model::{Content, Level, Scale, Unit, position};
use crate::privacy::PrivacyFilter;
use crate::profile::quoted_key;
use crate::schema::{ColumnId, Table, Type};

/// The points of a Q-Q plot.
const QUANTILES: usize = 30;
const MOST_SUGGESTED_VALUES: usize = 20;

/// One column on both sides. With a model, the source's cells are rebuilt from its levels, and belong to no rows.
pub struct Series<'a> {
    pub table: &'a Table,
    pub name: &'a str,
    pub content: &'a Content,
    pub measure: Measure<'a>,
    pub cells: Pair<Vec<Value>>,
    /// The profile says what it holds, so it is not meant to be like the source.
    pub is_stated: bool,
}

pub enum Measure<'a> {
    Points(Scale),
    /// The values that may be shown, the commonest first.
    Categories(Vec<&'a Value>),
    Lengths,
}

/// The kept values that are neither rare nor personal, which a profile may have let into a model.
pub fn showable<'a>(table: &Table, id: ColumnId, content: &'a Content) -> Vec<&'a Value> {
    let is_private = items::choose(table, id).is_some_and(|item| item.privacy >= Privacy::Smoothed);
    let is_harmless = |value: &Value| {
        matches!(table.columns[id].ty, Type::Bool | Type::Enum(_))
            || value.to_string().trim_matches(['0', '.', ' ']).is_empty()
    };
    let common = content
        .odds
        .counts()
        .filter(|(_, count)| PrivacyFilter::allows_count(*count as usize))
        .map(|(level, _)| &content.levels[level as usize]);
    common
        .filter_map(|level| if let Level::Kept(value) = level { Some(&**value) } else { None })
        .filter(|value| !is_private || is_harmless(value))
        .collect()
}

pub fn gather<'a>(subject: &Subject<'a>, source: Option<&Sample>, target: &Sample<'a>) -> Vec<Series<'a>> {
    let table = target.table;
    let series = |id: ColumnId| {
        let column = &table.columns[id];
        let is_surrogate = column.sequence.is_some()
            || (table.primary_key() == Some(vec![id]) && !column.ty.is_text() && !column.ty.is_moment());
        let content =
            subject.learned.column(&column.name)?.content.as_ref().filter(|_| !is_surrogate && !table.is_linked(id))?;
        let owned =
            |sample: &Sample| sample.column(&column.name).map(|cells| cells.into_iter().cloned().collect::<Vec<_>>());
        let cells = Pair { source: source.map_or_else(|| Some(rebuilt(content)), owned)?, target: owned(target)? };
        let shown = showable(table, id, content);
        let is_mostly_kept = content.share(|level| matches!(level, Level::Kept(_))) * 5.0
            >= content.share(|level| *level != Level::Null);
        let measure = match content.scale.filter(|_| content.span().is_some()) {
            Some(scale) => Measure::Points(scale),
            None if (is_mostly_kept && !shown.is_empty()) || cells.source.iter().all(|cell| !cell.is_present()) => {
                Measure::Categories(shown)
            }
            None => Measure::Lengths,
        };
        let is_stated = subject.lines.has_generator(id)
            || subject.lines.columns.get(&id).is_some_and(|line| line.get("nulls").or(line.get("personal")).is_some());
        Some(Series { table, name: &column.name, content, measure, cells, is_stated })
    };
    (0..table.columns.len()).filter_map(series).collect()
}

/// As many cells as the model counted. One whose value it does not know is unset.
fn rebuilt(content: &Content) -> Vec<Value> {
    let cell = |level: &Level, share: f64| match (level, content.scale, &content.rest) {
        (Level::Between(low, high), Some(scale), _) => scale
            .steps(*low, *high)
            .map(|(first, last)| scale.value(scale.point(first + (share * (last - first + 1) as f64) as i64))),
        (Level::Other, _, crate::model::Shape::MadeUp { lengths: Some(lengths), .. }) => {
            Some(Value::text("?".repeat(lengths.at(share) as usize)))
        }
        (level, ..) => level.value().cloned(),
    };
    let cells = content.odds.counts().flat_map(|(level, count)| {
        (0..count).map(move |place| cell(&content.levels[level as usize], (f64::from(place) + 0.5) / f64::from(count)))
    });
    cells.map(Option::unwrap_or_default).collect()
}

pub fn compare(series: &[Series], has_rows: bool) -> Vec<ColumnFigures> {
    series.par_iter().map(|series| series.figures(has_rows)).collect()
}

impl Series<'_> {
    /// NaN where there is none.
    pub fn points(&self) -> Pair<Vec<f64>> {
        self.cells.as_ref().map(|cells| cells.iter().map(|cell| position(cell).unwrap_or(f64::NAN)).collect())
    }

    /// Each cell's place among the `shown` values, then one for any other value, then one for NULL.
    pub fn classes(&self, shown: &[&Value]) -> Pair<Vec<usize>> {
        let places: HashMap<_, _> =
            shown.iter().enumerate().map(|(place, value)| (fingerprint([value]), place)).collect();
        let place = |cell: &Value| places.get(&fingerprint([cell])).copied().unwrap_or(shown.len());
        let class = |cell: &Value| if cell.is_null() { shown.len() + 1 } else { place(cell) };
        self.cells.as_ref().map(|cells| cells.iter().map(class).collect())
    }

    fn figures(&self, has_rows: bool) -> ColumnFigures {
        let nulls = self
            .cells
            .as_ref()
            .map(|cells| cells.iter().filter(|cell| cell.is_null()).count() as f64 / cells.len().max(1) as f64);
        let by_nulls = 1.0 - (nulls.source - nulls.target).abs();
        let (mut normality, mut generator) = (None, None);
        let (measure, comparison) = match &self.measure {
            Measure::Points(scale) => {
                let drawn =
                    self.points().map(|points| points.into_iter().filter(|point| !point.is_nan()).collect::<Vec<_>>());
                let points = drawn.clone().map(stats::sorted);
                normality = (!scale.unit.is_moment())
                    .then(|| Pair { source: shape(&drawn.source).filter(|_| has_rows), target: shape(&drawn.target) });
                let smoothed = stats::sorted(rebuilt(self.content).iter().filter_map(position));
                let [low, high] = [0.01, 0.99].map(|share| stats::quantile(&smoothed, share).unwrap_or(0.0));
                let ends = if scale.unit == Unit::Number {
                    (to_digits(low, 2, f64::floor), to_digits(high, 2, f64::ceil))
                } else {
                    (low, high)
                };
                generator = Some(law(scale, &smoothed, ends));
                let chart = Chart::histogram(points.as_ref(), ends, scale.step, |point| label(scale, point));
                ("values", Comparison::of_points(points.as_ref(), chart))
            }
            Measure::Categories(shown) => {
                let counts = self.classes(shown).map(|classes| {
                    let mut counts = vec![0; shown.len() + 2];
                    classes.into_iter().for_each(|class| counts[class] += 1);
                    counts[..=shown.len()].to_vec()
                });
                let weights: Vec<_> = shown
                    .iter()
                    .zip(&counts.source)
                    .map(|(value, count)| format!("{} = {count}", quoted_key(&value.to_string())))
                    .collect();
                generator = ((1..=MOST_SUGGESTED_VALUES).contains(&shown.len())
                    && !matches!(shown[0], Value::Array(_)))
                .then(|| format!("values = {{ {} }}", weights.join(", ")));
                let labels = shown.iter().map(|value| category(value)).chain(["(any other)".into()]);
                ("categories", Comparison::of_classes(labels.collect(), counts.as_ref()))
            }
            Measure::Lengths => {
                let length = |cell: &Value| cell.is_present().then(|| cell.to_string().chars().count() as f64);
                let lengths = self.cells.as_ref().map(|cells| stats::sorted(cells.iter().filter_map(length)));
                ("lengths", Comparison::of_sizes(lengths.as_ref()))
            }
        };
        // Made-up values are not meant to have the real ones' spelling.
        let by_values = 1.0
            - comparison
                .as_ref()
                .filter(|_| measure != "lengths")
                .map_or(0.0, |comparison| comparison.distance * (1.0 - nulls.source));
        let line = if by_nulls < by_values { Some(format!("nulls = {:.2}", nulls.source)) } else { generator };
        let likeness =
            (!self.is_stated).then_some(if self.cells.target.is_empty() { 0.0 } else { by_nulls * by_values });
        let profile_line = line.map(|line| column_line(self.table, self.name, &line));
        ColumnFigures { name: self.name.into(), measure, nulls, comparison, likeness, normality, profile_line }
    }
}

fn category(value: &Value) -> String {
    match value {
        Value::Array(items) => items.iter().map(category).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

fn label(scale: &Scale, point: f64) -> String {
    match scale.unit {
        Unit::Number => point.to_string(),
        unit if unit.is_moment() => scale.value(point).to_string().chars().take(10).collect(),
        _ => scale.value(point).to_string(),
    }
}

/// The generator that comes closest to the model's points.
fn law(scale: &Scale, points: &[f64], (low, high): (f64, f64)) -> String {
    let [mean, spread] = [stats::mean(points), stats::deviation(points)].map(|figure| to_digits(figure, 3, f64::round));
    match scale.unit {
        Unit::Number if low >= 0.0 && spread > 0.0 && mean < 2.0 * spread => {
            format!("lognormal = {{ mean = {mean}, sd = {spread} }}")
        }
        Unit::Number if spread > 0.0 => format!("normal = {{ mean = {mean}, sd = {spread} }}"),
        Unit::Duration => format!("range = [\"{}\", \"{}\"]", label(scale, low), label(scale, high)),
        _ => format!("range = [{}, {}]", label(scale, low), label(scale, high)),
    }
}

fn shape(drawn: &[f64]) -> Option<Shape> {
    let (tests, points) = (Normality::of(drawn.iter().copied())?, stats::sorted(drawn.iter().copied()));
    let (centre, spread) = (stats::mean(&points), stats::deviation(&points));
    let quantile = |(middle, mean): (usize, f64)| {
        [stats::normal_quantile((middle as f64 + 0.5) / points.len() as f64), (mean - centre) / spread]
            .map(|score| (score * 100.0).round() / 100.0)
    };
    Some(Shape { tests, quantiles: PrivacyFilter::quantiles(&points, QUANTILES).map(quantile).collect() })
}
