//! Meeting a target: differential evolution makes a hit likely, and nested Monte-Carlo search finds one.

use super::grammar::{Derived, Grammar, Target};
use super::model::{Bias, Choices, Decision};
use crate::core::random::{Address, Stream};

const POPULATION: usize = 16;
const GENERATIONS: u64 = 24;
const SAMPLES: u64 = 4;
const STRONGEST: f64 = 8.0;
/// Of a decision with more options, only so many are tried.
const MOST_TRIED: u32 = 4;

/// The bias under which texts come closest to the target.
pub fn tune(grammar: &Grammar, target: &Target) -> Bias {
    let (address, length) = (Address::root(0).named("tuning"), Bias::length(grammar.sites));
    let stream = &mut address.stream();
    // Rivals meet the same luck, or the lucky rather than the good would survive.
    let cost = |bias: &Bias, trials: std::ops::Range<u64>| {
        trials
            .map(|trial| grammar.derive(target, Choices::new(bias, &[], &mut address.at(trial).stream())).miss)
            .sum::<f64>()
    };
    let mut population: Vec<_> = (0..POPULATION)
        .map(|place| {
            Bias((0..length).map(|_| (stream.unit() - 0.5) * STRONGEST * place as f64 / POPULATION as f64).collect())
        })
        .collect();
    for (generation, place) in
        (0..GENERATIONS).flat_map(|generation| (0..POPULATION).map(move |place| (generation, place)))
    {
        let [base, from, to] = [(); 3].map(|()| &population[stream.below(POPULATION)].0);
        let mixed = |gene: usize| (base[gene] + 0.7 * (to[gene] - from[gene])).clamp(-STRONGEST, STRONGEST);
        let gene = |gene: usize| if stream.chance(0.8) { mixed(gene) } else { population[place].0[gene] };
        let (rival, trials) = (Bias((0..length).map(gene).collect()), generation * SAMPLES..(generation + 1) * SAMPLES);
        if cost(&rival, trials.clone()) < cost(&population[place], trials) {
            population[place] = rival;
        }
    }
    let finalists = population.into_iter().map(|bias| (cost(&bias, 1000..1000 + 4 * SAMPLES), bias));
    finalists.min_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, bias)| bias).unwrap_or_default()
}

/// None if no hit is found within about `effort` decisions.
pub fn nested_search(
    grammar: &Grammar,
    target: &Target,
    bias: &Bias,
    effort: u64,
    stream: &mut Stream,
) -> Option<String> {
    let mut search = Search { grammar, target, bias, effort, stream };
    // A second level costs as many times more as there are decisions, so it waits until the first has failed a few times.
    for level in [1; 20].into_iter().chain(std::iter::repeat(2)) {
        let found = search.from(&[], level);
        if found.miss == 0.0 || search.effort == 0 {
            return (found.miss == 0.0).then_some(found.text);
        }
    }
    None
}

struct Search<'a> {
    grammar: &'a Grammar,
    target: &'a Target,
    bias: &'a Bias,
    effort: u64,
    stream: &'a mut Stream,
}

impl Search<'_> {
    /// Tries the options of each decision in turn, by a search one level down, and follows the best found so far.
    fn from(&mut self, start: &[Decision], level: u32) -> Derived {
        let mut best = self.grammar.derive(self.target, Choices::new(self.bias, start, self.stream));
        self.effort = self.effort.saturating_sub(best.decisions.len() as u64 + 10);
        let mut place = start.len();
        while level > 0 && place < best.decisions.len() {
            let mut path = best.decisions[..=place].to_vec();
            let (options, first) = (path[place].options, self.stream.below(path[place].options as usize) as u32);
            for option in 0..options.min(MOST_TRIED) {
                if best.miss == 0.0 || self.effort == 0 {
                    return best;
                }
                path[place].taken = (first + option) % options;
                let found = self.from(&path, level - 1);
                if found.miss <= best.miss {
                    best = found;
                }
            }
            place += 1;
        }
        best
    }
}
