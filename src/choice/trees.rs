//! General trees of a given size and height, as a grammar of brackets.

use super::{Bias, Grammar, Target, nested_search, tune};
use crate::core::random::Stream;

const EFFORT: u64 = 20_000_000;

pub struct Trees {
    pub grammar: Grammar,
    pub target: Target,
    pub bias: Bias,
    size: u32,
    height: u32,
}

impl Trees {
    /// The height counts levels. It is at most the size, and above 1 unless the size is 1.
    pub fn new(size: u32, height: u32) -> Option<Self> {
        let grammar = Grammar::new("node", |_| Ok(vec![("({node*})".into(), 1.0)])).ok()?;
        let target = Target { length: Some(2 * size..=2 * size), depth: Some(height..=height) };
        Some(Self { bias: tune(&grammar, &target), grammar, target, size, height })
    }

    /// Each node's parent, which comes before it. The root is the first, and its own.
    pub fn grow(&self, stream: &mut Stream) -> Vec<u32> {
        let Some(brackets) = nested_search(&self.grammar, &self.target, &self.bias, EFFORT, stream) else {
            return self.graft(stream);
        };
        let (mut parents, mut open) = (Vec::new(), Vec::new());
        for bracket in brackets.bytes() {
            if bracket == b')' {
                open.pop();
            } else {
                parents.push(open.last().copied().unwrap_or(0));
                open.push(parents.len() as u32 - 1);
            }
        }
        parents
    }

    /// For a shape that the search cannot reach: a path of the full height, with the other nodes anywhere above its end.
    fn graft(&self, stream: &mut Stream) -> Vec<u32> {
        let mut parents: Vec<_> = (0..self.height).map(|node| node.saturating_sub(1)).collect();
        let mut fertile: Vec<_> = (0..self.height - 1).map(|node| (node, node + 1)).collect();
        for node in self.height..self.size {
            let (parent, level) = *stream.pick(&fertile);
            parents.push(parent);
            fertile.extend((level + 1 < self.height).then_some((node, level + 1)));
        }
        parents
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::choice::Choices;
    use crate::core::random::Address;

    #[test]
    fn a_record_replays_to_the_same_tree_whatever_the_stream() {
        let trees = Trees::new(30, 5).unwrap();
        for seed in 0..20 {
            let first =
                trees.grammar.derive(&trees.target, Choices::new(&trees.bias, &[], &mut Address::root(seed).stream()));
            let again = trees.grammar.derive(
                &trees.target,
                Choices::new(&Bias::default(), &first.decisions, &mut Address::root(99).stream()),
            );
            assert_eq!((first.text, first.decisions), (again.text, again.decisions));
        }
    }

    #[test]
    fn extreme_shapes_are_exact_too() {
        for (size, height) in [(1, 1), (2, 2), (12, 12), (12, 2), (40, 7)] {
            let (trees, stream) = (Trees::new(size, height).unwrap(), &mut Address::root(1).stream());
            for parents in [trees.grow(stream), trees.graft(stream)] {
                let levels = |node: u32| {
                    std::iter::successors(Some(node), |node| (*node > 0).then(|| parents[*node as usize])).count()
                };
                assert_eq!((parents.len(), (0..size).map(levels).max()), (size as usize, Some(height as usize)));
            }
        }
    }
}
