//! A Markov chain over a column's states, and its walks of a given length.

use serde::{Deserialize, Serialize};

use crate::core::random::{Stream, running_totals};
use crate::core::value::Value;

pub const LONGEST_WALK: usize = 1000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Chain<State = Value> {
    pub states: Vec<State>,
    pub starts: Vec<f64>,
    /// For each state, the weight of each next one, and last the weight of ending there.
    pub steps: Vec<Vec<f64>>,
    /// For each state, smoothed quantiles of the seconds since the state before; empty if they are not known.
    pub gaps: Vec<Vec<f64>>,
}

pub struct Walks<'a> {
    pub chain: &'a Chain,
    /// For each number of further steps and each state, the probability of ending after exactly those.
    endings: Vec<Vec<f64>>,
    /// For each number of states from 0, the probability of a walk with that many.
    lengths: Vec<f64>,
}

impl<'a> Walks<'a> {
    pub fn of(chain: &'a Chain) -> Self {
        let totals: Vec<f64> =
            chain.steps.iter().map(|weights| weights.iter().sum::<f64>().max(f64::MIN_POSITIVE)).collect();
        let weighed = |weights: &[f64], after: &[f64]| {
            weights.iter().zip(after).map(|(weight, ending)| weight * ending).sum::<f64>()
        };
        let last =
            chain.steps.iter().zip(&totals).map(|(weights, total)| weights[chain.states.len()] / total).collect();
        let earlier = |after: &Vec<f64>| {
            let endings = chain.steps.iter().zip(&totals).map(|(weights, total)| weighed(weights, after) / total);
            Some(Vec::from_iter(endings)).filter(|endings| endings.iter().any(|ending| *ending > 1e-250))
        };
        let endings: Vec<_> = std::iter::successors(Some(last), earlier).take(LONGEST_WALK).collect();
        let lengths = std::iter::once(0.0).chain(endings.iter().map(|after| weighed(&chain.starts, after))).collect();
        Self { chain, endings, lengths }
    }

    pub fn is_possible(&self, length: usize) -> bool {
        self.lengths.get(length).is_some_and(|chance| *chance > 0.0)
    }

    /// Whether a walk that has come to a state can take exactly so many more.
    pub fn is_possible_from(&self, state: Option<usize>, length: usize) -> bool {
        state.map_or(self.is_possible(length), |state| self.endings.get(length).is_some_and(|own| own[state] > 0.0))
    }

    pub fn longest(&self) -> usize {
        self.lengths.len() - 1
    }

    /// How many of so many walks have each length, from 0.
    pub fn census(&self, walks: u64) -> Vec<u64> {
        let (whole, mut reached, mut counted) = (self.lengths.iter().sum::<f64>(), 0.0, 0);
        let count = |chance: &f64| {
            reached += chance;
            let so_far = (reached / whole * walks as f64).round() as u64;
            so_far - std::mem::replace(&mut counted, so_far)
        };
        self.lengths.iter().map(count).collect()
    }

    /// The states in so many walks.
    pub fn rows(&self, walks: u64) -> u64 {
        self.census(walks).into_iter().zip(0..).map(|(count, length)| count * length).sum()
    }

    /// Drawn as the chain would, given that it has this length, which must be possible. It goes on `from` a state, if given one.
    pub fn walk(&self, from: Option<usize>, length: usize, stream: &mut Stream) -> Vec<usize> {
        let mut weights = from.map_or(&self.chain.starts, |state| &self.chain.steps[state]);
        let step = |after: &Vec<f64>| {
            let totals = running_totals(weights.iter().zip(after).map(|(weight, ending)| weight * ending));
            let state = stream.weighted(&totals);
            weights = &self.chain.steps[state];
            state
        };
        self.endings[..length].iter().rev().map(step).collect()
    }
}

impl<State> Chain<State> {
    pub fn try_map<T>(self, convert: impl Fn(&State) -> Option<T>) -> Option<Chain<T>> {
        let Self { states, starts, steps, gaps } = self;
        Some(Chain { states: states.iter().map(convert).collect::<Option<_>>()?, starts, steps, gaps })
    }

    /// A few walks that between them take every start, step and ending. Each goes to the nearest one not yet taken.
    pub fn tours(&self) -> Vec<Vec<usize>> {
        // The start and the end are one more state, so that a walk is a round trip.
        let outside = self.states.len();
        let weights = |state: usize| self.steps.get(state).unwrap_or(&self.starts);
        let exits = |state: usize| (0..weights(state).len()).filter(move |next| weights(state)[*next] > 0.0);
        let (mut taken, mut route) = (std::collections::HashSet::new(), vec![outside]);
        loop {
            let nearest = |is_goal: &dyn Fn(usize, usize) -> bool| {
                let (mut paths, mut next) = (vec![vec![route[route.len() - 1]]], 0);
                while let Some(path) = paths.get(next).cloned() {
                    let (state, mut onward): (_, Vec<_>) =
                        (path[path.len() - 1], exits(path[path.len() - 1]).collect());
                    // Loops come before the steps that lead away from them, and endings last.
                    onward.sort_by_key(|to| (*to == outside, *to > state, *to != state));
                    if let Some(to) = onward.iter().find(|to| is_goal(state, **to)) {
                        return Some([&path[1..], &[*to]].concat());
                    }
                    onward.retain(|to| paths.iter().all(|known| known.last() != Some(to)));
                    paths.extend(onward.into_iter().map(|to| [&path[..], &[to]].concat()));
                    next += 1;
                }
                None
            };
            let is_out = route[route.len() - 1] == outside;
            let Some(leg) = nearest(&|from, to| !taken.contains(&(from, to)))
                .or_else(|| nearest(&|_, to| to == outside).filter(|_| !is_out))
            else {
                break;
            };
            for state in leg {
                taken.insert((route[route.len() - 1], state));
                route.push(state);
            }
        }
        route.split(|state| *state == outside).filter(|walk| !walk.is_empty()).map(<[usize]>::to_vec).collect()
    }
}
