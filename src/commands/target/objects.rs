//! Creating a source's views, routines, triggers and policies, once the rows are loaded.

use crate::commands::Report;
use crate::commands::summary::ObjectReport;
use crate::core::error::{Error, Result};
use crate::core::progress::Watcher;
use crate::db::{Reader, Transaction, Writer};
use crate::dialect::objects::{Object, Objects, Step, left_out};

/// For a dry run: adds those that the target lacks to the report.
pub fn preview(session: &mut dyn Reader, objects: &Objects, report: &mut Report) -> Result<()> {
    report.objects.extend(missing(session, objects)?.into_iter().filter_map(reported));
    Ok(())
}

/// Creates and drops them, so that a lock or the like stops the run while its rows can still be rolled back.
pub fn rehearse(session: &mut dyn Writer, objects: &Objects, watcher: &dyn Watcher) -> Result<()> {
    create(session, objects, &mut Report::default(), watcher)?;
    session.drop_objects()
}

/// Creates those that the target lacks. One that it refuses is named in a warning.
pub fn create(session: &mut dyn Writer, objects: &Objects, report: &mut Report, watcher: &dyn Watcher) -> Result<()> {
    let missing = missing(session, objects)?;
    for step in [Step::Define, Step::Refresh, Step::Enforce] {
        let is_made = |object: &Object| report.objects.iter().any(|made| made.name == object.name);
        let due = missing.iter().filter(|own| own.step == step && (step != Step::Refresh || is_made(own)));
        let due = due.copied().collect();
        for (object, cause) in create_each(session, due, report, watcher)? {
            report.warnings.push(match step {
                Step::Refresh => format!("the {} {} is created, but not filled: {cause}", object.kind, object.name),
                _ => left_out(&object.kind, &object.name, cause),
            });
        }
    }
    Ok(())
}

/// Returns those that are refused. No catalogue records what a routine's body needs, so the order of dependencies is
/// found by trying: what is refused is tried again for as long as anything else succeeds.
fn create_each<'a>(
    session: &mut dyn Writer,
    mut due: Vec<&'a Object>,
    report: &mut Report,
    watcher: &dyn Watcher,
) -> Result<Vec<(&'a Object, Error)>> {
    loop {
        let mut refused = Vec::new();
        for object in due.iter().copied() {
            watcher.check_interruption()?;
            match session.create_object(object) {
                Ok(()) => report.objects.extend(reported(object)),
                Err(cause) if cause.spares_other_tables() => refused.push((object, cause)),
                Err(error) => return Err(error.during(format_args!("the {} {}", object.kind, object.name))),
            }
        }
        if refused.len() == due.len() {
            return Ok(refused);
        }
        due = refused.into_iter().map(|(object, _)| object).collect();
    }
}

fn missing<'a>(session: &mut dyn Reader, objects: &'a Objects) -> Result<Vec<&'a Object>> {
    let mut missing = Vec::new();
    for object in &objects.list {
        // Looking for a routine fails where the type of an argument is missing too.
        let rows = session.attempt(|session| session.query(&object.probe))?.unwrap_or_default();
        missing.extend(rows.iter().all(|row| row[0].is_null()).then_some(object));
    }
    Ok(missing)
}

fn reported(object: &Object) -> Option<ObjectReport> {
    (object.step != Step::Refresh).then(|| ObjectReport { kind: object.kind.clone(), name: object.name.clone() })
}
