//! A profile's goals: the queries are run on each fill, and if one falls short, the next fill is steered.

use std::collections::BTreeMap;

use crate::core::error::{Error, Result};
use crate::core::random::Address;
use crate::db::{self, Reader};
use crate::design::goals::{self, World};
use crate::design::query::{Query, Read};
use crate::generate::{MOST_WATCHED, Steering, Watched};
use crate::plan::Plan;
use crate::profile::Goal;

/// A change to a parent can move its children, and so undo what a goal found among them.
const MOST_FILLS: u64 = 8;

pub struct Goals<'a> {
    plan: &'a Plan<'a>,
    goals: Vec<(&'a Goal, Read<Query>)>,
    fills: u64,
    seed: u64,
}

impl<'a> Goals<'a> {
    /// Also has the tables that they read watched. A query that the database refuses is reported before any row is made.
    pub fn read(session: &mut dyn Reader, plan: &'a Plan<'a>, seed: u64, steering: &mut Steering) -> Result<Self> {
        let (syntax, mut goals) = (session.engine().syntax(), Vec::new());
        for goal in &plan.directions.goals {
            session.records(&goal.sql, 1).map_err(|error| goal.line.error(error))?;
            let mut query = Query::read(&goal.sql, plan.schema, syntax, &mut |name| {
                db::view_definition(session, name).ok().flatten()
            });
            for query in query.iter_mut() {
                goals::unfold(query, plan);
                for id in crate::schema::graph::with_parents(
                    plan.schema,
                    &query.aliases.iter().map(|alias| alias.table).collect::<Vec<_>>(),
                    1,
                ) {
                    steering.entry(id).or_default();
                }
            }
            goals.push((goal, query));
        }
        Ok(Self { plan, goals, fills: 0, seed })
    }

    pub fn is_empty(&self) -> bool {
        self.goals.is_empty()
    }

    /// How many rows each goal lacks.
    pub fn missing(&self, session: &mut dyn Reader) -> Result<Vec<u64>> {
        let missing = |(goal, _): &(&Goal, _)| {
            let (_, rows) = session
                .records(&goal.sql, goal.at_least as usize)
                .map_err(|error| Error::fatal(format!("{}: {error}", goal.line)))?;
            Ok(goal.at_least - rows.len() as u64)
        };
        self.goals.iter().map(missing).collect()
    }

    /// The fill that made `new` has been rolled back.
    pub fn steer(
        &mut self,
        session: &mut dyn Reader,
        missing: &[u64],
        new: Watched,
        steering: &mut Steering,
    ) -> Result<()> {
        let (plan, mut old) = (self.plan, BTreeMap::new());
        for (id, table) in
            steering.keys().map(|id| (*id, &plan.tables[*id])).filter(|(_, table)| !table.table.is_foreign)
        {
            let own = table.columns.len() - table.directions.borrowed.len() - table.directions.summaries.len();
            let mut rows =
                db::read_columns(session, table.table, &(0..own).collect::<Vec<_>>(), Some(MOST_WATCHED as u64))?;
            rows.iter_mut().for_each(|row| row.resize(table.columns.len(), Default::default()));
            old.insert(id, rows);
        }
        self.fills += 1;
        let (mut world, mut order) = (World::new(plan, new, old, steering), (0..missing.len()).collect::<Vec<_>>());
        // Those that are met come first, so that their rows are spared.
        order.sort_by_key(|place| missing[*place] > 0);
        for place in order {
            let ((goal, query), missing) = (&self.goals[place], missing[place]);
            let outcome = match query {
                _ if missing > 0 && self.fills >= MOST_FILLS => Err(last_obstacle(query)),
                Ok(query) => goals::pursue(
                    &mut world,
                    query,
                    goal.at_least,
                    missing,
                    Address::root(self.seed).at(self.fills).at(place as u64),
                ),
                Err(fault) if missing > 0 => Err(format!("seedbed cannot work out the query: {fault}")),
                Err(_) => Ok(()),
            };
            outcome.map_err(|obstacle| {
                Error::fatal(format!(
                    "{}: the goal is not met: its query returns {} of {} rows, and {obstacle}",
                    goal.line,
                    goal.at_least - missing,
                    goal.at_least
                ))
            })?;
        }
        Ok(())
    }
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
