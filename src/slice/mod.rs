//! A small, whole piece of a source's real rows, with the people replaced.
//!
//! `selection.rs` finds the rows by their keys. They are then read again in batches, and each batch is masked.

mod common_values;
mod masks;
mod reading;
mod rows;
mod secret;
mod selection;
mod shifting;
mod stand_ins;
mod table_masker;
mod table_selection;

pub use self::rows::MaskedRows;
pub use self::secret::Secret;
pub use self::selection::{Amount, Selection, SliceScope, Start};
