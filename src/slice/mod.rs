//! A small, whole piece of a source's real rows, with the people replaced.
//!
//! `selection.rs` finds the rows by their keys. They are then read again in batches, and each batch is masked.

mod masks;
mod reading;
mod rows;
mod secret;
mod selection;
mod stand_ins;

pub use self::rows::MaskedRows;
pub use self::secret::Secret;
pub use self::selection::{Amount, Selection, SliceScope, Start};
