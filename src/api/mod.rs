//! The Rust API.

mod factory;
mod seeder;

pub use self::factory::{Factory, FactoryBuilder, Record};
pub use self::seeder::Seeder;
