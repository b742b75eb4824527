//! A profile's goals. Row requests are found on rows that are only made in memory, and the database then has the last word.

use std::collections::BTreeMap;

use crate::core::error::{Error, Result};
use crate::core::random::Address;
use crate::db::{self, Reader};
use crate::design::goals::{self, World};
use crate::design::query::{Query, Read};
use crate::plan::{MOST_WATCHED, Program, TableRequests, Watched};
use crate::schema::graph::with_parents;

/// A change to a parent can move its children, and so undo what a goal found among them.
const MOST_TRIALS: u64 = 4;
const MOST_FILLS: u64 = 8;

pub struct Goals {
    /// One for each of the program's goals.
    queries: Vec<Read<Query>>,
    trials: u64,
    fills: u64,
    seed: u64,
}

impl Goals {
    /// Also has the tables that they read watched. A query that the database refuses is reported before any row is made.
    pub fn read(session: &mut dyn Reader, program: &mut Program, seed: u64) -> Result<Self> {
        let (syntax, mut queries) = (session.engine().syntax(), Vec::new());
        for goal in &program.goals {
            session.records(&goal.sql, 1).map_err(|error| goal.line.error(error))?;
            let view = &mut |name: &str| db::view_definition(session, name).ok().flatten();
            let mut query = Query::read(&goal.sql, &program.schema, syntax, view);
            query.iter_mut().for_each(|query| goals::unfold(query, program));
            queries.push(query);
        }
        let read: Vec<_> = queries.iter().flatten().flat_map(|query| &query.aliases).map(|alias| alias.table).collect();
        with_parents(&program.schema, &read, 1)
            .into_iter()
            .for_each(|id| program.tables[id].requests.is_watched = true);
        Ok(Self { queries, trials: 0, fills: 0, seed })
    }

    /// Makes the rows with `trial`, and adds requests until the goals seem to hold. One that cannot is left to the real fill.
    pub fn anticipate(
        &mut self,
        session: &mut dyn db::Writer,
        program: &mut Program,
        trial: &mut dyn FnMut(&mut dyn db::Writer, &Program) -> Result<Watched>,
    ) -> Result<()> {
        // Only the database knows the rows that its triggers and the profile's scripts make.
        let is_knowable = !program.has_triggers() && program.scripts().next().is_none();
        while is_knowable && self.queries.iter().any(Result::is_ok) && self.trials < MOST_TRIALS {
            self.trials += 1;
            let new = trial(session, program)?;
            let mut world = world(session, program, new)?;
            let missing = program.goals.iter().zip(&self.queries).map(|(goal, query)| {
                query
                    .as_ref()
                    .map_or(0, |query| goal.at_least.saturating_sub(goals::count(&mut world, query, goal.at_least)))
            });
            let missing: Vec<_> = missing.collect();
            let is_met = missing.iter().all(|rows| *rows == 0);
            let Some(Ok(requests)) = (!is_met).then(|| self.pursue(program, world, &missing)) else { break };
            program.tables.iter_mut().zip(requests).for_each(|(table, requests)| table.requests = requests);
        }
        Ok(())
    }

    /// How many rows each goal lacks in the database.
    pub fn missing(session: &mut dyn Reader, program: &Program) -> Result<Vec<u64>> {
        let missing = program.goals.iter().map(|goal| match session.records(&goal.sql, goal.at_least as usize) {
            Ok((_, rows)) => Ok(goal.at_least - rows.len() as u64),
            Err(error) => Err(Error::fatal(format!("{}: {error}", goal.line))),
        });
        missing.collect()
    }

    /// Adds requests for the next fill. The one that made `new` has been rolled back.
    pub fn correct(
        &mut self,
        session: &mut dyn Reader,
        program: &mut Program,
        missing: &[u64],
        new: Watched,
    ) -> Result<()> {
        self.fills += 1;
        if let Some(place) = missing.iter().position(|rows| *rows > 0 && self.fills >= MOST_FILLS) {
            let lost = new.unmet.iter().find_map(|(id, unmet)| Some((program.schema.list([*id]), &unmet.first()?.1)));
            let cause = lost.map(|(table, reason)| format!(". In {table}, {reason}")).unwrap_or_default();
            return Err(unmet(program, place, missing[place], last_obstacle(&self.queries[place]) + &cause));
        }
        let requests = self.pursue(program, world(session, program, new)?, missing)?;
        program.tables.iter_mut().zip(requests).for_each(|(table, requests)| table.requests = requests);
        Ok(())
    }

    fn pursue(&self, program: &Program, mut world: World, missing: &[u64]) -> Result<Vec<TableRequests>> {
        // Those that are met come first, so that their rows are spared.
        let mut order: Vec<_> = (0..missing.len()).collect();
        order.sort_by_key(|place| missing[*place] > 0);
        for place in order {
            let address = Address::root(self.seed).at(self.trials + self.fills).at(place as u64);
            let outcome = match &self.queries[place] {
                Ok(query) => goals::pursue(&mut world, query, program.goals[place].at_least, missing[place], address),
                Err(fault) if missing[place] > 0 => Err(format!("seedbed cannot work out the query: {fault}")),
                Err(_) => Ok(()),
            };
            outcome.map_err(|obstacle| unmet(program, place, missing[place], obstacle))?;
        }
        Ok(world.requests)
    }
}

/// The watched tables' old rows, with the `new` ones.
fn world<'p>(session: &mut dyn Reader, program: &'p Program, new: Watched) -> Result<World<'p>> {
    let mut old = BTreeMap::new();
    for plan in program.tables.iter().filter(|plan| plan.requests.is_watched && !plan.table.is_foreign) {
        let stored: Vec<_> =
            (0..plan.columns.len() - plan.profile.borrowed.len() - plan.profile.summaries.len()).collect();
        let mut rows = db::read_columns(session, &plan.table, &stored, Some(MOST_WATCHED as u64))?;
        rows.iter_mut().for_each(|row| row.resize(plan.columns.len(), Default::default()));
        old.insert(plan.id, rows);
    }
    Ok(World::new(program, new, old))
}

fn unmet(program: &Program, place: usize, missing: u64, obstacle: String) -> Error {
    let (line, wanted) = (&program.goals[place].line, program.goals[place].at_least);
    let found = wanted - missing;
    Error::fatal(format!("{line}: the goal is not met: its query returns {found} of {wanted} rows, and {obstacle}"))
}

fn last_obstacle(query: &Read<Query>) -> String {
    let conditions: Vec<_> = query.iter().flat_map(|query| &query.blocks).flat_map(|block| &block.conditions).collect();
    match conditions.iter().find(|condition| condition.expr.is_opaque()) {
        Some(opaque) => format!("only the database can work out {}", opaque.text),
        None => format!(
            "a unique key, a trigger, a rule or a LIMIT undid the rows that were made to meet {}",
            conditions.last().map_or("it", |condition| &condition.text)
        ),
    }
}
