//! `--edge`: cells that are valid but unusual.

use super::Editor;
use crate::choice::{Bias, Choices};
use crate::core::random::Stream;
use crate::core::value::{Row, Value};
use crate::plan::{Step, TablePlan};
use crate::profile::Recipe;
use crate::schema::{ColumnId, Type};
use crate::solve::Domain;

const TRIES: usize = 6;
/// Where a type sets no limit, or one that an index could not hold.
const LONGEST: i64 = 2000;
const TEXTS: [&str; 14] = [
    "",
    " ",
    " padded ",
    "O'Brien",
    "say \"hi\"",
    "back\\slash",
    "two\nlines",
    "NULL",
    "100%_",
    "<b>&amp;</b>",
    "مرحبا بالعالم",
    "שלום",
    "👩‍👩‍👧 🎉",
    "Zoë İßǅ e\u{301}",
];
/// Leap days, the ends of a year and of 32 bits, and hours that clock changes skip or repeat in Europe and America.
const MOMENTS: [&str; 10] = [
    "2024-02-29 12:00:00",
    "2000-02-29 00:00:00",
    "1999-12-31 23:59:59",
    "1970-01-01 00:00:01",
    "2038-01-19 03:14:07",
    "2020-12-31 00:00:00",
    "2024-03-31 02:30:00",
    "2024-10-27 02:30:00",
    "2024-03-10 02:30:00",
    "2024-11-03 01:30:00",
];

/// The columns that may be given an unusual value: not keys, and nothing that another value is computed from.
pub fn open_columns(plan: &TablePlan) -> Vec<ColumnId> {
    let formulas = plan
        .table
        .columns
        .iter()
        .filter_map(|column| column.generated.as_ref())
        .chain(plan.summed.iter().map(|(_, summary)| &summary.expr));
    let mut inputs: Vec<_> = formulas.flat_map(|formula| formula.columns()).collect();
    inputs.extend(
        plan.feeds
            .iter()
            .flat_map(|feed| &feed.columns)
            .chain(plan.computed.iter().flat_map(|id| &plan.columns[*id].reads)),
    );
    inputs.extend(plan.history.iter().flat_map(|history| history.time));
    let is_open = |id: &ColumnId| {
        let planned = &plan.columns[*id];
        planned.step == Step::Draw
            && planned.totalled_by.is_none()
            && planned.domain.listed.is_none()
            && matches!(planned.recipe, None | Some(Recipe::Grammar(_)))
            && !inputs.contains(id)
            && plan.table.primary_key() != Some(vec![*id])
    };
    (0..plan.columns.len()).filter(is_open).collect()
}

impl Editor<'_> {
    /// A value that would break a CHECK is passed over.
    pub(super) fn add_edge_values(&self, row: &mut Row) {
        let (builder, (share, columns)) = (self.builder, &self.builder.edges);
        for id in columns.iter().copied().filter(|id| !self.freedom().is_fixed[*id]) {
            let (stream, ty, planned) = (
                &mut builder.column_addresses[id].named("edge").at(self.position).stream(),
                &builder.plan.table.columns[id].ty,
                &builder.plan.columns[id],
            );
            for _ in 0..if stream.chance(*share) { TRIES } else { 0 } {
                let value = match planned.recipe {
                    Some(Recipe::Grammar(structure)) => {
                        structure.draw(&Bias::bent(structure.grammar.sites, stream), stream)
                    }
                    _ => unusual(ty, &planned.domain, &row[id], stream),
                };
                let Some(value) = value.and_then(|value| ty.coerce_lossy(&value)) else { continue };
                let usual = std::mem::replace(&mut row[id], value);
                if self.problems().iter().all(|problem| problem.broken(row).is_none()) {
                    break;
                }
                row[id] = usual;
            }
        }
    }
}

fn unusual(ty: &Type, domain: &Domain, usual: &Value, stream: &mut Stream) -> Option<Value> {
    let longest = domain.lengths.last().unwrap_or(0).min(LONGEST) as usize;
    let ends = || {
        ty.grid().into_iter().flat_map(|grid| {
            [domain.ticks.first(), domain.ticks.last()].into_iter().flatten().map(move |tick| grid.value(tick))
        })
    };
    let mut kinds: Vec<Vec<Value>> = match ty {
        Type::Text(_) => {
            let filler = usual.as_str().filter(|text| !text.is_empty()).unwrap_or("W").replace(' ', "-");
            let texts = TEXTS.map(Value::text);
            vec![
                vec![Value::Text(filler.chars().cycle().take(longest).collect())],
                texts[..1].into(),
                texts[1..10].into(),
                texts[10..].into(),
            ]
        }
        Type::Date | Type::Timestamp { .. } => vec![
            ends().collect(),
            MOMENTS[..6].iter().copied().map(Value::text).collect(),
            MOMENTS[6..].iter().copied().map(Value::text).collect(),
        ],
        Type::Float => vec![[0.0, -1.0, 1e-30, 1e30, -1e30].map(Value::Float).into()],
        Type::Int { .. } | Type::Decimal { .. } => vec![
            ends().collect(),
            [0, 1, -1]
                .into_iter()
                .filter(|tick| domain.ticks.contains(*tick))
                .filter_map(|tick| Some(ty.grid()?.value(tick)))
                .collect(),
        ],
        Type::Time => vec![ends().collect()],
        Type::Bytes { .. } => {
            vec![vec![Value::Bytes(Vec::new()), Value::Bytes(vec![0]), Value::Bytes(vec![0xFF; longest])]]
        }
        Type::Json => vec![["{}", "[]", "null", "[[[[[]]]]]", r#"{"": "\"👍"}"#].map(Value::text).into()],
        Type::Array(element) if element.base() != &**element => vec![vec![Value::Array(Vec::new())]],
        Type::Array(_) => vec![vec![Value::Array(Vec::new()), Value::Array(vec![Value::Null])]],
        _ => Vec::new(),
    };
    kinds.retain(|kind| !kind.is_empty());
    let unbiased = Bias::default();
    let mut choices = Choices::new(&unbiased, &[], stream);
    (!kinds.is_empty()).then(|| {
        let kind = choices.any(&kinds);
        choices.any(kind).clone()
    })
}
