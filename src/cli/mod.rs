//! The `seedbed` command.

mod arguments;
mod coverage;
mod demo;
mod items;
mod render;
mod report;
mod terminal;
mod values;

use self::arguments::PlanArguments;
use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use self::arguments::{Arguments, Command, LearnArguments};
use self::terminal::Terminal;
use crate::error::{Error, Kind, Result};
use crate::run::{self, Watcher};

const FAILED: u8 = 1;
const BAD_USAGE: u8 = 2;
const PARTLY_DONE: u8 = 3;

pub fn main() -> ExitCode {
    let outcome = match Arguments::try_parse().map(|arguments| arguments.command) {
        Ok(Command::Seed(arguments)) => seed(arguments.into_options()),
        Ok(Command::Export(arguments)) => seed(arguments.into_options()),
        Ok(Command::Cover(arguments)) => seed(arguments.into_options()),
        Ok(Command::Learn(arguments)) => learn(&arguments),
        Ok(Command::Report(arguments)) => report::run(&arguments),
        Ok(Command::Inspect { database, profile }) => inspect(&database, profile.as_deref()),
        Ok(Command::Plan(arguments)) => plan(arguments),
        Ok(Command::Items { locale }) => Ok(print(&items::list(&locale.unwrap_or_default()))),
        Ok(Command::Demo) => demo::run().map(|text| print(&text)),
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => {
            eprint!("{}", arguments::without_passwords(&error.to_string()));
            return BAD_USAGE.into();
        }
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {}", render::printable(&error.to_string()));
        ExitCode::from(match error.kind {
            Kind::Usage => BAD_USAGE,
            Kind::Partial => PARTLY_DONE,
            _ => FAILED,
        })
    })
}

fn seed((options, as_json): (run::Options, bool)) -> Result<ExitCode> {
    let terminal = Terminal::new();
    let outcome = run::seed(&options, &terminal);
    let shown = terminal.close();
    let report = outcome?.0;
    if as_json {
        print(&json(&report)?);
    } else {
        print(&render::report(&report, options.export.as_ref().map(|export| &*export.folder), &shown));
    }
    for table in report.failures() {
        eprintln!(
            "{}",
            render::printable(&format!(
                "error: cannot fill {}: {}",
                table.name,
                table.error.as_deref().unwrap_or_default()
            ))
        );
    }
    Ok(if report.failures().next().is_some() { PARTLY_DONE.into() } else { ExitCode::SUCCESS })
}

fn learn(arguments: &LearnArguments) -> Result<ExitCode> {
    let terminal = Terminal::new();
    let outcome = run::save(&arguments.options(), &arguments.output, &terminal);
    let shown = terminal.close();
    Ok(print(&if arguments.json { json(&outcome?)? } else { render::learned(&outcome?, &arguments.output, &shown) }))
}

fn plan(arguments: PlanArguments) -> Result<ExitCode> {
    let terminal = Terminal::new();
    let outcome = run::explain(&arguments.into_options(), &terminal);
    terminal.close();
    Ok(print(&outcome?))
}

fn inspect(database: &str, profile: Option<&std::path::Path>) -> Result<ExitCode> {
    let terminal = Terminal::new();
    let outcome = match arguments::usual_profile().filter(|_| profile.is_none()) {
        // The folder's profile may be for another database.
        Some(usual) => run::inspect(database, Some(&usual), &terminal).or_else(|error| {
            let is_at_fault = error.to_string().starts_with(&*usual.to_string_lossy());
            is_at_fault.then(|| terminal.caution(&format!("the profile is left out: {error}"))).ok_or(error)?;
            run::inspect(database, None, &terminal)
        }),
        None => run::inspect(database, profile, &terminal),
    };
    terminal.close();
    Ok(print(&render::inspection(&outcome?)))
}

fn json(summary: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string_pretty(summary).map_err(|error| Error::fatal(error.to_string()))
}

fn print(text: &str) -> ExitCode {
    // The work is done by now, and a reader that has gone away, as `head` does, changes nothing.
    let _ = writeln!(std::io::stdout(), "{}", render::printable(text));
    ExitCode::SUCCESS
}
