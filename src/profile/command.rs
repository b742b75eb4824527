//! A column's values from a program of the user's own, which prints one on each line.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::resource::MOST_RECORDS;
use super::{Node, Receiver};
use crate::core::error::Result;
use crate::core::value::Value;

const LONGEST_RUN: Duration = Duration::from_secs(60);
const MOST_MEGABYTES: u64 = 100;

/// No shell reads the command. It runs in the profile's folder, and is stopped once it has printed enough.
pub fn values(node: &Node, receiver: &Receiver) -> Result<Vec<Value>> {
    let words = match node.text() {
        Ok(text) => shlex::split(text).ok_or_else(|| node.error("the command has a quote that is not closed"))?,
        Err(_) => node.list()?.iter().map(|word| word.text().map(String::from)).collect::<Result<_>>()?,
    };
    let (program, arguments) = words.split_first().ok_or_else(|| node.expected("a program and its arguments"))?;
    let folder = std::path::absolute(node.line.folder().join(".")).map_err(|error| node.error(error))?;
    let path = if program.contains('/') { folder.join(program) } else { program.into() };
    let mut command = Command::new(path);
    command.args(arguments).current_dir(folder).stdin(Stdio::null()).stdout(Stdio::piped());
    let mut child = command.spawn().map_err(|error| node.error(format_args!("cannot run {program}: {error}")))?;
    let lines = lines_of(&mut child);
    // It has mostly ended by now, and then there is nothing to stop.
    _ = child.kill().and_then(|()| child.wait());
    let lines = lines.map_err(|fault| node.error(format_args!("{program} {fault}")))?;
    let admit = |(number, line): (usize, &String)| {
        let fault = |fault| node.error(format_args!("line {} from {program}, \"{line:.60}\", {fault}", number + 1));
        receiver.admit(&Value::text(&**line)).map_err(fault)
    };
    lines.iter().enumerate().filter(|(_, line)| !line.is_empty()).map(admit).collect()
}

/// The error ends a sentence about the program.
fn lines_of(child: &mut Child) -> Result<Vec<String>, String> {
    let (output, (sender, printed)) = (child.stdout.take().ok_or("has no output")?, mpsc::channel());
    std::thread::spawn(move || {
        let mut reader = BufReader::new(output.take(MOST_MEGABYTES << 20));
        let lines: std::io::Result<Vec<_>> = reader.by_ref().lines().take(MOST_RECORDS).collect();
        sender.send((lines, reader.get_ref().limit() == 0))
    });
    let (deadline, late) = (Instant::now() + LONGEST_RUN, format!("ran for over {} s", LONGEST_RUN.as_secs()));
    let (lines, is_cut) = printed.recv_timeout(LONGEST_RUN).map_err(|_| late.clone())?;
    let lines = lines.map_err(|error| format!("printed what cannot be read: {error}"))?;
    match lines.len() {
        MOST_RECORDS => return Ok(lines),
        _ if is_cut => return Err(format!("printed more than {MOST_MEGABYTES} MB")),
        _ => {}
    }
    while Instant::now() < deadline {
        match child.try_wait().map_err(|error| error.to_string())? {
            Some(status) if status.success() => return Ok(lines),
            Some(status) => return Err(format!("failed with {status}")),
            None => std::thread::sleep(Duration::from_millis(2)),
        }
    }
    Err(late)
}
