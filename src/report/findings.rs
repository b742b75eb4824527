//! From figures to a verdict: the scores, and what is wrong, the worst first.

use indicatif::HumanCount;

use super::figures::{
    Aspect, Assessment, Comparison, Finding, Join, Origin, RuleFigures, RuleKind, Shared, TableFigures, Tally,
};
use super::spelling::table_line;
use crate::profile::{quoted, quoted_key};

const SIGNIFICANT: f64 = 0.001;
const UNLIKE: f64 = 0.85;
const UNLIKE_MONTHS: f64 = 0.9;
const UNLIKE_JOIN: f64 = 0.5;
const WEAKENED: f64 = 0.3;
/// How much more often than in the source a rule that may give way is broken, before that is noted, and before it fails.
const LOOSENED: [f64; 2] = [0.01, 0.1];
/// A sample of this size counts in full; a smaller one differs by chance.
const AMPLE: f64 = 400.0;

impl Assessment {
    /// Sets the scores and the findings from the tables' figures.
    pub fn judged(mut self) -> Self {
        for table in &self.tables {
            let mut notes = Notes { table, findings: &mut self.findings };
            notes.validity();
            notes.likeness();
            notes.privacy();
        }
        let absent = |table: &String| Finding {
            aspect: Aspect::Likeness,
            fails: false,
            severity: 1.0,
            table: table.clone(),
            message: "the target does not have it".into(),
            profile_line: None,
        };
        self.findings.extend(self.missing_tables.iter().map(absent));
        self.findings
            .sort_by(|left, right| right.fails.cmp(&left.fails).then(right.severity.total_cmp(&left.severity)));
        let failing = || self.findings.iter().filter(|finding| finding.fails);
        let worst = |aspect| failing().find(|finding| finding.aspect == aspect).map(|finding| finding.severity);
        let (invalid, leaked) = (worst(Aspect::Validity), worst(Aspect::Privacy));
        (self.has_invalid_rows, self.has_leaks) = (invalid.is_some(), leaked.is_some());
        let left = |worst: Option<f64>| worst.map_or(1.0, |share| (1.0 - share).clamp(0.0, 0.99));
        (self.validity, self.privacy) = (left(invalid), self.needs_real_rows.is_empty().then(|| left(leaked)));
        let wanted = self.tables.iter().filter(|table| table.rows.source > 0);
        let filled = wanted.clone().filter(|table| table.rows.target > 0).count() as f64
            / (wanted.count() + self.missing_tables.len()) as f64;
        self.likeness = likeness(&self.tables).or((filled < 1.0).then_some(1.0)).map(|likeness| likeness * filled);
        self.score = self.validity * self.likeness.unwrap_or(1.0) * self.privacy.unwrap_or(1.0);
        self
    }

    /// A slice has real numbers and times on purpose, and is too small a piece to be like the whole.
    pub fn judged_as_slice(mut self) -> Self {
        for table in &mut self.tables {
            (table.copied_rows, table.closest_row) = (None, None);
            table.rules.retain(|rule| rule.origin != Origin::Learned);
        }
        let mut judged = self.judged();
        judged.findings.retain(|finding| finding.aspect != Aspect::Likeness);
        Self { likeness: None, score: judged.validity * judged.privacy.unwrap_or(1.0), ..judged }
    }
}

/// The weighted mean of five parts, times how well the rows keep to time and to tenants.
fn likeness(tables: &[TableFigures]) -> Option<f64> {
    let weighted = |parts: Vec<(f64, f64)>| {
        let total = Some(parts.iter().map(|(_, weight)| weight).sum::<f64>()).filter(|total| *total > 0.0)?;
        Some(parts.iter().map(|(score, weight)| score * weight).sum::<f64>() / total)
    };
    let over = |parts: &dyn Fn(&TableFigures) -> Vec<(f64, f64)>| {
        let of_table = |table| {
            parts(table)
                .into_iter()
                .map(move |(score, weight)| (score, weight * (table.rows.source as f64 / AMPLE).min(1.0)))
        };
        weighted(tables.iter().filter(|table| table.rows.target > 0).flat_map(of_table).collect())
    };
    let columns = over(&|table| {
        let weight = |measure| if measure == "lengths" { 0.25 } else { 1.0 };
        let scored = table.columns.iter().filter_map(|column| Some((column.likeness?, weight(column.measure))));
        scored.chain(table.missing_columns.iter().map(|_| (0.0, 1.0))).collect()
    });
    let families = over(&|table| table.families.iter().filter_map(|family| Some((family.likeness?, 1.0))).collect());
    let pairs = over(&|table| {
        let kept =
            |source: f64, target: f64, strength: f64| ((1.0 - (source - target).abs() / strength).max(0.0), strength);
        let strengths = table.dependences.iter().map(|pair| pair.strength);
        strengths.map(|own| kept(own.source, own.target, own.source.abs().max(own.target.abs()))).collect()
    });
    let months = over(&|table| table.months.iter().map(|months| (months.likeness, 1.0)).collect());
    let joins = over(&|table| table.joins.iter().map(|join| (join.likeness, 1.0 / table.joins.len() as f64)).collect());
    // A table is as bad as its worst rule of the kind.
    let kept = |kind: RuleKind| {
        let worst = |table: &TableFigures| {
            table.rules.iter().filter(|own| own.kind == kind).map(RuleFigures::excess).reduce(f64::max)
        };
        over(&|table| worst(table).map(|excess| (1.0 - excess.max(0.0), 1.0)).into_iter().collect()).unwrap_or(1.0)
    };
    let parts = [(columns, 0.5), (pairs, 0.3), (families, 0.2), (months, 0.15), (joins, 0.15)];
    let mean = weighted(parts.into_iter().filter_map(|(score, weight)| Some((score?, weight))).collect())?;
    Some(mean * kept(RuleKind::Time) * kept(RuleKind::Tenant))
}

impl RuleFigures {
    /// How much larger a share of the rows breaks it than may.
    fn excess(&self) -> f64 {
        let real = self.held.source.filter(|_| self.origin == Origin::Learned);
        self.held.target.unwrap_or_default().share() - real.map_or(0.0, Tally::share)
    }
}

pub fn percent(share: f64) -> String {
    match share * 100.0 {
        whole @ (0.0 | 100.0) => format!("{whole}%"),
        percent => format!("{:.1}%", percent.clamp(0.1, 99.9)),
    }
}

struct Notes<'a> {
    table: &'a TableFigures,
    findings: &'a mut Vec<Finding>,
}

impl Notes<'_> {
    fn add(&mut self, aspect: Aspect, fails: bool, severity: f64, message: String, profile_line: Option<String>) {
        let (severity, table) = (severity.clamp(0.0, 1.0), self.table.name.clone());
        self.findings.push(Finding { aspect, fails, severity, table, message, profile_line });
    }

    fn column_line(&self, column: &str, rest: &str) -> String {
        table_line(&self.table.name, &format!("columns.{}.{rest}", quoted_key(column)))
    }

    fn validity(&mut self) {
        let table = self.table;
        for key in &table.keys {
            let (made, real) =
                (key.orphans.target.unwrap_or(0), key.orphans.source.filter(|_| key.is_inferred).unwrap_or(0));
            let excess = made as f64 / table.rows.target.max(1) as f64 - real as f64 / table.rows.source.max(1) as f64;
            // A reference to a junction table is a learned rule, which gives way now and then.
            if excess > if key.is_membership { LOOSENED[1] } else { 0.0 } {
                let line = format!("references = {}", quoted(&format!("{}.{}", key.parent, key.parent_columns[0])));
                let line = (key.columns.len() == 1).then(|| self.column_line(&key.columns[0], &line));
                let (columns, [made, rows]) = (key.columns.join(", "), [made, table.rows.target].map(HumanCount));
                let message = format!("({columns}) has no parent in {} in {made} of {rows} rows", key.parent);
                self.add(Aspect::Validity, true, excess, message, line);
            }
        }
        table.rules.iter().for_each(|rule| self.rule(rule));
    }

    fn rule(&mut self, figures: &RuleFigures) {
        let RuleFigures { rule, origin, held, profile_line, is_exact, .. } = figures;
        let (made, excess) = (held.target.unwrap_or_default(), figures.excess());
        let [noted, failing] = if *is_exact { [0.0; 2] } else { LOOSENED };
        if excess > noted {
            let [broken, rows] = [made.broken, made.rows].map(HumanCount);
            let message = format!("{rule:.200} is broken in {broken} of {rows} rows ({})", percent(made.share()));
            // Kept rows are as the source has them, and `per` is only for new parents that the rules allow.
            let is_excused =
                self.table.has_copies || (*origin == Origin::Profile && !is_exact) || (!is_exact && made.broken < 5);
            self.add(Aspect::Validity, excess > failing && !is_excused, excess, message, profile_line.clone());
        }
    }

    fn likeness(&mut self) {
        let table = self.table;
        if table.rows.target == 0 && table.rows.source > 0 {
            let (rows, line) =
                (HumanCount(table.rows.source), table_line(&table.name, &format!("rows = {}", table.rows.source)));
            let message = format!("it has no rows, and the source has {rows}");
            return self.add(Aspect::Likeness, false, 1.0, message, Some(line));
        }
        let is_clear = |comparison: &Comparison| comparison.outcome.p_value < SIGNIFICANT;
        let rows = table.rows.source.min(table.rows.target) as f64;
        for (column, likeness) in table
            .columns
            .iter()
            .filter_map(|column| Some((column, column.likeness.filter(|likeness| *likeness < UNLIKE)?)))
        {
            let (name, nulls) = (&column.name, column.nulls.map(percent));
            let message = match &column.comparison {
                _ if (column.nulls.source - column.nulls.target).abs() > (1.0 - UNLIKE).max(2.0 / rows.sqrt()) => {
                    format!("{name} is NULL in {} of rows, and in the source in {}", nulls.target, nulls.source)
                }
                Some(comparison) if is_clear(comparison) && column.measure != "lengths" => format!(
                    "the {} of {name} are unlike the source's (distance {:.2})",
                    column.measure, comparison.distance
                ),
                _ => continue,
            };
            self.add(Aspect::Likeness, false, 1.0 - likeness, message, column.profile_line.clone());
        }
        for family in table
            .families
            .iter()
            .filter(|family| family.likeness.is_some_and(|likeness| likeness < UNLIKE) && is_clear(&family.comparison))
        {
            let (child, columns, distance) = (&family.child, family.columns.join(", "), family.comparison.distance);
            let message = format!("its fan-out to {child} ({columns}) is unlike the source's (distance {distance:.2})");
            self.add(Aspect::Likeness, false, family.comparison.distance, message, family.profile_line.clone());
        }
        if let Some(months) = table.months.as_ref().filter(|months| months.likeness < UNLIKE_MONTHS) {
            let (column, moved) = (&months.column, percent(months.comparison.distance));
            let message = format!("by {column}, {moved} of its rows lie in other months than the source's");
            self.add(Aspect::Likeness, false, 1.0 - months.likeness, message, None);
        }
        for Join { filter, share, likeness, .. } in
            table.joins.iter().take(1).filter(|join| join.likeness < UNLIKE_JOIN)
        {
            let message = format!(
                "{} of its rows have {filter}, and {} of the source's",
                percent(share.target),
                percent(share.source)
            );
            self.add(Aspect::Likeness, false, (1.0 - likeness) / 4.0, message, None);
        }
        // One column that is out of line spoils many pairs, so only a table's worst few are told.
        let pairs = table.dependences.iter().map(|pair| ((pair.strength.source - pair.strength.target).abs(), pair));
        let mut pairs: Vec<_> = pairs.filter(|(gap, _)| *gap > WEAKENED).collect();
        pairs.sort_by(|left, right| right.0.total_cmp(&left.0));
        for (gap, pair) in pairs.into_iter().take(3) {
            let ([left, right], strength) = (&pair.columns, pair.strength);
            let message = format!(
                "{left} and {right} go together with strength {:.2}, and in the source with {:.2}",
                strength.target, strength.source
            );
            self.add(Aspect::Likeness, false, gap / 2.0, message, pair.profile_line.clone());
        }
    }

    fn privacy(&mut self) {
        let table = self.table;
        for shared in &table.shared_values {
            let line = self.column_line(&shared.columns[0], "personal = true");
            self.shared(shared, &format!("values of {}", shared.columns.join(" with ")), line);
        }
        for shared in &table.owner_values {
            let (name, count) = (&shared.columns[0], shared.matches);
            let allowed = if shared.is_approved { ", as the profile allows" } else { "" };
            let message = format!(
                "{name} has {count} of the source's values, prefixes or JSON keys that fewer than 5 of its owners share{allowed}"
            );
            let line = self.column_line(name, "personal = true");
            self.add(Aspect::Privacy, shared.is_leak, if shared.is_leak { 0.5 } else { 0.1 }, message, Some(line));
        }
        table
            .copied_rows
            .iter()
            .for_each(|shared| self.shared(shared, "rows", table_line(&table.name, "keep = false")));
        let is_copied = table.copied_rows.as_ref().is_some_and(|copied| copied.is_leak || copied.is_approved);
        if let Some(median) = table
            .closest_row
            .as_ref()
            .map(|closest| closest.median)
            .filter(|median| median.target < median.source / 3.0 && median.source > 0.02 && !is_copied)
        {
            let message = format!(
                "its rows lie {:.3} from the closest real one, and real rows lie {:.3} from one another",
                median.target, median.source
            );
            self.add(Aspect::Privacy, false, 1.0 - median.target / median.source, message, None);
        }
    }

    fn shared(&mut self, shared: &Shared, what: &str, line: String) {
        let excess = (shared.matches as f64 - shared.by_chance) / (shared.compared as f64 - shared.by_chance).max(1.0);
        let found = format!(
            "{} of {} {what} are also in the source",
            HumanCount(shared.matches as u64),
            HumanCount(shared.compared as u64)
        );
        if shared.is_leak {
            let message = format!("{found}, where chance would give {:.1}", shared.by_chance);
            self.add(Aspect::Privacy, true, excess, message, Some(line));
        } else if shared.is_approved && shared.matches as f64 > 2.0 * shared.by_chance {
            self.add(Aspect::Privacy, false, excess / 2.0, format!("{found}, as the profile allows"), Some(line));
        }
    }
}
