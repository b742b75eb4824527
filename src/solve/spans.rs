//! A set of ticks, held as sorted, disjoint, inclusive spans.

use crate::core::random::Stream;

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Spans(Vec<(i64, i64)>);

impl Spans {
    pub fn between(low: i64, high: i64) -> Self {
        Self(if low <= high { vec![(low, high)] } else { Vec::new() })
    }

    pub fn all() -> Self {
        Self::between(i64::MIN, i64::MAX)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn first(&self) -> Option<i64> {
        self.0.first().map(|span| span.0)
    }

    pub fn last(&self) -> Option<i64> {
        self.0.last().map(|span| span.1)
    }

    /// The first and the last tick of each span.
    pub fn ends(&self) -> impl Iterator<Item = i64> {
        self.0.iter().flat_map(|(low, high)| [*low, *high])
    }

    pub fn contains(&self, tick: i64) -> bool {
        self.0.iter().any(|(low, high)| (*low..=*high).contains(&tick))
    }

    pub fn size(&self) -> u64 {
        self.0.iter().fold(0, |size: u64, (low, high)| size.saturating_add(high.abs_diff(*low)).saturating_add(1))
    }

    pub fn nth(&self, mut index: u64) -> Option<i64> {
        for (low, high) in &self.0 {
            if index <= high.abs_diff(*low) {
                return low.checked_add_unsigned(index);
            }
            index -= high.abs_diff(*low) + 1;
        }
        None
    }

    pub fn nth_from_end(&self, index: u64) -> Option<i64> {
        let mirrored = Self(self.0.iter().rev().map(|(low, high)| (!high, !low)).collect());
        mirrored.nth(index).map(|tick| !tick)
    }

    pub fn intersect(&self, other: &Self) -> Self {
        let overlaps = self.0.iter().flat_map(|a| other.0.iter().map(|b| (a.0.max(b.0), a.1.min(b.1))));
        Self(overlaps.filter(|(low, high)| low <= high).collect())
    }

    pub fn within(&self, low: i64, high: i64) -> Self {
        self.intersect(&Self::between(low, high))
    }

    pub fn union(&self, other: &Self) -> Self {
        let mut spans: Vec<_> = self.0.iter().chain(&other.0).copied().collect();
        spans.sort_unstable();
        spans.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1.saturating_add(1);
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        Self(spans)
    }

    pub fn nearest(&self, tick: i64) -> Option<i64> {
        self.0.iter().map(|(low, high)| tick.clamp(*low, *high)).min_by_key(|near| near.abs_diff(tick))
    }

    pub fn any(&self, stream: &mut Stream) -> Option<i64> {
        self.nth(stream.bits() % self.size().max(1))
    }

    /// A tick within `reach` of the member nearest to `tick`.
    pub fn around(&self, tick: i64, reach: i64, stream: &mut Stream) -> Option<i64> {
        let centre = self.nearest(tick)?;
        self.within(centre.saturating_sub(reach), centre.saturating_add(reach)).any(stream)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counting_skips_the_gaps() {
        let spans = Spans::between(10, 11).union(&Spans::between(1, 2)).union(&Spans::between(3, 3));
        assert_eq!(
            (0..6).map(|index| spans.nth(index)).collect::<Vec<_>>(),
            [Some(1), Some(2), Some(3), Some(10), Some(11), None]
        );
        assert_eq!((spans.size(), spans.nearest(8)), (5, Some(10)));
        assert_eq!(Spans::all().size(), u64::MAX);
    }
}
