//! Values from a CSV file, as people save them.

mod dates;
mod numbers;

use std::cell::Cell;
use std::io::Read;
use std::path::PathBuf;

use super::literal::Receiver;
use super::node::read_text;
use super::{Line, Node};
use crate::core::error::Result;
use crate::core::value::Value;
use crate::schema::Type;
use crate::schema::names::squashed;
use crate::solve::static_domain;

const LARGEST_FILE_MB: u64 = 100;
const LONGEST_ROW_MB: u64 = 1;
pub const MOST_RECORDS: usize = 1_000_000;
/// The header is looked for in this many rows, below any title.
const DEEPEST_HEADER: usize = 50;
/// The first is in no text, so that a file of one column keeps its commas.
const SEPARATORS: [u8; 5] = [0x1F, b',', b';', b'\t', b'|'];

/// One column of a file.
struct Cells {
    path: PathBuf,
    /// Each with its line.
    texts: Vec<(usize, String)>,
}

/// A cell that cannot be read, by its place, and the end of a sentence that says why.
type Fault = (usize, String);

pub fn read(file: &Node, column: Option<&Node>, receiver: &Receiver) -> Result<Vec<Value>> {
    let cells = cells(file, column, receiver)?;
    let texts: Vec<_> = cells.texts.iter().map(|(_, text)| &**text).collect();
    let at_fault = |(place, fault): Fault| {
        let (number, text) = &cells.texts[place];
        let shown = if text.is_empty() { "an empty cell".into() } else { format!("\"{text:.60}\"") };
        Line::new(&cells.path, *number).error(format_args!("{shown} {fault} (the file is named at {})", file.line))
    };
    let values = match receiver.ty {
        Some(ty) if ty.is_number() => numbers::read(&texts),
        Some(ty) if ty.is_moment() => dates::read(&texts),
        _ => Ok(labels(&texts, receiver)),
    };
    let admit = |(place, value): (usize, Value)| receiver.admit(&value).map_err(|fault| (place, fault));
    values.and_then(|values| values.into_iter().enumerate().map(admit).collect()).map_err(at_fault)
}

fn cells(file: &Node, column: Option<&Node>, receiver: &Receiver) -> Result<Cells> {
    let path = file.path()?;
    let text = read_text(&path, LARGEST_FILE_MB)
        .map_err(|cause| file.error(format_args!("cannot read {}: {cause}", path.display())))?;
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let wanted = column.map_or(Ok(&*receiver.table.columns[receiver.column].name), Node::text)?;
    let is_overlong = Cell::new(false);
    let rows = |separator| {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(separator);
        let (mut reader, is_overlong) = (builder.from_reader(text.as_bytes().take(0)), &is_overlong);
        let next = move || {
            let mut row = csv::StringRecord::new();
            reader.get_mut().set_limit(LONGEST_ROW_MB << 20);
            let is_read = reader.read_record(&mut row).unwrap_or(false);
            is_overlong.set(is_overlong.get() || reader.get_ref().limit() == 0);
            (is_read && reader.get_ref().limit() > 0).then(|| (row, reader.position().byte() as usize))
        };
        std::iter::from_fn(next).filter(|(row, _)| row.iter().any(|cell| !cell.is_empty()))
    };
    let check_length = || match is_overlong.take() {
        true => Err(file.error(format_args!(
            "{} has a row of more than {LONGEST_ROW_MB} MB, or a quote that is not closed",
            path.display()
        ))),
        false => Ok(()),
    };
    let place = |row: &csv::StringRecord| {
        row.iter()
            .position(|cell| cell == wanted)
            .or_else(|| row.iter().position(|cell| squashed(cell) == squashed(wanted)))
    };
    let filled = |row: &csv::StringRecord| row.iter().filter(|cell| !cell.is_empty()).count();
    let heads = || {
        SEPARATORS.into_iter().flat_map(|separator| {
            rows(separator).take(DEEPEST_HEADER).enumerate().map(move |(above, (row, _))| (separator, above, row))
        })
    };
    let found = heads()
        .filter(|(.., row)| place(row).is_some())
        .min_by_key(|(_, above, row)| std::cmp::Reverse((filled(row), std::cmp::Reverse(*above), row.len())));
    let Some((separator, above, header)) = found else {
        check_length()?;
        let widest =
            heads().min_by_key(|(.., row)| std::cmp::Reverse(filled(row))).map(|(.., row)| row).unwrap_or_default();
        return Err(column.unwrap_or(file).unknown(format_args!("column in {}:", path.display()), wanted, &widest));
    };
    let (place, mut texts) = (place(&header).unwrap_or(0), Vec::new());
    let mut line = (0, 1);
    is_overlong.set(false);
    for (row, end) in rows(separator).skip(above + 1) {
        // The reader's own line number is that of any empty lines before the row.
        let start = row.position().map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[start..].trim_start_matches('\n').len();
        line = (start, line.1 + text[line.0..start].matches('\n').count());
        let fault: String = match () {
            () if has_open_quote(&text[start..end], separator.into()) => "a quote is not closed".into(),
            () if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) => {
                "the row has more cells than the header. Put quotes around any cell that holds the separator".into()
            }

            () if texts.len() == MOST_RECORDS => format!("a file may have at most {MOST_RECORDS} rows"),
            () => {
                texts.push((line.1, row.get(place).unwrap_or_default().into()));
                continue;
            }
        };
        return Err(Line::new(&path, line.1).error(fault));
    }
    check_length()?;
    if texts.is_empty() {
        return Err(file.error(format_args!("{} has no rows below its header", path.display())));
    }
    Ok(Cells { path, texts })
}

/// The reader takes any quote for the end of a quoted cell, and the end of the file too.
fn has_open_quote(mut row: &str, separator: char) -> bool {
    loop {
        if let Some(quoted) = row.strip_prefix('"') {
            let mut quotes = quoted.match_indices('"').map(|(place, _)| place).peekable();
            let end = std::iter::from_fn(|| quotes.next().map(|place| (place, quotes.next_if_eq(&(place + 1)))))
                .find(|(_, double)| double.is_none());
            let Some((end, _)) = end else { return true };
            row = quoted[end + 1..].trim_start_matches(' ');
            if quoted[..end].contains('\n') && !row.is_empty() && !row.starts_with([separator, '\n']) {
                return true;
            }
        }
        match row.split_once(separator) {
            Some((_, rest)) => row = rest,
            None => return false,
        }
    }
}

/// A label that the column lists is taken in any letter case.
fn labels(texts: &[&str], receiver: &Receiver) -> Vec<Value> {
    let listed = receiver
        .is_whole
        .then(|| static_domain(receiver.table, receiver.column, receiver.clock).listed)
        .flatten()
        .unwrap_or_default();
    let label = |text: &&str| match (receiver.ty, &*text.to_lowercase()) {
        (_, "") => Value::Null,
        (Some(Type::Bool), "yes" | "y") => Value::Bool(true),
        (Some(Type::Bool), "no" | "n") => Value::Bool(false),
        (_, lower) => {
            let (own, alike) = (
                Value::text(*text),
                listed.iter().find(|label| label.as_str().is_some_and(|label| label.to_lowercase() == lower)),
            );
            alike.filter(|_| !listed.contains(&own)).cloned().unwrap_or(own)
        }
    };
    texts.iter().map(label).collect()
}
