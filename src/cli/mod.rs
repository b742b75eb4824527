//! The `seedbed` command.

mod arguments;
mod coverage;
mod demo;
mod environment;
mod factory;
mod items;
mod manual;
mod render;
mod report;
mod slice;
mod terminal;
mod values;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use self::arguments::{CheckArguments, Command, LearnArguments, PlanArguments};
use self::factory::MakeArguments;
use self::terminal::Terminal;
use crate::commands::inspect::InspectOptions;
use crate::commands::{self, Report};
use crate::core::error::{Error, Kind, Result};
use crate::core::progress::{Unwatched, Watcher};

const FAILED: u8 = 1;
const BAD_USAGE: u8 = 2;
const PARTLY_DONE: u8 = 3;

pub fn main() -> ExitCode {
    let outcome = match environment::parse_arguments().map(|arguments| arguments.command) {
        Ok(Command::Seed(arguments)) => {
            let (options, as_json) = arguments.into_options();
            fill(|terminal| commands::seed::run(&options, terminal), None, as_json)
        }
        Ok(Command::Export(arguments)) => {
            let (options, as_json) = arguments.into_options();
            fill(|terminal| commands::export::run(&options, terminal), Some(&options.files.folder), as_json)
        }
        Ok(Command::Cover(arguments)) => {
            let (options, as_json) = arguments.into_options();
            fill(|terminal| commands::cover::run(&options, terminal), None, as_json)
        }
        Ok(Command::Slice(arguments)) => {
            let (as_json, options) = (arguments.json, arguments.into_options());
            fill(
                |terminal| commands::slice::run(&options, terminal),
                options.files.as_ref().map(|own| &*own.folder),
                as_json,
            )
        }
        Ok(Command::Learn(arguments)) => learn(&arguments),
        Ok(Command::Report(arguments)) => report::run(&arguments),
        Ok(Command::Inspect { database, profile }) => inspect(&database, profile.as_deref()),
        Ok(Command::Plan(arguments)) => plan(arguments),
        Ok(Command::Items { locale }) => Ok(print(&items::list(&locale.unwrap_or_default()))),
        Ok(Command::Make(arguments)) => make(*arguments),
        Ok(Command::Check(arguments)) => check(arguments),
        Ok(Command::Serve(arguments)) => {
            // A Ctrl-C in the other program's terminal is for that program to act on.
            _ = ctrlc::set_handler(|| {});
            commands::serve::run(&arguments.factory.into_options(), &Unwatched).map(|()| ExitCode::SUCCESS)
        }
        Ok(Command::Completions { shell }) => Ok(print_verbatim(&manual::completions(shell))),
        Ok(Command::Man) => {
            manual::man_page().map(|page| print_verbatim(&page)).map_err(|error| Error::fatal(error.to_string()))
        }
        Ok(Command::Demo) => demo::run().map(|text| print(&text)),
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => {
            eprint!("{}", without_passwords(&error.to_string()));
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

/// Runs a command that makes rows. `folder` is where they go, if not to a database.
fn fill(run: impl FnOnce(&Terminal) -> Result<Report>, folder: Option<&Path>, as_json: bool) -> Result<ExitCode> {
    let terminal = Terminal::new();
    let outcome = run(&terminal);
    let shown = terminal.close();
    let report = outcome?;
    if as_json {
        print(&json(&report)?);
    } else {
        print(&render::report(&report, folder, &shown));
    }
    for table in report.failures() {
        let cause = table.error.as_deref().unwrap_or_default();
        eprintln!("{}", render::printable(&format!("error: cannot fill {}: {cause}", table.name)));
    }
    Ok(if report.failures().next().is_some() { PARTLY_DONE.into() } else { ExitCode::SUCCESS })
}

fn learn(arguments: &LearnArguments) -> Result<ExitCode> {
    let terminal = Terminal::new();
    let outcome = commands::learn::run(&arguments.options(), &terminal);
    let shown = terminal.close();
    Ok(print(&if arguments.json {
        json(&outcome?)?
    } else {
        render::learned(&outcome?, &arguments.output, arguments.create_all, &shown)
    }))
}

fn make(arguments: MakeArguments) -> Result<ExitCode> {
    let (terminal, is_list) = (Terminal::new(), arguments.count.is_some());
    let outcome = arguments.into_options().and_then(|options| commands::make::run(&options, &terminal));
    terminal.close();
    let rows = outcome?;
    Ok(print(&if is_list { json(&rows)? } else { json(&rows.first())? }))
}

fn check(arguments: CheckArguments) -> Result<ExitCode> {
    let (terminal, options) = (Terminal::new(), arguments.into_options());
    let outcome = commands::check::run(&options, &terminal);
    terminal.close();
    let misfits = outcome?;
    misfits.iter().for_each(|misfit| eprintln!("error: {}", render::printable(misfit)));
    Ok(match (misfits.is_empty(), options.read.profile.is_some(), options.source.is_some()) {
        (false, ..) => PARTLY_DONE.into(),
        (_, true, true) => print("The profile and the model fit the schema."),
        (_, true, false) => print("The profile fits the schema."),
        (_, false, _) => print("The model fits the schema."),
    })
}

fn plan(arguments: PlanArguments) -> Result<ExitCode> {
    let terminal = Terminal::new();
    let outcome = commands::plan::run(&arguments.into_options(), &terminal);
    terminal.close();
    Ok(print(&outcome?))
}

fn inspect(database: &str, profile: Option<&Path>) -> Result<ExitCode> {
    let terminal = Terminal::new();
    let run = |profile: Option<&Path>| commands::inspect::run(&InspectOptions { database, profile }, &terminal);
    let outcome = match commands::usual_profile().filter(|_| profile.is_none()) {
        // The folder's profile may be for another database.
        Some(usual) => run(Some(&usual)).or_else(|error| {
            let is_at_fault = error.to_string().starts_with(&*usual.to_string_lossy());
            is_at_fault.then(|| terminal.caution(&format!("the profile is left out: {error}"))).ok_or(error)?;
            run(None)
        }),
        None => run(profile),
    };
    terminal.close();
    Ok(print(&render::inspection(&outcome?)))
}

fn json(summary: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string_pretty(summary).map_err(|error| Error::fatal(error.to_string()))
}

fn print(text: &str) -> ExitCode {
    print_verbatim((render::printable(text) + "\n").as_bytes())
}

fn print_verbatim(text: &[u8]) -> ExitCode {
    // The work is done by now, and a reader that has gone away, as `head` does, changes nothing.
    let _ = std::io::stdout().write_all(text);
    ExitCode::SUCCESS
}

/// A usage error quotes the argument at fault, which may be a URL.
fn without_passwords(message: &str) -> String {
    regex::Regex::new(r"(://[^:/@\s]*:).*@|(password=)[^&'\s]*")
        .map_or_else(|_| String::new(), |secret| secret.replace_all(message, "$1$2…").into_owned())
}
