//! Views, routines, triggers and sequences, from `SHOW CREATE`.

use wildmatch::WildMatch;

use crate::core::error::Result;
use crate::db::Reader;
use crate::db::reading::{Cells, first_row};
use crate::dialect::mysql::ENGINE;
use crate::dialect::mysql::portable::portable;
use crate::dialect::objects::{Object, Objects, Step};

/// Rows of (kind, name), with the triggers of one event in the order of firing.
const MEMBERS: &str = "
    SELECT LOWER(TABLE_TYPE) AS kind, TABLE_NAME AS name, 0 AS place FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE()
    UNION ALL SELECT LOWER(ROUTINE_TYPE), ROUTINE_NAME, 0 FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = DATABASE()
    UNION ALL SELECT 'trigger', TRIGGER_NAME, ACTION_ORDER FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE()
    UNION ALL SELECT 'event', EVENT_NAME, 0 FROM information_schema.EVENTS WHERE EVENT_SCHEMA = DATABASE()
    ORDER BY kind, place, name";

pub fn read(session: &mut dyn Reader) -> Result<Objects> {
    let (database, members) = (first_row(session, "SELECT DATABASE()")?.text(0), session.query(MEMBERS)?);
    let names: Vec<_> = members.iter().map(|row| row.text(1)).collect();
    let mut objects = Objects { warnings: hidden_kinds(session, &database)?, ..Objects::default() };
    for (kind, name) in members.iter().map(|row| (row.text(0), row.text(1))) {
        let (catalog, privilege) = match kind.as_str() {
            "base table" | "system versioned" | "temporary" => continue,
            "event" => {
                objects.omit(&kind, &name, "a scheduled job would start to run in the target");
                continue;
            }
            "view" | "sequence" => ("TABLE", "SHOW VIEW"),
            "trigger" => ("TRIGGER", "TRIGGER"),
            _ => ("ROUTINE", "SHOW_ROUTINE (MySQL) or SELECT on mysql.proc (MariaDB)"),
        };
        let shown = match first_row(session, &format!("SHOW CREATE {kind} {}", ENGINE.quote(&name))) {
            // MariaDB counts even showing a view that calls NEXTVAL as a write.
            Err(error) if error.to_string().contains("READ ONLY") => {
                objects.omit(&kind, &name, "the server does not show it in a read-only transaction");
                continue;
            }
            Err(error) if !error.spares_other_tables() => return Err(error),
            shown => shown.ok(),
        };
        // A routine and a trigger keep the mode that they were created in, which comes before their text.
        let place = if catalog == "TABLE" { 1 } else { 2 };
        let Some(shown) = shown.filter(|row| !row.text(place).is_empty()) else {
            objects.omit(&kind, &name, format_args!("the source's role cannot read it, which takes {privilege}"));
            continue;
        };
        let mode = (place == 2).then(|| format!("SET sql_mode = {}", ENGINE.string(&shown.text(1))));
        let statements = mode.into_iter().chain([portable(&shown.text(place), &database, &names)]).collect();
        let object = Object::new(&kind, &name, probe(catalog, &kind, &name), statements);
        objects.list.push(Object { step: if kind == "trigger" { Step::Enforce } else { Step::Define }, ..object });
    }
    Ok(objects)
}

fn probe(catalog: &str, kind: &str, name: &str) -> String {
    let of_kind = if catalog == "TRIGGER" { String::new() } else { format!(" AND {catalog}_TYPE = UPPER('{kind}')") };
    let name = ENGINE.string(name);
    format!(
        "SELECT 1 FROM information_schema.{catalog}S WHERE {catalog}_SCHEMA = DATABASE() AND {catalog}_NAME = {name}{of_kind}"
    )
}

/// The server hides even the names of triggers and routines from a role that has no privilege on them.
fn hidden_kinds(session: &mut dyn Reader, database: &str) -> Result<Vec<String>> {
    let grants: Vec<_> = session.query("SHOW GRANTS")?.iter().map(|row| row.text(0)).collect();
    let grants: Vec<_> = grants.iter().filter_map(|grant| grant.split_once(" TO ")?.0.split_once(" ON ")).collect();
    let is_whole_database = |scope: &str| {
        let pattern = scope.strip_suffix(".*").map(|name| name.trim_matches('`').replace('\\', "").replace('%', "*"));
        pattern.is_some_and(|pattern| WildMatch::new(&pattern).matches(database))
    };
    let has = |wanted: &[&str]| {
        let is_given = |list: &str| list.contains("ALL PRIVILEGES") || wanted.iter().any(|own| list.contains(own));
        grants.iter().any(|(list, scope)| is_whole_database(scope) && is_given(list))
    };
    let reads_routines = grants
        .iter()
        .any(|(list, scope)| list.contains("SELECT") && matches!(*scope, "*.*" | "`mysql`.*" | "`mysql`.`proc`"));
    let kinds = [
        (has(&["TRIGGER"]), "triggers", "TRIGGER"),
        (
            reads_routines || has(&["ROUTINE", "EXECUTE"]),
            "routines",
            "SHOW_ROUTINE (MySQL) or SELECT on mysql.proc (MariaDB)",
        ),
    ];
    let warning = |(_, kind, privilege)| {
        format!("--create-all leaves out any {kind} that the source hides from its role. Seeing them takes {privilege}")
    };
    Ok(kinds.into_iter().filter(|(is_seen, ..)| !is_seen).map(warning).collect())
}
