//! Everything that a report says. The fields are those of the `--json` output.

use serde::Serialize;

use super::chart::Chart;
use crate::core::stats::{Normality, Outcome};
use crate::model::Disclosure;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Pair<T> {
    pub source: T,
    pub target: T,
}

#[derive(Default, Serialize)]
pub struct Assessment {
    pub source: String,
    pub target: String,
    /// The product of the three below.
    pub score: f64,
    pub validity: f64,
    /// None if the source has no rows to be like.
    pub likeness: Option<f64>,
    /// None for a model.
    pub privacy: Option<f64>,
    pub has_invalid_rows: bool,
    pub has_leaks: bool,
    /// The worst first.
    pub findings: Vec<Finding>,
    /// The checks that a model cannot stand in for.
    pub needs_real_rows: Vec<&'static str>,
    /// Those of the source that the target lacks.
    pub missing_tables: Vec<String>,
    pub warnings: Vec<String>,
    pub kept: Vec<Kept>,
    pub tables: Vec<TableFigures>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Aspect {
    Validity,
    Likeness,
    Privacy,
}

#[derive(Serialize)]
pub struct Finding {
    pub aspect: Aspect,
    /// It is a leak or an invalid row.
    pub fails: bool,
    /// From 0 to 1.
    pub severity: f64,
    pub table: String,
    pub message: String,
    /// The profile line that would mend it, where there is one.
    pub profile_line: Option<String>,
}

#[derive(Serialize)]
pub struct Kept {
    #[serde(flatten)]
    pub disclosure: Disclosure,
    pub reason: &'static str,
    /// Values that are kept, but are too rare or too personal to be shown.
    pub hidden: usize,
}

#[derive(Serialize)]
pub struct TableFigures {
    pub name: String,
    pub phase: usize,
    pub rows: Pair<u64>,
    pub sampled: Pair<Option<usize>>,
    /// A lookup or a migration table.
    pub is_copied: bool,
    /// The profile copies real rows into it.
    pub has_copies: bool,
    /// Those of the source that the target lacks.
    pub missing_columns: Vec<String>,
    pub keys: Vec<KeyFigures>,
    pub rules: Vec<RuleFigures>,
    pub columns: Vec<ColumnFigures>,
    pub families: Vec<FamilyFigures>,
    pub months: Option<Months>,
    /// The least alike first.
    pub joins: Vec<Join>,
    pub correlations: Option<Correlations>,
    pub dependences: Vec<Dependence>,
    pub shared_values: Vec<Shared>,
    /// Those that fewer than 5 of the source's owners have.
    pub owner_values: Vec<Shared>,
    pub copied_rows: Option<Shared>,
    pub closest_row: Option<ClosestRow>,
}

#[derive(Serialize)]
pub struct KeyFigures {
    pub columns: Vec<String>,
    pub parent: String,
    pub parent_columns: Vec<String>,
    pub is_inferred: bool,
    #[serde(skip)]
    pub is_membership: bool,
    pub orphans: Pair<Option<u64>>,
}

#[derive(Serialize)]
pub struct RuleFigures {
    pub rule: String,
    pub origin: Origin,
    pub held: Pair<Option<Tally>>,
    pub profile_line: Option<String>,
    /// Nothing excuses a row that breaks it. Other rules give way to constraints now and then.
    pub is_exact: bool,
    /// It reads across a cycle of keys, or a key to its own table.
    pub crosses_cycle: bool,
    pub kind: RuleKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Learned,
    Profile,
    Schema,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleKind {
    /// It is about when rows come to be.
    Time,
    Tenant,
    Other,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Tally {
    /// Those that the rule applies to.
    pub rows: u64,
    pub broken: u64,
}

#[derive(Serialize)]
pub struct Comparison {
    /// `kolmogorov-smirnov` or `chi-square`.
    pub test: &'static str,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// From 0 to 1: the largest gap between the cumulative shares, or the total variation.
    pub distance: f64,
    /// The smaller sample's.
    pub size: usize,
    pub chart: Chart,
}

#[derive(Serialize)]
pub struct ColumnFigures {
    pub name: String,
    /// What is compared: `values`, `categories`, or the `lengths` of what is made up.
    pub measure: &'static str,
    pub nulls: Pair<f64>,
    pub comparison: Option<Comparison>,
    /// None where the profile says what the column holds.
    pub likeness: Option<f64>,
    pub normality: Option<Pair<Option<Shape>>>,
    pub profile_line: Option<String>,
}

#[derive(Serialize)]
pub struct Shape {
    #[serde(flatten)]
    pub tests: Normality,
    /// Normal quantiles with the sample's, in standard deviations. Each is the mean of several values.
    pub quantiles: Vec<[f64; 2]>,
}

/// How many rows of `child` each row has.
#[derive(Serialize)]
pub struct FamilyFigures {
    pub child: String,
    pub columns: Vec<String>,
    pub mean: Pair<f64>,
    pub comparison: Comparison,
    /// None where the profile sets it.
    pub likeness: Option<f64>,
    pub profile_line: Option<String>,
}

/// The rows that came to be in each month.
#[derive(Serialize)]
pub struct Months {
    /// The creation time.
    pub column: String,
    pub comparison: Comparison,
    pub likeness: f64,
}

/// The share of a table's rows that pass a filter on them and on a parent.
#[derive(Serialize)]
pub struct Join {
    /// Of the key.
    pub columns: Vec<String>,
    pub filter: String,
    pub share: Pair<f64>,
    /// The smaller share over the larger.
    pub likeness: f64,
}

#[derive(Serialize)]
pub struct Correlations {
    pub columns: Vec<String>,
    pub matrix: Pair<Vec<Vec<Option<f64>>>>,
    pub multiple_r: Pair<Vec<Option<f64>>>,
}

/// Two columns of any kind that go together on either side.
#[derive(Serialize)]
pub struct Dependence {
    pub columns: [String; 2],
    /// Pearson's correlation for numbers that have one, and otherwise Cramér's V.
    pub strength: Pair<f64>,
    pub profile_line: Option<String>,
}

/// Values or rows that both sides have.
#[derive(Serialize)]
pub struct Shared {
    pub columns: Vec<String>,
    /// The different ones in the target's sample.
    pub compared: usize,
    pub matches: usize,
    pub by_chance: f64,
    pub is_leak: bool,
    /// The profile lets them through.
    pub is_approved: bool,
}

/// The distance from a row to the closest real one, from 0 to 1. For the source, that is the closest other one.
#[derive(Serialize)]
pub struct ClosestRow {
    pub median: Pair<f64>,
    pub fifth_percentile: Pair<f64>,
    pub chart: Chart,
}

impl<T> Pair<T> {
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Pair<U> {
        Pair { source: change(self.source), target: change(self.target) }
    }

    pub fn as_ref(&self) -> Pair<&T> {
        Pair { source: &self.source, target: &self.target }
    }
}

impl Shared {
    pub fn new(
        columns: Vec<String>,
        (matches, compared): (usize, usize),
        by_chance: f64,
        is_telling: bool,
        is_approved: bool,
    ) -> Self {
        Self { columns, compared, matches, by_chance, is_leak: is_telling && !is_approved, is_approved }
    }
}

impl Tally {
    pub fn share(self) -> f64 {
        self.broken as f64 / self.rows.max(1) as f64
    }
}

/// None stands for a row that the rule does not apply to.
impl FromIterator<Option<bool>> for Tally {
    fn from_iter<I: IntoIterator<Item = Option<bool>>>(verdicts: I) -> Self {
        verdicts.into_iter().flatten().fold(Self::default(), |tally, holds| Self {
            rows: tally.rows + 1,
            broken: tally.broken + u64::from(!holds),
        })
    }
}
