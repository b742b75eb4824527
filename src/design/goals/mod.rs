//! Goals: the fewest row requests that make a query return its rows. The rows of a trial fill are changed in memory, and the
//! changes are then made by the generator, so that everything that depends on them follows.

mod derived;
mod editing;
mod folds;
mod world;

use std::collections::HashSet;

pub use derived::unfold;
pub use world::World;

use self::world::{Binding, Scene};
use crate::core::random::{Address, Stream};
use crate::design::query::Query;

struct Pursuit<'p, 'w> {
    scene: Scene<'p, 'w>,
    stream: Stream,
    /// How many more rows the query must return.
    missing: usize,
    /// The condition that last stood in the way.
    obstacle: Option<String>,
}

/// How many rows the query returns as far as the evaluator can tell, up to `most`.
pub fn count(world: &mut World, query: &Query, most: u64) -> u64 {
    let (scene, mut known) = (Scene::new(world, query), HashSet::new());
    scene.each_member(0, &scene.blank(), &mut |scene, member| {
        known.insert(scene.identity(member));
        (known.len() as u64) < most
    });
    known.len() as u64
}

/// Makes the query return `missing` more rows, and holds on to up to `wanted` in all. The error is what stands in the way.
pub fn pursue(world: &mut World, query: &Query, wanted: u64, missing: u64, address: Address) -> Result<(), String> {
    let mut pursuit = Pursuit { scene: Scene::new(world, query), stream: address.stream(), missing: 0, obstacle: None };
    let (mut known, blank) = (HashSet::new(), pursuit.scene.blank());
    pursuit.recount(&blank, &mut known, wanted);
    let enough = known.len() + missing as usize;
    let mut made = 0_usize;
    while known.len() < enough {
        pursuit.missing = enough - known.len();
        let found = pursuit.witness(0, &blank, &[], &|scene, binding| !known.contains(&scene.identity(binding)));
        let Some(binding) = found else {
            let obstacle = pursuit.obstacle.filter(|_| !pursuit.scene.is_exhausted());
            return Err(obstacle.unwrap_or("no further row was found that could be changed to meet it".into()));
        };
        known.insert(pursuit.scene.identity(&binding));
        made += 1;
        // One change can bring in several rows, but counting them all again is slow.
        if made < 16 || made.is_power_of_two() {
            pursuit.recount(&blank, &mut known, enough as u64);
        }
    }
    Ok(())
}

impl Pursuit<'_, '_> {
    fn recount(&mut self, blank: &Binding, known: &mut HashSet<u64>, wanted: u64) {
        let mut found = Vec::new();
        self.scene.each_member(0, blank, &mut |scene, member| {
            found.extend(known.insert(scene.identity(member)).then(|| member.clone()));
            (known.len() as u64) < wanted
        });
        found.iter().for_each(|member| self.scene.hold(0, member));
        self.scene.refresh_budget();
    }
}
