//! Addressable randomness: a stream is a pure function of its address, so threads and retries cannot disturb it.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hash, Hasher};

use rand::{RngExt, TryRng};
use rand_distr::StandardNormal;

/// A path such as (seed, table, column, row, attempt), folded into 64 bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Address(u64);

impl Address {
    pub fn root(seed: u64) -> Self {
        Self(0x5EED_BED5).at(seed)
    }

    #[inline]
    pub fn at(self, index: u64) -> Self {
        let mut bits = self.0.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        Self(bits ^ (bits >> 31))
    }

    pub fn named(mut self, name: &str) -> Self {
        self.write(name.as_bytes());
        self
    }

    #[inline]
    pub fn bits(self) -> u64 {
        self.0
    }

    /// A quantile for each of `size` indexes, one in each equal stratum, so that a small table keeps its distribution.
    pub fn stratum(self, index: u64, size: u64) -> f64 {
        let within = self.at(!index).stream().unit();
        if index < size { (self.shuffle(index, size) as f64 + within) / size as f64 } else { within }
    }

    #[inline]
    pub fn stream(self) -> Stream {
        Stream(Counter(self, 0))
    }

    /// Where `index` lands in this address's shuffle of `0..size`: a Feistel network, walked until it is in range.
    #[inline]
    pub fn shuffle(self, index: u64, size: u64) -> u64 {
        if size <= 1 { 0 } else { self.shuffle_in_square(index % size, size, side_of(size)) }
    }

    /// As [`Self::shuffle`], for indexes below `size`.
    pub fn shuffle_all(self, indexes: impl Iterator<Item = u64>, size: u64) -> impl Iterator<Item = u64> {
        let side = side_of(size);
        indexes.map(move |index| self.shuffle_in_square(index, size, side))
    }

    #[inline(always)]
    fn shuffle_in_square(self, index: u64, size: u64, side: u64) -> u64 {
        let (mut left, mut right) = (index / side, index % side);
        loop {
            for round in 0..4 {
                let sum = left + (((scramble(self.0.rotate_left(16 * round) ^ right) >> 32) * side) >> 32);
                (left, right) = (right, sum.min(sum.wrapping_sub(side)));
            }
            let place = left * side + right;
            if place < size {
                return place;
            }
        }
    }
}

/// Of a square that is barely larger than `size`, so that few steps land outside.
fn side_of(size: u64) -> u64 {
    ((size as f64).sqrt() as u64 + 1).min(1 << 32)
}

/// Its upper half depends on every bit of `bits`, at the cost of one multiplication.
#[inline(always)]
fn scramble(bits: u64) -> u64 {
    let product = u128::from(bits) * u128::from(bits.rotate_left(32) ^ 0x9E37_79B9_7F4A_7C15);
    (product >> 64) as u64 ^ product as u64
}

impl Hasher for Address {
    fn finish(&self) -> u64 {
        self.0
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            *self = self.at(chunk.iter().fold(0, |word, byte| word << 8 | u64::from(*byte)));
        }
        *self = self.at(bytes.len() as u64);
    }
}

/// For sets and maps whose keys are fingerprints already.
#[derive(Default)]
pub struct Unhashed(u64);

pub type Fingerprints = HashSet<u64, BuildHasherDefault<Unhashed>>;
pub type ByFingerprint<T> = HashMap<u64, T, BuildHasherDefault<Unhashed>>;

impl Hasher for Unhashed {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |word, byte| word.rotate_left(8) ^ u64::from(*byte));
    }

    fn write_u64(&mut self, fingerprint: u64) {
        self.0 = fingerprint;
    }
}

/// For [`Stream::weighted`].
pub fn running_totals(weights: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut totals = Vec::from_iter(weights);
    (1..totals.len()).for_each(|place| totals[place] += totals[place - 1]);
    totals
}

/// A hash that is the same in every process, unlike the standard library's.
pub fn fingerprint<T: Hash>(items: impl IntoIterator<Item = T>) -> u64 {
    let mut state = Address::root(0);
    items.into_iter().for_each(|item| item.hash(&mut state));
    state.finish()
}

#[derive(Debug, Clone)]
pub struct Stream(Counter);

/// SplitMix64, as an address and a count. A library's would take a call to seed, and every cell seeds one.
#[derive(Debug, Clone)]
struct Counter(Address, u64);

impl TryRng for Counter {
    type Error = std::convert::Infallible;

    #[inline(always)]
    fn try_next_u64(&mut self) -> Result<u64, Self::Error> {
        self.1 += 1;
        Ok(self.0.at(self.1 - 1).0)
    }

    fn try_next_u32(&mut self) -> Result<u32, Self::Error> {
        self.try_next_u64().map(|bits| (bits >> 32) as u32)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Self::Error> {
        bytes.iter_mut().try_for_each(|byte| self.try_next_u64().map(|bits| *byte = bits as u8))
    }
}

impl Stream {
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.random()
    }

    /// Uniform in `0..size`, and 0 when `size` is 0.
    pub fn below(&mut self, size: usize) -> usize {
        self.0.random_range(0..size.max(1) as u64) as usize
    }

    /// Uniform in `low..=high`, and `low` when that is empty.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        self.0.random_range(low..=high.max(low))
    }

    #[inline]
    pub fn unit(&mut self) -> f64 {
        self.0.random()
    }

    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        let unit = self.unit();
        probability > 0.0 && unit < probability
    }

    pub fn log_normal(&mut self, median: f64, spread: f64) -> f64 {
        median * (self.0.sample::<f64, _>(StandardNormal) * spread).exp()
    }

    /// `choices` must not be empty.
    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }

    /// Favours the front of `choices`, as real categories are seldom even.
    pub fn pick_skewed<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.skewed(choices.len())]
    }

    /// Below `size`, and more often low than high.
    pub fn skewed(&mut self, size: usize) -> usize {
        (self.unit().powi(2) * size as f64) as usize
    }

    /// The probability that [`Self::skewed`] gives `index`.
    pub fn skewed_share(index: usize, size: usize) -> f64 {
        ((index + 1) as f64 / size as f64).sqrt() - (index as f64 / size as f64).sqrt()
    }

    /// An index into running totals, in proportion to each one's own share.
    pub fn weighted(&mut self, running_totals: &[f64]) -> usize {
        let point = self.unit() * running_totals.last().copied().unwrap_or_default();
        running_totals.partition_point(|total| *total <= point).min(running_totals.len().saturating_sub(1))
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        rand::seq::SliceRandom::shuffle(items, &mut self.0);
    }

    pub fn chars_from(&mut self, alphabet: &str, length: usize) -> String {
        (0..length).map(|_| char::from(*self.pick(alphabet.as_bytes()))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shuffle_visits_every_place_once() {
        for size in [1, 2, 3, 17, 256, 1000] {
            let mut places: Vec<_> = (0..size).map(|index| Address::root(size).shuffle(index, size)).collect();
            places.sort_unstable();
            assert_eq!(places, (0..size).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_stream_depends_only_on_its_address() {
        let draw = |column: &str, row| Address::root(1).named(column).at(row).stream().bits();
        assert_eq!(draw("a", 7), draw("a", 7));
        assert_ne!(draw("a", 7), draw("b", 7));
        assert_ne!(draw("a", 7), draw("a", 8));
    }
}
