//! `seedbed serve`: one factory for another program, in lines of JSON. docs/protocol.md describes them.

use std::io::{BufRead, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::factory::{self, FactoryOptions};
use super::on_own_threads;
use crate::core::error::{Error, Result};
use crate::core::progress::Watcher;
use crate::core::value::Value;
use crate::core::value::calendar::{DAY, SECOND};
use crate::db::caller::{Outcome, StatementRunner};
use crate::dialect::bound::{Placeholders, Statement};
use crate::factory::{BuiltRow, Caller, Factory, RowTree};
use crate::schema::Table;

/// Raise it when a message changes its meaning, and go on speaking the earlier versions.
pub const PROTOCOL: u32 = 1;

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "snake_case")]
enum Call {
    Make {
        table: String,
        rows: Vec<Json>,
        placeholders: Placeholders,
    },
    /// Without placeholders there is no connection.
    Build {
        table: String,
        values: Json,
        placeholders: Option<Placeholders>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Message<'a> {
    Protocol(u32),
    Run(&'a [Statement]),
    Made(Vec<RowTree<usize>>),
    Built(RowTree<serde_json::Map<String, Json>>),
    Error(String),
}

struct Client<R, W> {
    input: R,
    output: W,
}

/// It ends when its input does, as that does when the other program ends.
pub fn run(options: &FactoryOptions, watcher: &dyn Watcher) -> Result<()> {
    let opened = on_own_threads(None, || factory::open(options, watcher));
    on_own_threads(Some(1), || {
        let mut client = Client { input: std::io::stdin().lock(), output: std::io::stdout().lock() };
        let mut factory = opened.or_else(|error| client.send(&Message::Error(error.to_string())).and(Err(error)))?;
        client.send(&Message::Protocol(PROTOCOL))?;
        while let Some(call) = client.receive() {
            let answer = call.and_then(|call| answer(&mut factory, call, &mut client));
            client.send(&answer.unwrap_or_else(|error| Message::Error(error.to_string())))?;
        }
        Ok(())
    })
}

fn answer(factory: &mut Factory, call: Call, runner: &mut dyn StatementRunner) -> Result<Message<'static>> {
    match call {
        Call::Make { table, rows, placeholders } => {
            factory.make(Caller { runner, placeholders }, &table, &rows).map(Message::Made)
        }
        Call::Build { table, values, placeholders } => {
            let built =
                factory.build(placeholders.map(|placeholders| Caller { runner, placeholders }), &table, &values)?;
            Ok(Message::Built(built.map(&mut |table, row| tagged_row(factory.table(table), row))))
        }
    }
}

fn tagged_row(table: &Table, row: BuiltRow) -> serde_json::Map<String, Json> {
    let cell = |(name, value): (String, Value)| {
        let is_zoned = table.column(&name).is_some_and(|id| table.columns[id].is_zoned);
        (name, tagged(&value, is_zoned))
    };
    row.into_iter().map(cell).collect()
}

/// JSON's own scalars and lists as they are, and any other value under the name of its kind.
fn tagged(value: &Value, is_zoned: bool) -> Json {
    match value {
        Value::Int(number) if number.unsigned_abs() >> 53 > 0 => json!({ "integer": number.to_string() }),
        Value::Decimal(number) => json!({ "decimal": number.to_string() }),
        Value::Bytes(bytes) => json!({ "bytes": hex::encode(bytes) }),
        Value::Date(_) => json!({ "date": value.to_string() }),
        Value::Time(0..DAY) => json!({ "time": value.to_string() }),
        Value::Timestamp(_) => {
            json!({ "timestamp": value.to_string().replace(' ', "T") + if is_zoned { "+00:00" } else { "" } })
        }
        Value::Interval { .. } | Value::Time(_) => {
            json!({ "seconds": value.micros().unwrap_or(0) as f64 / SECOND as f64 })
        }
        Value::Json(document) => json!({ "json": document }),
        Value::Array(items) => items.iter().map(|item| tagged(item, is_zoned)).collect(),
        other => other.to_json_leaf(),
    }
}

impl<R: BufRead, W: Write> Client<R, W> {
    fn send(&mut self, message: &Message) -> Result<()> {
        let mut line = serde_json::to_vec(message).map_err(|error| Error::fatal(error.to_string()))?;
        line.push(b'\n');
        let sent = self.output.write_all(&line).and_then(|()| self.output.flush());
        sent.map_err(|error| Error::fatal(format!("cannot write to the other program: {error}")))
    }

    /// None at the end of the input.
    fn receive<T: DeserializeOwned>(&mut self) -> Option<Result<T>> {
        let mut line = Vec::new();
        self.input.read_until(b'\n', &mut line).ok().filter(|length| *length > 0)?;
        Some(
            serde_json::from_slice(&line).map_err(|error| Error::usage(format!("the message cannot be read: {error}"))),
        )
    }
}

impl<R: BufRead, W: Write> StatementRunner for Client<R, W> {
    fn run(&mut self, statements: &[Statement]) -> Result<Outcome> {
        self.send(&Message::Run(statements))?;
        self.receive().unwrap_or_else(|| Err(Error::fatal("the other program has gone")))
    }
}
