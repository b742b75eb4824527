//! Numbers that stand for a group of the source's, so that no single one shows through.

use std::collections::HashSet;

use super::PrivacyFilter;
use super::filter::GROUP;
use crate::core::stats;

/// A number, and the sampled row that it is from.
pub type Point = (f64, u32);

pub fn sorted(points: impl IntoIterator<Item = Point>) -> Vec<Point> {
    let mut points: Vec<_> = points.into_iter().collect();
    points.sort_by(|left, right| left.0.total_cmp(&right.0));
    points
}

impl PrivacyFilter<'_> {
    /// The mean of a few neighbours of `place` in sorted points that are a group. The extremes are left out, as an
    /// outlier would show through, and so is the end that one party has to itself.
    pub fn inner_mean(&self, points: &[Point], place: usize) -> f64 {
        let (skipped, width) = (if points.len() >= 4 * GROUP { 2 } else { 1 }, (points.len() - 3).min(GROUP));
        let (first, last) = (points[0].1, points[points.len() - 1].1);
        let start = points.iter().take_while(|(_, row)| !self.are_apart(first, *row)).count().max(skipped);
        let end =
            points.len() - points.iter().rev().take_while(|(_, row)| !self.are_apart(last, *row)).count().max(skipped);
        let (start, end) = if start + width <= end { (start, end) } else { (skipped, points.len() - skipped) };
        let near = self.around(&points[start..end], place.clamp(start, end - 1) - start, width);
        // Where one party has all the inner points, their mean would be its own value.
        let near = if near.len() < width.min(3) { self.around(points, place, GROUP) } else { near };
        near.iter().sum::<f64>() / near.len() as f64
    }

    /// Each of the sorted points as the median of its group. Those that are left over are dropped.
    pub fn medians(&self, points: &[Point]) -> Vec<f64> {
        let median = |group: &[Point]| {
            let near = stats::sorted(self.around(group, group.len() / 2, GROUP));
            std::iter::repeat_n(near[near.len() / 2], group.len())
        };
        self.groups(points, (points.len() / 100).max(GROUP)).0.into_iter().flat_map(median).collect()
    }

    /// Cuts all of the sorted points into groups that are as small as they can be.
    pub fn smallest_groups<'p>(&self, points: &'p [Point]) -> Vec<&'p [Point]> {
        let (mut groups, rest) = self.groups(points, GROUP);
        let last = groups.pop().map_or(0, <[_]>::len) + rest.len();
        groups.push(&points[points.len() - last..]);
        groups
    }

    /// Up to `most` evenly spread places in sorted numbers, each with the mean of the group around it.
    pub fn quantiles(points: &[f64], most: usize) -> impl Iterator<Item = (usize, f64)> {
        let count = (points.len() / GROUP).min(most);
        let places = (0..count).map(move |group| (2 * group + 1) * points.len() / (2 * count));
        places.map(|place| (place, stats::mean(&points[place - GROUP / 2..=place + GROUP / 2])))
    }

    /// Cuts sorted points into groups of at least `size`, keeping equal points together. Also returns what is left over.
    fn groups<'p>(&self, mut points: &'p [Point], size: usize) -> (Vec<&'p [Point]>, &'p [Point]) {
        let mut groups = Vec::new();
        loop {
            let mut seen = vec![HashSet::new(); self.0.len()];
            let ends_group = |place: &usize| {
                let (point, row) = points[*place];
                for (seen, party) in seen.iter_mut().zip(&self.0).filter(|(seen, _)| seen.len() < GROUP) {
                    seen.insert(party.id(row));
                }
                place + 1 >= size
                    && seen.iter().all(|seen| seen.len() >= GROUP)
                    && points.get(place + 1).is_none_or(|next| next.0 != point)
            };
            let Some(last) = (0..points.len()).find(ends_group) else { return (groups, points) };
            groups.push(&points[..=last]);
            points = &points[last + 1..];
        }
    }

    /// Up to `count` of the sorted points nearest to `place`, no two of them from one party.
    fn around(&self, points: &[Point], place: usize, count: usize) -> Vec<f64> {
        let (mut below, mut above, mut picked) =
            (points[..place].iter().rev(), points[place..].iter(), Vec::<Point>::new());
        let outwards = std::iter::from_fn(|| Some([above.next(), below.next()]).filter(|pair| *pair != [None; 2]));
        for (point, row) in outwards.flatten().flatten() {
            if picked.iter().all(|(_, other)| self.are_apart(*row, *other)) {
                picked.push((*point, *row));
            }
            if picked.len() == count {
                break;
            }
        }
        picked.into_iter().map(|(point, _)| point).collect()
    }

    fn are_apart(&self, one: u32, other: u32) -> bool {
        self.0.iter().all(|party| party.id(one) != party.id(other))
    }
}
