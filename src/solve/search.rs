//! The last resort for CHECKs that narrowing cannot invert: minimise branch distance, locally and then by evolution.

use super::distance::distance;
use super::{CheckGroup, Context, Variables};
use crate::core::random::Stream;
use crate::core::value::{Row, Value};
use crate::schema::ColumnId;

const SWEEPS: usize = 12;
const MOST_SLID: usize = 5;
const POPULATION: usize = 16;
const GENERATIONS: usize = 25;

struct Search<'a, V> {
    group: &'a CheckGroup,
    order: &'a [&'a [ColumnId]],
    variables: &'a V,
}

#[derive(Clone)]
struct Candidate {
    row: Row,
    cost: f64,
}

/// Leaves in `row` the nearest row found.
pub fn minimise(
    group: &CheckGroup,
    row: &mut Row,
    order: &[&[ColumnId]],
    variables: &impl Variables,
    stream: &mut Stream,
) {
    let search = Search { group, order, variables };
    let climbed = search.climb(search.rate(row.clone()));
    *row = if climbed.cost == 0.0 { climbed.row } else { search.evolve(climbed, stream).row };
}

impl<V: Variables> Search<'_, V> {
    fn rate(&self, row: Row) -> Candidate {
        let context = Context { row: &row[..], clock: self.group.clock };
        Candidate { cost: self.group.checks.iter().map(|(_, part, _)| distance(&context, part, true)).sum(), row }
    }

    /// The alternating variable method: move one column at a time, doubling the step while that helps.
    fn climb(&self, mut best: Candidate) -> Candidate {
        for _ in 0..SWEEPS {
            let before = best.cost;
            for (variable, direction) in self.order.iter().flat_map(|variable| [(variable, 1), (variable, -1)]) {
                let mut step: i64 = direction;
                while let Some(moved) = self.moved(&best, variable[0], step).filter(|moved| moved.cost < best.cost) {
                    (best, step) = (moved, step.saturating_mul(2));
                }
            }
            if best.cost == before {
                best = self.slide(best);
            }
            if best.cost == 0.0 || best.cost == before {
                break;
            }
        }
        best
    }

    /// Moves two columns at once, along a sum or a difference that is already right.
    fn slide(&self, mut best: Candidate) -> Candidate {
        let columns: Vec<_> = self.order.iter().take(MOST_SLID).map(|variable| variable[0]).collect();
        let pairs = columns
            .iter()
            .enumerate()
            .flat_map(|(place, first)| columns[..place].iter().map(move |second| (*first, *second)));
        for ((first, second), (mut step, sign)) in
            pairs.flat_map(|pair| [(1_i64, 1), (1, -1), (-1, 1), (-1, -1)].map(|way| (pair, way)))
        {
            while let Some(moved) = self
                .moved(&best, first, step)
                .and_then(|half| self.moved(&half, second, step.saturating_mul(sign)))
                .filter(|moved| moved.cost < best.cost)
            {
                (best, step) = (moved, step.saturating_mul(2));
            }
        }
        best
    }

    fn moved(&self, from: &Candidate, column: ColumnId, step: i64) -> Option<Candidate> {
        let (domain, grid) = (self.variables.domain(column)?, self.group.types[&column].grid()?);
        let tick = domain.ticks.nearest(grid.tick(&from.row[column])?.saturating_add(step))?;
        let mut row = from.row.clone();
        row[column] = grid.value(tick);
        Some(self.rate(row))
    }

    /// A small genetic algorithm: the better half breeds by uniform crossover, and each child mutates and climbs.
    fn evolve(&self, start: Candidate, stream: &mut Stream) -> Candidate {
        let mut population = vec![start];
        for _ in 0..GENERATIONS {
            while population.len() < POPULATION {
                let mut row = stream.pick(&population).row.clone();
                let mate = stream.pick(&population);
                for column in self.order.iter().filter(|_| stream.chance(0.5)).copied().flatten() {
                    row[*column] = mate.row[*column].clone();
                }
                let child = self.climb(self.mutated(self.rate(row), stream));
                if child.cost == 0.0 {
                    return child;
                }
                population.push(child);
            }
            population.sort_by(|left, right| left.cost.total_cmp(&right.cost));
            population.dedup_by(|left, right| left.row == right.row);
            population.truncate(POPULATION / 2);
        }
        population.swap_remove(0)
    }

    fn mutated(&self, candidate: Candidate, stream: &mut Stream) -> Candidate {
        let column = stream.pick(self.order)[0];
        let reach = 1 << stream.below(24);
        if let Some(moved) =
            self.moved(&candidate, column, stream.between(-reach, reach)).filter(|_| stream.chance(0.6))
        {
            return moved;
        }
        let mut row = candidate.row.clone();
        if !self.variables.redraw(column, &mut row, stream) {
            return candidate;
        }
        if stream.chance(0.5) {
            // While the other columns are wrong, they may leave this one no value at all.
            let mut alone = row.clone();
            let others = self.order.iter().copied().flatten().filter(|other| **other != column && stream.chance(0.7));
            others.for_each(|other| alone[*other] = Value::Unset);
            self.group.pick(&mut alone, column, stream.below(16) as u32, self.variables, stream);
            row[column] = std::mem::take(&mut alone[column]);
        }
        self.rate(row)
    }
}
