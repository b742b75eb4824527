//! `--edge`: cells that are valid but unusual.

use super::RowBuilder;
use crate::choice::{Bias, Choices};
use crate::core::random::Stream;
use crate::core::value::{RecordMut, Value};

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

impl RowBuilder<'_> {
    /// A value that would break a CHECK is passed over.
    pub fn add_edge_value(&self, id: ColumnId, share: f64, row: &mut dyn RecordMut) {
        let (ty, planned) = (&self.plan.table.columns[id].ty, &self.plan.columns[id]);
        let stream = &mut self.context.addresses.columns[id].named("edge").at(self.position).stream();
        if self.mutable().is_fixed[id] || !stream.chance(share) {
            return;
        }
        let usual = row.cell(id).into_owned();
        for _ in 0..TRIES {
            let value = match planned.recipe() {
                Some(Recipe::Grammar(structure)) => {
                    structure.draw(&Bias::bent(structure.grammar.sites, stream), stream)
                }
                _ => unusual(ty, &planned.domain, &usual, stream),
            };
            let Some(value) = value.and_then(|value| ty.coerce_lossy(&value)) else { continue };
            row.set(id, value);
            if self.passes(row) {
                return;
            }
        }
        row.set(id, usual);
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
            let long = Value::Text(filler.chars().cycle().take(longest).collect());
            vec![vec![long], texts[..1].into(), texts[1..10].into(), texts[10..].into()]
        }
        Type::Date | Type::Timestamp { .. } => vec![
            ends().collect(),
            MOMENTS[..6].iter().copied().map(Value::text).collect(),
            MOMENTS[6..].iter().copied().map(Value::text).collect(),
        ],
        Type::Float => vec![[0.0, -1.0, 1e-30, 1e30, -1e30].map(Value::Float).into()],
        Type::Int { .. } | Type::Decimal { .. } => {
            let small = [0, 1, -1].into_iter().filter(|tick| domain.ticks.contains(*tick));
            vec![ends().collect(), small.filter_map(|tick| Some(ty.grid()?.value(tick))).collect()]
        }
        Type::Time | Type::LongTime => vec![ends().collect()],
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
