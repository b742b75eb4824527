//! Sharing an exact number of rows among parents, in proportion to their weights.

use rayon::prelude::*;

const BLOCK: usize = 1 << 14;
/// A prime, so that the repeats do not line up with anything else.
const PATTERN: usize = 16_381;
/// The weight of a parent that should get children only when the others are full.
pub const RELUCTANT: f32 = 1e-6;

#[derive(Debug, Default)]
pub struct Families {
    /// Where each parent's run of slots ends.
    ends: Vec<u32>,
    /// The parent of every so many slots, which leaves only a few to search.
    signposts: Vec<u32>,
    /// The logarithm of the distance between signposts.
    spacing: u32,
    /// Where there are very many, most are one pattern again and again. `ends` are then of those after the repeats.
    repeated: Option<Box<Repeated>>,
}

#[derive(Debug)]
struct Repeated {
    pattern: Families,
    /// Of all the repeats together.
    parents: usize,
    slots: u64,
}

impl Families {
    /// A parent of weight 0 gets nothing, a reluctant one up to `most`, and the others from `least` to `most`.
    /// Slots that do not fit are left out.
    pub fn apportion(weights: &[f32], slots: u64, least: u64, most: u64) -> Self {
        Self::apportion_within(weights, slots, least, |_| most)
    }

    /// As [`Self::apportion`], in time and memory that do not grow with the parents. None if there are too few to gain.
    pub fn apportion_repeating(
        parents: usize,
        weight: impl Fn(usize) -> f32,
        slots: u64,
        least: u64,
        most: u64,
    ) -> Option<Self> {
        let repeats = (parents / PATTERN).checked_sub(1).filter(|repeats| *repeats >= 3)?;
        let each = (u128::from(slots) * PATTERN as u128 / parents as u128) as u64;
        let weights: Vec<_> = (0..parents - repeats * PATTERN).map(weight).collect();
        let pattern = Self::apportion(&weights[..PATTERN], each, least, most);
        let repeated = Repeated { parents: repeats * PATTERN, slots: repeats as u64 * pattern.slots(), pattern };
        let rest = Self::apportion(&weights, slots - repeated.slots, least, most);
        (repeated.slots > 0 && repeated.slots + rest.slots() == slots)
            .then(|| Self { repeated: Some(Box::new(repeated)), ..rest })
    }

    /// The parents and the slots that come before `ends`.
    #[inline(always)]
    fn before(&self) -> (usize, u64) {
        self.repeated.as_ref().map_or((0, 0), |own| (own.parents, own.slots))
    }

    /// With a limit of its own for each parent.
    pub fn apportion_within(weights: &[f32], slots: u64, least: u64, most: impl Fn(usize) -> u64 + Sync) -> Self {
        let most = |parent: usize| if weights[parent] > 0.0 { most(parent).min(slots) } else { 0 };
        let room: u64 = (0..weights.len()).map(most).sum();
        let slots = slots.min(room);
        let willing = weights.iter().filter(|weight| **weight > RELUCTANT).count() as u64;
        let least = least.min(slots / willing.max(1));
        let share = |parent: usize, scale: f64| {
            let least = if weights[parent] > RELUCTANT { least as f64 } else { 0.0 };
            (f64::from(weights[parent]) * scale).max(least).min(most(parent) as f64)
        };
        // Summed in fixed blocks, so that the result does not depend on the threads.
        let total = |scale: f64| {
            let block = |block: usize| {
                (block * BLOCK..weights.len().min((block + 1) * BLOCK)).map(|parent| share(parent, scale)).sum::<f64>()
            };
            (0..weights.len().div_ceil(BLOCK)).into_par_iter().map(block).collect::<Vec<_>>().iter().sum::<f64>()
        };
        let (mut low, mut high) = (1e-15_f64, 1e20_f64);
        let mut guess = slots as f64 / weights.iter().map(|weight| f64::from(*weight)).sum::<f64>();
        for step in 0..80 {
            // Rescaling is quick while few families are at a limit, and halving the interval always gets there.
            let middle = if step < 24 && low < guess && guess < high { guess } else { (low * high).sqrt() };
            let reached = total(middle);
            let is_near = (reached - slots as f64).abs() < 0.25;
            *(if reached < slots as f64 && !is_near { &mut low } else { &mut high }) = middle;
            if is_near {
                break;
            }
            guess = middle * slots as f64 / reached;
        }
        // Rounding the running total keeps each family within one row of its share.
        let (mut exact, mut given, mut to_come) = (0.0, 0, room);
        let end = |parent: usize| {
            (exact, to_come) = (exact + share(parent, high), to_come - most(parent));
            let needed = slots.saturating_sub(to_come);
            given = (exact.round() as u64).max(needed).min(slots).clamp(given, given + most(parent));
            given as u32
        };
        Self::ending_at((0..weights.len()).map(end).collect())
    }

    pub fn of_sizes(sizes: &[usize]) -> Self {
        let ends = sizes.iter().scan(0, |end, size| {
            *end += *size as u32;
            Some(*end)
        });
        Self::ending_at(ends.collect())
    }

    fn ending_at(ends: Vec<u32>) -> Self {
        let slots = ends.last().map_or(0, |end| u64::from(*end));
        let (spacing, mut parent) = ((slots / ends.len().max(1) as u64).max(1).ilog2(), 0);
        let signpost = |post: u64| {
            parent += ends[parent..].iter().take_while(|end| u64::from(**end) <= post << spacing).count();
            parent as u32
        };
        Self { signposts: (0..(slots >> spacing) + 2).map(signpost).collect(), spacing, ends, repeated: None }
    }

    /// The slots of one parent; none if it came after they were laid out.
    pub fn slots_of(&self, parent: usize) -> std::ops::Range<u64> {
        let (parents, slots) = self.before();
        if let Some(Repeated { pattern, .. }) = self.repeated.as_deref().filter(|_| parent < parents) {
            return shifted(pattern.slots_of(parent % PATTERN), (parent / PATTERN) as u64 * pattern.slots());
        }
        let start = || (parent - parents).checked_sub(1).map_or(0, |previous| self.ends[previous]);
        self.ends.get(parent - parents).map_or(0..0, |end| shifted(start().into()..(*end).into(), slots))
    }

    pub fn size(&self, parent: usize) -> u32 {
        let slots = self.slots_of(parent);
        (slots.end - slots.start) as u32
    }

    pub fn parents(&self) -> usize {
        self.before().0 + self.ends.len()
    }

    pub fn largest(&self) -> u32 {
        let own = (self.before().0..self.parents()).map(|parent| self.size(parent));
        own.chain(self.repeated.iter().map(|own| own.pattern.largest())).max().unwrap_or(0)
    }

    /// The first slot from this one on that starts a family, or that is past them all.
    pub fn boundary(&self, slot: u64) -> u64 {
        self.family_of(slot).filter(|(_, slots)| slots.start < slot).map_or(slot, |(_, slots)| slots.end)
    }

    pub fn slots(&self) -> u64 {
        self.before().1 + self.ends.last().map_or(0, |end| u64::from(*end))
    }

    /// The parent that a slot belongs to, and the slot's number within the family, from 0.
    pub fn locate(&self, slot: u64) -> Option<(usize, u64)> {
        self.family_of(slot).map(|(parent, slots)| (parent, slot - slots.start))
    }

    #[inline(always)]
    pub fn family_of(&self, slot: u64) -> Option<(usize, std::ops::Range<u64>)> {
        let (families, parents, slots) = match self.repeated.as_deref() {
            None => return self.own_family_of(slot),
            Some(Repeated { pattern, slots, .. }) if slot < *slots => {
                let repeat = slot as u32 / pattern.ends[PATTERN - 1];
                (pattern, repeat as usize * PATTERN, u64::from(repeat * pattern.ends[PATTERN - 1]))
            }
            Some(repeated) => (self, repeated.parents, repeated.slots),
        };
        families.own_family_of(slot - slots).map(|(parent, own)| (parents + parent, shifted(own, slots)))
    }

    #[inline(always)]
    fn own_family_of(&self, slot: u64) -> Option<(usize, std::ops::Range<u64>)> {
        let post = (slot >> self.spacing) as usize;
        let (last, first) = (*self.signposts.get(post.checked_add(1)?)? as usize, self.signposts[post] as usize);
        let is_before = |end: &u32| u64::from(*end) <= slot;
        // Counting a few takes no branch that could be mispredicted.
        let near = self.ends[first..].first_chunk::<4>().filter(|_| last - first <= 4);
        let count = |near: &[u32; 4]| near.iter().filter(|end| is_before(end)).count();
        let parent = first + near.map_or_else(|| self.ends[first..last].partition_point(is_before), count);
        let start = parent.checked_sub(1).map_or(0, |previous| u64::from(self.ends[previous]));
        Some((parent, start..(*self.ends.get(parent)?).into()))
    }
}

fn shifted(slots: std::ops::Range<u64>, by: u64) -> std::ops::Range<u64> {
    slots.start + by..slots.end + by
}

#[cfg(test)]
#[test]
fn repeated_families_cover_every_slot_once() {
    let (parents, slots) = (5 * PATTERN + 77, 230_001);
    let families = Families::apportion_repeating(parents, |parent| (parent % 7 + 1) as f32, slots, 1, 9).unwrap();
    let mut next = 0;
    for parent in 0..parents {
        let own = families.slots_of(parent);
        assert!(own.start == next && (1..=9).contains(&own.clone().count()));
        assert!(own.clone().all(|slot| families.family_of(slot) == Some((parent, own.clone()))));
        next = own.end;
    }
    assert_eq!((next, families.slots(), families.parents(), families.family_of(slots)), (slots, slots, parents, None));
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn every_slot_is_given_out_within_the_limits(
        weights in proptest::collection::vec(proptest::prop_oneof![0.0..=0.0_f32, 0.01..1.0_f32, 1.0..400.0_f32], 1..40),
        (slots, most) in (0..200_u64, 1..9_u64),
    ) {
        let families = Families::apportion(&weights, slots, 1, most);
        let usable = weights.iter().filter(|weight| **weight > 0.0).count() as u64;
        assert_eq!(families.slots(), slots.min(usable * most));
        for (parent, number) in (0..families.slots()).filter_map(|slot| families.locate(slot)) {
            assert!(weights[parent] > 0.0 && number < most);
        }
    }
}
