//! Evaluating expressions, and finding values that satisfy them.
//!
//! The evaluator is the only judge. Narrowing, picking and searching merely propose values to it.

mod distance;
mod document;
mod domain;
mod eval;
mod fold;
mod narrow;
mod pick;
mod repair;
mod search;
mod spans;
pub mod spell;

pub use distance::distance;
pub use domain::{Demand, Domain};
pub use eval::{Context, Verdict};
pub use fold::{Accumulator, Fold};
pub use narrow::static_domain;
pub use pick::Picker;
pub use repair::{CheckGroup, Variables};
pub use spans::Spans;
