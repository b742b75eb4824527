//! Values, addressed randomness, errors, progress and statistics.

pub mod background;
pub mod batch;
pub mod error;
pub mod progress;
pub mod random;
pub mod stats;
pub mod value;
