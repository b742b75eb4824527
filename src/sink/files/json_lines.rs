//! One JSON object on each line.

use crate::core::batch::RowRef;
use crate::core::value::Value;
use crate::dialect::{Engine, Written};

pub fn rows((table, columns): &Written, rows: &[RowRef], engine: Engine) -> Vec<u8> {
    let key = |(place, id): (usize, &usize)| {
        format!("{}{}:", if place > 0 { "," } else { "" }, serde_json::Value::from(&*table.columns[*id].name))
    };
    let (keys, mut out): (Vec<_>, _) = (columns.iter().enumerate().map(key).collect(), Vec::new());
    for row in rows {
        out.push(b'{');
        for (key, id) in keys.iter().zip(columns) {
            out.extend_from_slice(key.as_bytes());
            row.read(*id, |value| write(&engine.spelt(&table.columns[*id], value), &mut out));
        }
        out.extend_from_slice(b"}\n");
    }
    out
}

fn write(value: &Value, out: &mut Vec<u8>) {
    match value {
        // A decimal keeps all its digits, which a float would not.
        Value::Int(_) | Value::Decimal(_) => value.write_text(out),
        Value::Text(text) => _ = serde_json::to_writer(out, &**text),
        Value::Array(items) => {
            out.push(b'[');
            for (place, item) in items.iter().enumerate() {
                out.extend((place > 0).then_some(b','));
                write(item, out);
            }
            out.push(b']');
        }
        other => _ = serde_json::to_writer(out, &other.to_json_leaf()),
    }
}
