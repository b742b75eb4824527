//! The choice model: weighted decisions, bent by a bias and written down.

use crate::core::random::Stream;

/// A site's options beyond these keep their weights, which keeps a bias short enough to tune.
const BIASED_OPTIONS: usize = 4;
/// What a bias can go by: a constant, the depth reached and the length reached.
pub type Features = [f64; 3];

/// For each site, option and feature, what is added to the logarithm of the option's weight. It may end early.
#[derive(Debug, Clone, Default)]
pub struct Bias(pub Vec<f64>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Decision {
    pub taken: u32,
    pub options: u32,
}

pub struct Choices<'a> {
    bias: &'a Bias,
    replayed: &'a [Decision],
    stream: &'a mut Stream,
    pub record: Vec<Decision>,
}

impl Bias {
    pub fn length(sites: usize) -> usize {
        sites * BIASED_OPTIONS * 3
    }

    /// One that leans hard some way or other, and so gives atypical values.
    pub fn bent(sites: usize, stream: &mut Stream) -> Self {
        Self(
            (0..Self::length(sites))
                .map(|place| if place % 3 == 0 { 8.0 * stream.unit() - 4.0 } else { 0.0 })
                .collect(),
        )
    }

    fn factor(&self, site: usize, option: usize, features: Features) -> f64 {
        let first = (site * BIASED_OPTIONS + option.wrapping_sub(1).min(BIASED_OPTIONS)) * 3;
        let parameters = self.0.get(first..first + 3).filter(|_| (1..=BIASED_OPTIONS).contains(&option));
        parameters.map_or(1.0, |parameters| {
            parameters.iter().zip(features).map(|(parameter, feature)| parameter * feature).sum::<f64>().min(30.0).exp()
        })
    }
}

impl<'a> Choices<'a> {
    /// The `replayed` decisions are taken first, and the rest are drawn.
    pub fn new(bias: &'a Bias, replayed: &'a [Decision], stream: &'a mut Stream) -> Self {
        Self { bias, replayed, stream, record: Vec::new() }
    }

    pub fn choose(&mut self, site: usize, weights: &[f64], features: Features) -> usize {
        let taken = self.replayed.get(self.record.len()).map(|decision| decision.taken as usize).unwrap_or_else(|| {
            let mut bent = [1.0; BIASED_OPTIONS + 1];
            bent.iter_mut()
                .enumerate()
                .take(weights.len())
                .for_each(|(option, factor)| *factor = self.bias.factor(site, option, features));
            let biased =
                || weights.iter().enumerate().map(|(option, weight)| weight * bent.get(option).unwrap_or(&1.0));
            let mut left = self.stream.unit() * biased().sum::<f64>();
            let uses_up = |weight| {
                left -= weight;
                left < 0.0
            };
            biased().position(uses_up).unwrap_or(0)
        });
        self.record.push(Decision { taken: taken as u32, options: weights.len() as u32 });
        taken
    }

    /// Among equally likely options, with no bias.
    pub fn any<'t, T>(&mut self, options: &'t [T]) -> &'t T {
        &options[self.choose(self.bias.0.len(), &vec![1.0; options.len()], [0.0; 3])]
    }
}
