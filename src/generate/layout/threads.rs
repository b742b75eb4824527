//! A table that refers to itself and is made in the order of time, as comments with replies are.

use std::collections::HashMap;

use super::TableLayout;
use super::tenants::NO_TENANT;
use crate::plan::Threads;

/// A parent's open place for a child.
struct Opening {
    parent: u32,
    level: usize,
}

impl TableLayout<'_> {
    /// Gives rows an earlier one of their group for a parent. Each row is open to as many children as the source's of its level have.
    pub(super) fn lay_out_threads(&mut self, Threads { link, under }: Threads) {
        let (own, stream) = (&self.plan.links[link], &mut self.pickers[link].address.named("threads").stream());
        let generations = own.learned.as_ref().map_or(&[][..], |learned| &learned.generations);
        let group = |slot: u64| match under {
            Some(under) => self.planned(under, slot).map(|(parent, _)| parent as u32),
            None if own.is_scoped => self.planned(0, slot).map(|(parent, _)| self.pickers[0].tenant_of(parent)),
            None => Some(NO_TENANT),
        };
        let (mut groups, mut owed) = (HashMap::<_, (Vec<Opening>, u32)>::new(), 0.0);
        let parent = |slot: u32| {
            let is_first = !groups.contains_key(&group(slot.into()));
            let (open, root) = groups.entry(group(slot.into())).or_insert_with(|| (Vec::new(), slot));
            owed += 1.0 - own.nulls;
            // A first row has none to follow, so the later ones make up for it.
            let taken = (!is_first && stream.chance(1.0 - own.nulls + owed / 10.0)).then(|| match open.len() {
                0 => Opening { parent: *root, level: 0 },
                count => open.swap_remove(stream.below(count)),
            });
            owed -= f64::from(taken.is_some());
            let level = taken.as_ref().map_or(0, |taken| taken.level + 1);
            let children = generations.get(level).map_or(0, |own| own.sizes.at(stream.unit()));
            open.extend((0..children).map(|_| Opening { parent: slot, level }));
            *root = if level == 0 { slot } else { *root };
            taken.map_or(slot, |taken| taken.parent)
        };
        self.thread_parents = (0..self.slots as u32).map(parent).collect();
    }

    /// The place of the row's parent in its own table, or None for a root. The outer None is for any other link or row.
    pub fn thread_parent(&self, link: usize, slot: u64) -> Option<Option<usize>> {
        let threads = self.plan.timeline.as_ref().and_then(|own| own.threads).map(|own| own.link);
        threads.or_else(|| self.plan.hierarchy.as_ref()?.link).filter(|own| *own == link)?;
        let parent = u64::from(*self.thread_parents.get(slot as usize)?);
        Some((parent != slot).then_some(self.first_new + parent as usize))
    }

    /// How many rows from `slot` on have no parent among themselves. None unless they are laid out in threads.
    pub(super) fn rows_between_replies(&self, slot: u64) -> Option<u64> {
        let later = self.thread_parents.get(slot as usize..).filter(|later| !later.is_empty())?;
        Some(later.iter().zip(slot..).take_while(|(parent, own)| !(slot..*own).contains(&u64::from(**parent))).count()
            as u64)
    }
}
