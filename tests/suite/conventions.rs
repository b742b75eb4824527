//! What applications expect of their rows, though no constraint says so.

use crate::support::{Database, ENGINES, Engine, Outcome, command, seedbed};

fn seeded(engine: Engine, sql: &str, options: &str) -> Database {
    let database = Database::new(engine, sql);
    database.seed(options).succeeds();
    database
}

#[track_caller]
fn has_none(database: &Database, faults: &[&str]) {
    for fault in faults {
        assert_eq!(database.count(fault), 0, "{fault}");
    }
}

#[test]
fn a_nested_set_encloses_its_descendants_also_after_a_second_run() {
    for engine in ENGINES {
        let sql = "CREATE TABLE menus (id int PRIMARY KEY, parent_id int, lft int NOT NULL, rgt int NOT NULL UNIQUE, depth int, CHECK (lft < rgt))";
        let database = seeded(engine, sql, "--rows 40");
        database.seed("--rows 25").succeeds();
        assert!(database.count("menus WHERE depth > 1") > 0);
        has_none(
            &database,
            &[
                "menus c JOIN menus p ON p.id = c.parent_id WHERE c.lft <= p.lft OR c.rgt >= p.rgt OR c.depth <> p.depth + 1",
                "menus p WHERE rgt - lft + 1 <> 2 * (SELECT count(*) FROM menus c WHERE c.lft BETWEEN p.lft AND p.rgt)",
            ],
        );
    }
}

#[test]
fn paths_hang_under_the_root_that_is_there() {
    let database = seeded(
        Engine::Postgres,
        "CREATE TABLE nodes (id serial PRIMARY KEY, path text NOT NULL UNIQUE, depth int NOT NULL, numchild int NOT NULL);
         INSERT INTO nodes (path, depth, numchild) VALUES ('0001', 1, 0);
         CREATE TABLE units (id serial PRIMARY KEY, ancestry text, ancestry_depth int NOT NULL)",
        "--rows 50",
    );
    has_none(
        &database,
        &[
            "nodes WHERE path NOT LIKE '0001%' OR length(path) <> 4 * depth",
            "nodes p WHERE numchild <> (SELECT count(*) FROM nodes WHERE left(path, -4) = p.path)",
            "units c WHERE ancestry IS NOT NULL AND NOT EXISTS (SELECT FROM units p
           WHERE concat_ws('/', p.ancestry, p.id) = c.ancestry AND p.ancestry_depth + 1 = c.ancestry_depth)",
        ],
    );
}

#[test]
fn no_row_of_a_tree_is_hidden() {
    let sql = "CREATE TABLE menus (id int PRIMARY KEY, lft int NOT NULL, rgt int NOT NULL, is_visible boolean NOT NULL,
                 hide_in_footer boolean NOT NULL, is_featured boolean NOT NULL)";
    for engine in ENGINES {
        let database = seeded(engine, sql, "--rows 60");
        has_none(&database, &["menus WHERE NOT is_visible OR hide_in_footer"]);
        assert!((1..60).contains(&database.count("menus WHERE is_featured")), "{engine:?}");
    }
}

#[test]
fn a_closure_table_pairs_each_row_with_its_ancestors() {
    for (engine, parent) in ENGINES.into_iter().zip(["parent_id int", "parent_id int", "name text"]) {
        let sql = format!(
            "CREATE TABLE tags (id int PRIMARY KEY, {parent});
             CREATE TABLE tag_hierarchies (ancestor_id int NOT NULL, descendant_id int NOT NULL, generations int NOT NULL,
               PRIMARY KEY (ancestor_id, descendant_id))"
        );
        let database = seeded(engine, &sql, "--rows 60");
        database.seed("--rows 10").succeeds();
        assert_eq!(database.count("tag_hierarchies WHERE generations = 0 AND ancestor_id = descendant_id"), 70);
        assert!(database.count("tag_hierarchies WHERE generations = 2") > 0, "{engine:?}");
        has_none(
            &database,
            &["tag_hierarchies a JOIN tag_hierarchies b ON a.descendant_id = b.ancestor_id
            WHERE NOT EXISTS (SELECT 1 FROM tag_hierarchies c WHERE c.ancestor_id = a.ancestor_id
              AND c.descendant_id = b.descendant_id AND c.generations = a.generations + b.generations)"],
        );
        if parent.starts_with("parent") {
            let steps = database.count(
                "tag_hierarchies JOIN tags ON id = descendant_id WHERE parent_id = ancestor_id AND generations = 1",
            );
            assert_eq!(steps, database.count("tags WHERE parent_id <> id"));
        }
    }
}

const INVOICES: &str = "CREATE TABLE products (id int PRIMARY KEY, title varchar(80) NOT NULL);
    CREATE TABLE invoices (id int PRIMARY KEY, currency char(3) NOT NULL, subtotal decimal(12, 2) NOT NULL, vat decimal(12, 2) NOT NULL,
      discount decimal(12, 2), total decimal(12, 2) NOT NULL, invoice_items_count int NOT NULL);
    CREATE TABLE invoice_items (id int PRIMARY KEY, invoice_id int NOT NULL, product_id int NOT NULL, title varchar(80) NOT NULL,
      position int NOT NULL, qty int NOT NULL, unit_price decimal(12, 2) NOT NULL, amount decimal(12, 2) NOT NULL,
      FOREIGN KEY (invoice_id) REFERENCES invoices (id), FOREIGN KEY (product_id) REFERENCES products (id))";

#[test]
fn an_invoice_adds_up() {
    for engine in ENGINES {
        let database = seeded(engine, INVOICES, "--seed 1 --rows 25 --rows invoice_items=60");
        database.seed("--seed 2 --rows 25 --rows invoice_items=60").succeeds();
        has_none(
            &database,
            &[
                "invoice_items i JOIN products p ON p.id = product_id WHERE i.title <> p.title OR abs(amount - qty * unit_price) > 0.001",
                "invoices i WHERE invoice_items_count = 0 OR invoice_items_count <> (SELECT max(position) FROM invoice_items WHERE invoice_id = i.id)",
                "invoices i WHERE currency <> 'JPY' AND abs(subtotal - (SELECT sum(amount) FROM invoice_items WHERE invoice_id = i.id)) > 0.001",
                "invoices WHERE abs(total - (subtotal - discount + vat)) > 0.001 OR (currency = 'JPY' AND total <> round(total))",
            ],
        );
    }
}

#[test]
fn a_guess_is_shown_and_gives_way() {
    let database = Database::new(Engine::Sqlite, INVOICES);
    seedbed(&["plan", &database.url])
        .succeeds()
        .says("# columns.invoice_items_count = { expr")
        .says("a guess that it counts");
    database.seed_with("tables.invoices.columns.total.value = 7", "--rows 20").succeeds();
    has_none(&database, &["invoices WHERE total <> 7"]);
    database.seed_with("conventions = false", "--rows 20 --replace --yes").succeeds();
    assert!(database.count("invoices WHERE abs(total - (subtotal - discount + vat)) > 1") > 5);

    let checked = INVOICES.replace(
        "invoice_items_count int NOT NULL",
        "invoice_items_count int NOT NULL CHECK (invoice_items_count > 50)",
    );
    assert_eq!(seeded(Engine::Sqlite, &checked, "--rows 20").count("invoices"), 20);
}

#[test]
fn a_base_profile_gives_way_to_the_profile_and_the_constraints() {
    let database = Database::new(
        Engine::Sqlite,
        "CREATE TABLE t (a text NOT NULL, b text NOT NULL, c int NOT NULL CHECK (c > 5))",
    );
    let base = database.file(
        "base.toml",
        "[tables]\nt.columns = { a.value = 'x', b.value = 'x', c.value = 1, d.value = 1 }\ngone.columns.a.value = 1",
    );
    database.seed_with("tables.t.columns.b.value = 'y'", &format!("--rows 9 --base-profile {base}")).succeeds();
    assert_eq!(database.count("t WHERE a = 'x' AND b = 'y'"), 9);
}

#[test]
fn generic_references_resolve() {
    let sql = "CREATE TABLE django_content_type (id int PRIMARY KEY, app_label text, model text);
        INSERT INTO django_content_type VALUES (7, 'zoo', 'animal'), (8, 'zoo', 'gone');
        CREATE TABLE zoo_animal (id int PRIMARY KEY); CREATE TABLE zoo_keeper (id int PRIMARY KEY CHECK (id > 900));
        CREATE TABLE notes (content_type_id int NOT NULL REFERENCES django_content_type, object_id text NOT NULL);
        CREATE TABLE pins (sort text NOT NULL, thing int NOT NULL)";
    let database = Database::new(Engine::Postgres, sql);
    let profile =
        "tables.pins.columns.thing = { references = { A = 'zoo_animal.id', K = 'zoo_keeper.id' }, by = 'sort' }";
    database.seed_with(profile, "--rows 40").succeeds();
    assert_eq!(database.count("notes JOIN zoo_animal a ON a.id::text = object_id WHERE content_type_id = 7"), 40);
    let under =
        |sort: &str, table: &str| database.count(&format!("pins JOIN {table} ON id = thing WHERE sort = '{sort}'"));
    assert!(under("A", "zoo_animal") > 0 && under("A", "zoo_animal") + under("K", "zoo_keeper") == 40);
}

#[test]
fn rails_finds_its_classes() {
    let database = seeded(
        Engine::Sqlite,
        "CREATE TABLE ar_internal_metadata (key text PRIMARY KEY); CREATE TABLE users (id integer PRIMARY KEY, type text);
         CREATE TABLE terms (id integer PRIMARY KEY, type text NOT NULL);
         INSERT INTO terms VALUES (1, 'TicketUrgency'), (2, 'Colour');
         CREATE TABLE tickets (id integer PRIMARY KEY, author_id int NOT NULL, urgency_id int NOT NULL, state text NOT NULL DEFAULT 'fresh',
           ticket_from_id int, ticket_to_id int, updated_at timestamp)",
        "--rows 30",
    );
    has_none(&database, &["users WHERE type IS NOT NULL", "terms WHERE type NOT IN ('TicketUrgency', 'Colour')"]);
    has_none(&database, &["tickets WHERE updated_at IS NULL OR ticket_from_id NOT IN (SELECT id FROM tickets)"]);
    let joined = "tickets JOIN users u ON u.id = author_id JOIN terms t ON t.id = urgency_id";
    assert_eq!(database.count(&format!("{joined} WHERE t.type = 'TicketUrgency' AND state = 'fresh'")), 30);
}

const DEVISE: &str = "CREATE TABLE schema_migrations (version varchar(20) PRIMARY KEY);
    CREATE TABLE users (id int PRIMARY KEY, email varchar(99) NOT NULL UNIQUE, encrypted_password varchar(99) NOT NULL,
      admin boolean NOT NULL, reset_password_token varchar(99) UNIQUE, confirmed_at date, locked_at date, deleted_at date)";

#[test]
fn a_login_is_made_only_when_asked_for() {
    for engine in ENGINES {
        let database = Database::new(engine, DEVISE);
        let summary = database.seed("--rows 100 --login ann@example.com --json").succeeds().json();
        let hash = |email: &str| {
            database.column(&format!("SELECT encrypted_password FROM users WHERE email = '{email}'")).remove(0)
        };
        assert!(bcrypt::verify(summary["login"]["password"].as_str().unwrap(), &hash("ann@example.com")).unwrap());
        assert_eq!(
            database.count(
                "users WHERE email = 'ann@example.com' AND admin AND confirmed_at IS NOT NULL AND deleted_at IS NULL"
            ),
            1
        );
        assert!(database.count("users WHERE admin") < 15);
        has_none(
            &database,
            &[
                "users WHERE encrypted_password NOT LIKE '$2a$10$%' OR reset_password_token IS NOT NULL OR locked_at IS NOT NULL",
            ],
        );
        assert_eq!(database.number("SELECT count(DISTINCT encrypted_password) FROM users"), 100.0);

        database.seed("--rows 1 --login ann@example.com").exits(2).says("has that account already");
        let mut given = command(&["seed", &database.url, "--rows", "1", "--login", "bo@example.com"]);
        given.env("SEEDBED_PASSWORD", "correct horse");
        Outcome::of(given).succeeds().says("Log in as bo@example.com").never_says("horse");
        assert!(bcrypt::verify("correct horse", &hash("bo@example.com")).unwrap());
    }
    Database::new(Engine::Sqlite, INVOICES).seed("--login ann@example.com").exits(2).says("looks like one of users");
}

#[test]
fn replacing_what_migrations_made_is_warned_of() {
    let database = Database::new(
        Engine::Sqlite,
        &format!("{DEVISE}; CREATE TABLE plans (id int PRIMARY KEY); INSERT INTO plans VALUES (1)"),
    );
    database
        .seed("--replace --yes")
        .succeeds()
        .says("--replace deletes the rows of plans, which migrations may have made");
    database.seed("--replace --yes").succeeds().never_says("migrations may have made");
}

#[test]
fn a_factorys_row_is_a_tree_of_its_own() {
    let sql = "CREATE TABLE nodes (id integer PRIMARY KEY, path text NOT NULL UNIQUE, depth int NOT NULL, numchild int NOT NULL)";
    let database = Database::new(Engine::Sqlite, sql);
    seedbed(&["make", "nodes", "--count", "9", "--database", &database.url]).succeeds();
    assert_eq!(database.count("nodes WHERE length(path) = 4 AND depth = 1 AND numchild = 0"), 9);
}

#[test]
fn each_owner_has_one_default_and_an_order_is_paid_before_it_is_shipped() {
    let database = seeded(
        Engine::Postgres,
        "CREATE TABLE orders (id serial PRIMARY KEY, created_at timestamp NOT NULL, paid_at timestamp, shipped_at timestamp);
         CREATE TABLE labels (id serial PRIMARY KEY, order_id int NOT NULL REFERENCES orders, is_default boolean NOT NULL);
         CREATE UNIQUE INDEX ON labels (order_id) WHERE is_default",
        "",
    );
    assert_eq!(
        database.count("labels WHERE is_default") as f64,
        database.number("SELECT count(DISTINCT order_id) FROM labels")
    );
    assert!(database.count("orders WHERE shipped_at >= paid_at") > 20);
    has_none(&database, &["orders WHERE shipped_at < paid_at OR paid_at < created_at"]);
}
