//! `seedbed report`: the page, the verdict and the gate.

use std::io::{Read, Write};
use std::path::Path;
use std::process::ExitCode;

use super::arguments::ReportArguments;
use super::terminal::Terminal;
use super::{PARTLY_DONE, json, print};
use crate::commands;
use crate::core::error::{Error, Result};
use crate::report::{Assessment, headline, page};

const SHOWN_FINDINGS: usize = 8;

pub fn run(arguments: &ReportArguments) -> Result<ExitCode> {
    arguments.output.as_deref().map(check_destination).transpose()?;
    let terminal = Terminal::new();
    let outcome = commands::report::run(&arguments.options(), &terminal);
    terminal.close();
    let report = outcome?;
    arguments.output.as_deref().map(|path| write(&report, path)).transpose()?;
    print(&if arguments.json { json(&report)? } else { verdict(&report, arguments.output.as_deref()) });
    let fault = match arguments.min_score {
        Some(_) if report.has_leaks || report.has_invalid_rows => headline(&report).to_lowercase(),
        Some(least) if report.score < least => format!("the score is {:.3}, which is below {least}", report.score),
        _ => return Ok(ExitCode::SUCCESS),
    };
    eprintln!("error: --min-score: {fault}");
    Ok(PARTLY_DONE.into())
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A slip of the hand must not replace a database or a model.
fn check_destination(path: &Path) -> Result<()> {
    let mut head = Vec::new();
    match std::fs::File::open(path).map(|file| file.take(1).read_to_end(&mut head)) {
        Ok(read) if read.is_err() || !b"<".starts_with(&head) => {
            Err(Error::usage(format!("{} exists and is not a page. Give -o another name", path.display())))
        }
        _ if !folder(path).is_dir() => {
            Err(Error::usage(format!("cannot write {}: there is no such folder", path.display())))
        }
        _ => Ok(()),
    }
}

/// The file appears whole or not at all.
pub fn write(report: &Assessment, path: &Path) -> Result<()> {
    let write = || {
        let mut file = tempfile::Builder::new().make_in(folder(path), |path| std::fs::File::create_new(path))?;
        file.write_all(page(report).as_bytes())?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| Error::fatal(format!("cannot write {}: {error}", path.display())))
}

pub fn verdict(report: &Assessment, path: Option<&Path>) -> String {
    let figure = |score: Option<f64>| score.map_or("not measured".into(), |score| format!("{score:.2}"));
    let (likeness, privacy) = (figure(report.likeness), figure(report.privacy));
    let scores = format!("validity {:.2}, likeness {likeness}, privacy {privacy}", report.validity);
    let mut parts = vec![format!("{}.\nScore {:.2}: {scores}.", headline(report), report.score)];
    let findings = report.findings.iter().take(SHOWN_FINDINGS).map(|finding| {
        let line = finding.profile_line.as_ref().map(|line| format!("\n    {line}")).unwrap_or_default();
        format!("{}: {}: {}{line}", if finding.fails { "failed" } else { "note" }, finding.table, finding.message)
    });
    let more = report.findings.len().checked_sub(SHOWN_FINDINGS + 1).map(|more| format!("and {} more", more + 1));
    let warnings = report.warnings.iter().map(|warning| format!("warning: {warning}"));
    parts.push(findings.chain(more).chain(warnings).collect::<Vec<_>>().join("\n"));
    parts.extend(
        (!report.needs_real_rows.is_empty())
            .then(|| format!("These checks need the real rows: {}.", report.needs_real_rows.join("; "))),
    );
    parts.extend(path.map(|path| format!("The report is in {}", path.display())));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}
