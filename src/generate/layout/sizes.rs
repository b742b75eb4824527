//! How many children each row of a parent is to have.

use rayon::prelude::*;

use crate::core::random::Address;
use crate::core::value::Value;
use crate::generate::calibration::spread_within;
use crate::generate::parent_columns::{ParentColumns, read_stored};
use crate::model::Node;
use crate::plan::Program;
use crate::schema::TableId;

/// The size of a parent that a rule forbids to have children.
pub const BARREN: f32 = -1.0;

/// A family's tree only ranks the parents. The sizes themselves are the source's, dealt out in that order, so that
/// the fan-out is kept exactly.
pub fn size_families(program: &Program, id: TableId, seed: u64, parents: &mut [ParentColumns]) {
    let (table, rows) = (&program.tables[id], parents[id].len());
    if parents[id].sizes.first().is_some_and(|sizes| sizes.len() == rows) {
        return;
    }
    parents[id].sizes.clear();
    for family in table.learned.iter().flat_map(|learned| &learned.families) {
        let address = Address::root(seed).named(&family.name).at(rows as u64);
        let read = |term: usize, place: u32| {
            let path = table.terms[term].as_ref();
            path.map_or(Value::Unset, |path| read_stored(&path.hops, path.field, id, place as usize, parents))
        };
        let leaf = |place: u32| {
            let stream = &mut address.at(place.into()).stream();
            family
                .tree
                .as_ref()
                .map_or(0, |tree| tree.place_of_leaf(|term| program.as_in_source(read(term, place)), stream))
        };
        let leaves: Vec<_> = (0..rows as u32).into_par_iter().map(leaf).collect();
        let quantiles = spread_within(&leaves, address);
        let rank = |place: u32| {
            let read = |term: usize| read(term, place);
            let stream = &mut address.named("ties").at(place.into()).stream();
            let odds = family.tree.as_ref().and_then(|tree| {
                if let Node::Leaf(odds) = &tree.0[leaves[place as usize]] { Some(odds) } else { None }
            });
            let is_barren = family
                .barren
                .iter()
                .any(|(term, test)| Some(read(*term)).is_some_and(|value| !value.is_unset() && test.passes(&value)));
            let drawn = odds.map_or(0, |odds| odds.at(quantiles[place as usize].into()));
            // Where sizes tie, a parent whose like have more children comes later.
            let lean = odds.map_or(0.0, |odds| odds.share(|size| size > drawn) - odds.share(|size| size < drawn));
            (if is_barren { BARREN } else { drawn as f32 }, (lean + 0.2 * stream.unit()) as f32, place)
        };
        let mut ranked: Vec<_> = (0..rows as u32).into_par_iter().map(rank).collect();
        ranked.par_sort_by(|left, right| left.0.total_cmp(&right.0).then(left.1.total_cmp(&right.1)));
        let mut sizes = vec![BARREN; rows];
        for (rank, (_, _, place)) in ranked.into_iter().enumerate().filter(|(_, (size, ..))| *size != BARREN) {
            sizes[place as usize] = family.sizes.at((rank as f64 + 0.5) / rows as f64) as f32;
        }
        parents[id].sizes.push(sizes);
    }
}
