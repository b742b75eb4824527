//! Varying the columns that the database has objected to.

use super::RowBuilder;
use crate::core::random::Stream;
use crate::core::value::calendar::{DAY, SECOND};
use crate::core::value::{Row, Value};
use crate::generate::feedback::{Feedback, Tactic};
use crate::plan::{Link, Step};
use crate::schema::ColumnId;
use crate::solve::Variables;

impl RowBuilder<'_> {
    pub fn apply(&self, tactic: Tactic, row: &mut Row, feedback: &Feedback, stream: &mut Stream) {
        let plan = self.plan;
        let is_open = |id: &ColumnId| self.owner(*id).is_some() && plan.columns[*id].step != Step::Counter;
        let suspects = feedback.suspects.iter().copied().filter(is_open);
        match tactic {
            Tactic::Realistic => {}
            Tactic::Imitate => {
                // The example may be of another tenant, and then only all its parents go together.
                let is_suspect = |link: &Link| feedback.suspects.contains(&link.key.columns[0]);
                let stays_inside = plan.links.iter().all(is_suspect) || plan.scoped_links().next().is_none();
                let (example, copies_parents) = (stream.pick(&feedback.examples), stream.chance(0.5) && stays_inside);
                let copied =
                    suspects.filter(|id| copies_parents || !self.is_linked(*id)).filter_map(|id| self.owner(id));
                for column in copied.filter(|variable| !plan.table.is_unique(variable)).flatten() {
                    row[*column] = example[*column].clone();
                }
            }
            Tactic::Explore => {
                // Some rules want one odd value, and some want all of a kind.
                let (share, style) = (*stream.pick(&[0.3, 0.6, 1.0]), stream.chance(0.5).then(|| stream.below(6)));
                for column in suspects.filter(|_| stream.chance(share)).collect::<Vec<_>>() {
                    let style = style.unwrap_or_else(|| stream.below(6));
                    let variable = self.owner(column).unwrap_or_default();
                    if style == 0 && variable.iter().all(|id| plan.columns[*id].domain.allows_null) {
                        variable.iter().for_each(|id| row[*id] = Value::Null);
                    } else if self.is_linked(column) {
                        self.relink(column, None, true, row, stream);
                    } else if plan.columns[column].recipe().is_some() {
                        self.redraw(column, row, stream);
                    } else if let Some(value) = self.unusual(column, style, row, stream) {
                        row[column] = value;
                    }
                }
            }
        }
    }

    fn unusual(&self, column: ColumnId, style: usize, row: &Row, stream: &mut Stream) -> Option<Value> {
        let ty = &self.plan.table.columns[column].ty;
        let candidates = self.plan.profile.candidates.get(&column).filter(|all| style == 5 && !all.is_empty());
        if let Some(candidates) = candidates.filter(|_| stream.chance(0.7)) {
            return Some(stream.pick_skewed(candidates).clone());
        }
        let length = 1 + stream.below(16);
        ty.coerce_lossy(&match (self.draw(column, row, stream), style) {
            (Value::Date(_) | Value::Timestamp(_), 1 | 2) => {
                Value::Timestamp(self.context.clock() + stream.between(1, 60 * DAY / SECOND) * SECOND)
            }
            (Value::Date(_) | Value::Timestamp(_), 3) => Value::Timestamp(self.context.clock()),
            (Value::Text(text), 1) if ty.is_text() => Value::text(text.to_lowercase().replace(' ', "_")),
            (Value::Text(text), 2) if ty.is_text() => Value::text(text.to_uppercase().replace(' ', "")),
            (Value::Text(_), 3) if ty.is_text() => Value::text(stream.chars_from("0123456789", length)),
            (Value::Text(_), 4) if ty.is_text() => Value::text(stream.chars_from("abcdefghijklmnopqrstuvwxyz", length)),
            (Value::Int(_) | Value::Decimal(_) | Value::Float(_), 1 | 2) => Value::Int(stream.between(0, 2)),
            (Value::Json(_), 1) => Value::json(serde_json::json!({})),
            (Value::Json(_), 2) => Value::json(serde_json::json!([])),
            (Value::Array(_), 1) => Value::Array(Vec::new()),
            (drawn, _) => self.stray(column, &drawn, length as u32, stream)?,
        })
    }
}
