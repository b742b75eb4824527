//! Choosing the rows that a test needs: those that cover every case, and those that make a query return something.

pub mod cover;
pub mod goals;
pub mod query;
