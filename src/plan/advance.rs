//! `--advance`: the rows that the source would have gained in a stretch of time.

use super::{Count, Program, TablePlan};
use crate::core::error::{Error, Result};
use crate::core::value::Value;
use crate::core::value::calendar::SECOND;
use crate::model::{Content, Rule, Span, position};
use crate::schema::{ForeignKeyId, TableId};

const HOUR: f64 = 3600.0;
const WEEK: f64 = 168.0 * HOUR;
/// The rate is that of the source's last week, or of as many weeks as it takes to see so many rows.
const FEWEST_ROWS: f64 = 30.0;
const MOST_WEEKS: u32 = 52;

/// It ends just short of `now`, so that a date at midnight belongs to the next run.
pub fn period(now: i64, length: i64) -> Span {
    (((now - length) / SECOND) as f64, (now / SECOND) as f64 - 10.0)
}

pub fn check(program: &Program) -> Result<()> {
    if program.advance.is_some() && program.source_end.is_none() {
        return Err(Error::usage(
            "--advance: no table of the source has a creation time to take a rate from. If it is a model from an \
             earlier release, learn it again",
        ));
    }
    Ok(())
}

/// The parents' counts must be known.
pub fn count(program: &Program, id: TableId, period: Span, scale: f64) -> Count {
    let (plan, rows) = (&program.tables[id], |rows: f64| Count { rows: rows.round() as u64, ..Count::default() });
    let Some(content) = times(plan) else {
        let Some((_, parent, each)) = growing_parent(program, id) else {
            return Count { limit: Some("it has no creation time, and no new parent".into()), ..rows(0.0) };
        };
        return rows(each * program.tables[parent].count.rows as f64);
    };
    let (end, all) = (program.source_end.unwrap_or_default(), plan.learned.as_ref().map_or(0, |own| own.rows) as f64);
    let within = |weeks: u32| all * content.share_between((end - f64::from(weeks) * WEEK, end));
    let weeks = (1..MOST_WEEKS).find(|weeks| within(*weeks) >= FEWEST_ROWS).unwrap_or(MOST_WEEKS);
    let expected = scale * within(weeks) / f64::from(weeks) * weeks_of_work(content, period);
    let first = plan.links.first().map(|link| (&program.tables[link.key.parent], link.family));
    let least = first.and_then(|(parent, family)| {
        Some(parent.count.rows * u64::from(parent.learned.as_ref()?.families[family?].sizes.at(0.0).min(1)))
    });
    rows(expected.max(least.unwrap_or(0) as f64))
}

fn times(plan: &TablePlan) -> Option<&Content> {
    let learned = plan.learned.as_ref()?;
    learned.column(&learned.timeline.as_ref()?.column)?.content.as_ref()
}

/// The period in weeks, with each hour weighed by how busy it is.
fn weeks_of_work(content: &Content, (from, to): Span) -> f64 {
    let Some(rhythm) = &content.rhythm else { return (to - from) / WEEK };
    let work = |length: f64| {
        let minutes =
            (0..(length / 60.0).ceil() as u32).map(|minute| rhythm.likelihood(to - 60.0 * f64::from(minute) - 1.0));
        minutes.sum::<f64>()
    };
    ((to - from) / WEEK).floor() + work((to - from) % WEEK) / work(WEEK).max(f64::MIN_POSITIVE)
}

/// For a table without a creation time: the required key whose parent grows fastest, that parent, and the rows under each.
pub fn growing_parent(program: &Program, id: TableId) -> Option<(ForeignKeyId, TableId, f64)> {
    let plan = &program.tables[id];
    let rows = plan.learned.as_ref().filter(|own| !own.is_copied && own.timeline.is_none())?.rows as f64;
    let growth = plan.links.iter().filter(|link| link.nulls == 0.0 && link.key.parent != id).filter_map(|link| {
        let parent = &program.tables[link.key.parent];
        let parents = parent.learned.as_ref().filter(|own| own.rows > 0 && parent.count.rows > 0)?.rows as f64;
        Some((parent.count.rows as f64 / parents, (link.key.id, parent.id, rows / parents)))
    });
    growth.max_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, found)| found)
}

impl Program {
    /// A time as it would be if the run ended when the source does, so that a tree takes new rows for new.
    pub fn as_in_source(&self, value: Value) -> Value {
        let shift = self.advance.zip(self.source_end).map(|((_, to), end)| to - end);
        match shift.filter(|_| value.micros().is_some()).and_then(|shift| Some(position(&value)? - shift)) {
            Some(point) => Value::Float(point),
            None => value,
        }
    }

    /// Whether the key's old parents may get children, though the model would have them all under new ones.
    pub fn revisits_parents(&self, key: ForeignKeyId) -> bool {
        let is_shared =
            self.tables[key.table].columns.iter().any(|own| matches!(own.rule(), Some(Rule::SharesTotal { .. })));
        self.advance.is_some()
            && !is_shared
            && growing_parent(self, key.table).is_none_or(|(growing, ..)| growing != key)
    }
}
