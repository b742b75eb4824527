//! Profiles.

mod examples;
mod generators;
mod limits;
mod mistakes;
mod passwords;
mod plan;
mod resources;
mod sources;
mod tables;
