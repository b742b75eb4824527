//! `seedbed demo`: a small shop in SQLite, and a lookalike of it.

use super::render::{cell, counted, grid};
use crate::commands::report::ReportOptions;
use crate::commands::seed::SeedOptions;
use crate::commands::{self, RowOptions, TargetOptions};
use crate::core::error::{Error, Result};
use crate::core::progress::Unwatched;
use crate::db::{self, Access, Location};

const SHOP: &str = include_str!("../../fixtures/demo.sql");

const VIEWS: [(&str, &str); 4] = [
    ("Customers are made up", "SELECT name, email FROM customers ORDER BY id LIMIT 5"),
    (
        "Products keep their categories and their range of prices",
        "SELECT p.name, c.name, printf('%.2f', price) FROM products p JOIN categories c ON c.id = category_id ORDER BY p.id LIMIT 5",
    ),
    (
        "Orders ship after they are placed",
        "SELECT date(placed_at), date(shipped_at), status FROM orders ORDER BY id LIMIT 5",
    ),
    (
        "The statistics hold",
        "SELECT 'orders per customer', round(count(*) * 1.0 / (SELECT count(*) FROM customers), 1) FROM orders
         UNION ALL SELECT 'orders delivered', round(avg(status = 'delivered') * 100) || '%' FROM orders
         UNION ALL SELECT 'days to ship', round(avg(julianday(shipped_at) - julianday(placed_at)), 1) FROM orders
         UNION ALL SELECT 'mean quantity', round(avg(quantity), 1) FROM order_items",
    ),
];

pub fn run() -> Result<String> {
    let folder =
        tempfile::tempdir().map_err(|error| Error::fatal(format!("cannot make a temporary folder: {error}")))?;
    let [source, target] = ["shop.db", "lookalike.db"].map(|name| folder.path().join(name).display().to_string());
    let open = |path: &str, access| db::open_writer(&Location::parse(path)?, access);
    open(&source, Access::Create)?.execute(SHOP)?;
    let (address, from) = (target.clone(), Some(source.clone()));
    let options = SeedOptions {
        target: TargetOptions { address, source: from, create: true, ..Default::default() },
        rows: RowOptions { scale: Some(2.0), seed: Some(1), ..RowOptions::default() },
        ..SeedOptions::default()
    };
    let report = commands::seed::run(&options, &Unwatched)?;
    let comparison =
        ReportOptions { source: source.clone(), target: target.clone(), read: options.read, is_slice: false };

    let rows = counted(report.tables.iter().map(|table| table.rows).sum(), "row");
    let mut parts = vec![format!(
        "Built a small shop in SQLite, then ran:\n\n  seedbed seed lookalike.db --from shop.db --create --scale 2\n\nIt added {rows} to {} in {:.1} s.",
        counted(report.tables.len() as u64, "table"),
        report.seconds
    )];
    let (mut source, mut target) = (open(&source, Access::Read)?, open(&target, Access::Read)?);
    for (title, sql) in VIEWS {
        let (real, made) = (source.query(sql)?, target.query(sql)?);
        let width = real.first().map_or(0, Vec::len);
        let mut header = vec![String::new(); 2 * width + 1];
        (header[0], header[width + 1]) = ("shop.db".into(), "lookalike.db".into());
        let header = header.into_iter();
        let side = |row: &[_]| row.iter().map(|value| cell(&ToString::to_string(value))).collect::<Vec<_>>();
        let lines = real.iter().zip(&made).map(|(real, made)| [side(real), vec!["│".into()], side(made)].concat());
        parts.push(format!("{title}\n{}", grid(header.collect(), lines, &[])));
    }
    let mut assessment = commands::report::run(&comparison, &Unwatched)?;
    (assessment.source, assessment.target) = ("shop.db".into(), "lookalike.db".into());
    let page = std::env::temp_dir().join(format!("seedbed-demo-{:08x}.html", rand::random::<u32>()));
    super::report::write(&assessment, &page)?;

    parts.push(
        "Try it on a database of your own, without writing to it:\n\n  seedbed seed postgres://localhost/dev --dry-run"
            .into(),
    );
    parts.push(format!(
        "`seedbed report shop.db lookalike.db` says: {}",
        super::report::verdict(&assessment, Some(&page))
    ));
    Ok(parts.join("\n\n"))
}
