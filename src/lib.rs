//! Fills a PostgreSQL, MySQL/MariaDB or SQLite database with valid, realistic rows.
//!
//! This is the library behind the `seedbed` command, for seeding from a Rust test:
//!
//! ```
//! # use sqlx::{Connection, Executor};
//! # let folder = tempfile::tempdir()?;
//! # let url = format!("sqlite:{}", folder.path().join("shop.db").display());
//! # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
//! #     sqlx::SqliteConnection::connect(&format!("{url}?mode=rwc")).await?.execute(include_str!("../fixtures/shop.sql")).await
//! # })?;
//! let summary = seedbed::Seeder::new(&url).rows(20).table_rows("orders", 50).seed(1).run()?;
//!
//! assert_eq!(summary.rows("customers"), Some(20));
//! assert_eq!(summary.rows("orders"), Some(50));
//!
//! // Or single rows, inside a transaction of the test's own.
//! # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
//! use sqlx::Row;
//! let factory = seedbed::Factory::open(&url)?;
//! let mut connection = sqlx::SqliteConnection::connect(&url).await?;
//! let mut transaction = connection.begin().await?;
//! let values = serde_json::json!({ "status": "shipped", "order_items": 3 });
//! let order = factory.make(&mut *transaction, "orders", values).await?;
//!
//! assert_eq!(order.get::<String, _>("status"), "shipped");
//! assert_eq!(order.children("order_items").len(), 3);
//! # Ok::<(), Box<dyn std::error::Error>>(()) })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod api;
mod choice;
mod cli;
mod commands;
mod conventions;
mod core;
mod db;
mod design;
mod dialect;
mod factory;
mod generate;
mod items;
mod learn;
mod model;
mod plan;
mod privacy;
mod profile;
mod report;
mod routines;
mod schema;

mod sink;
mod slice;
mod solve;

pub use self::api::{Factory, FactoryBuilder, Record, Seeder};
/// The `seedbed` command. Not part of the library's API.
#[doc(hidden)]
pub use self::cli::main as __main;
pub use self::commands::Summary;
pub use self::core::error::Error;
pub use self::db::caller::Connection;
