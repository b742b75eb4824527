//! References that nobody declared.

use crate::support::{Database, ENGINES, Engine, assert_near, insert, seedbed};

const BLOG: &str = "
    CREATE TABLE users (id bigint PRIMARY KEY);
    CREATE TABLE posts (id bigint PRIMARY KEY, author_user_id bigint NOT NULL, parent_id bigint);
    CREATE TABLE likes (id bigint PRIMARY KEY, post_id int NOT NULL, likeable_type varchar(20) NOT NULL, likeable_id bigint NOT NULL);";

fn assert_consistent(blog: &Database) {
    assert_eq!(
        blog.count(
            "posts WHERE author_user_id NOT IN (SELECT id FROM users) OR parent_id NOT IN (SELECT id FROM posts)"
        ),
        0
    );
    let found = |label: &str, table: &str| {
        blog.count(&format!("likes WHERE likeable_type = '{label}' AND likeable_id IN (SELECT id FROM {table})"))
    };
    assert!(found("User", "users") > 0 && found("Post", "posts") > 0);
    assert_eq!(found("User", "users") + found("Post", "posts"), blog.count("likes"));
}

#[test]
fn names_and_type_columns_are_followed() {
    for engine in ENGINES {
        let (blog, copy) = (Database::new(engine, BLOG), Database::new(engine, ""));
        blog.seed("--rows 300 --rows users=4 --rows posts=9").succeeds();
        assert_consistent(&blog);
        copy.seed(&format!("--from {} --create", blog.url)).succeeds();
        assert_consistent(&copy);
        seedbed(&["inspect", &blog.url])
            .succeeds()
            .says("posts.author_user_id -> users")
            .says("likeable_id -> posts when likeable_type is 'Post'");
    }
}

#[test]
fn rows_refute_a_guess() {
    let blog = Database::new(
        Engine::Sqlite,
        &format!("{BLOG} INSERT INTO users VALUES (1); INSERT INTO posts VALUES (1, 700, NULL), (2, 800, 1)"),
    );
    seedbed(&["inspect", &blog.url]).succeeds().says("posts.parent_id -> posts").never_says("author_user_id");
}

#[test]
fn a_wrong_guess_never_fails_a_run() {
    for engine in ENGINES {
        let database = Database::new(
            engine,
            "CREATE TABLE users (id int PRIMARY KEY);
             CREATE TABLE badges (user_id int NOT NULL UNIQUE);
             CREATE TABLE cards (user_id int PRIMARY KEY);
             CREATE TABLE imports (user_id int NOT NULL CHECK (user_id > 5000));",
        );
        database.seed("--rows users=3 --rows badges=50 --rows cards=50 --rows imports=50").succeeds();
        database.seed("--skip users --rows 20").succeeds();
        assert_eq!(["badges", "cards", "imports"].map(|table| database.count(table)), [70; 3]);
    }
}

const CLUBS: &str = "
    CREATE TABLE clubs (id int PRIMARY KEY); CREATE TABLE people (id int PRIMARY KEY);
    CREATE TABLE seats (club int NOT NULL, person int NOT NULL, PRIMARY KEY (club, person),
        FOREIGN KEY (club) REFERENCES clubs (id), FOREIGN KEY (person) REFERENCES people (id));
    CREATE TABLE posts (id int PRIMARY KEY, club int NOT NULL, author int NOT NULL, editor int, reader int NOT NULL,
        FOREIGN KEY (club) REFERENCES clubs (id), FOREIGN KEY (author) REFERENCES people (id),
        FOREIGN KEY (editor) REFERENCES people (id), FOREIGN KEY (reader) REFERENCES people (id));";

/// Every author and editor has a seat in the post's club, but for the authors of three posts. A reader is anyone.
fn clubs(engine: Engine) -> Database {
    let post = |id: u32| {
        let (author, editor) =
            (if id < 3 { 99 } else { id % 120 }, if id % 7 < 3 { "NULL".into() } else { ((id % 120) ^ 1).to_string() });
        format!("{id}, {}, {author}, {editor}, {}", id % 120 / 4, id * 7 % 113)
    };
    let rows = [
        insert("clubs", (0..30).map(|id| format!("{id}"))),
        insert("people", (0..120).map(|id| format!("{id}"))),
        insert("seats", (0..120).map(|id| format!("{}, {id}", id / 4))),
        insert("posts", (0..900).map(post)),
    ];
    Database::new(engine, &format!("{CLUBS}{}", rows.concat()))
}

fn outsiders(database: &Database, role: &str) -> u64 {
    database.count(&format!(
        "posts p WHERE {role} IS NOT NULL AND NOT EXISTS (SELECT 1 FROM seats s WHERE s.club = p.club AND person = {role})"
    ))
}

#[test]
fn rows_show_which_people_are_members_of_a_rows_group() {
    for engine in ENGINES {
        let (source, from_model) = (clubs(engine), Database::new(engine, CLUBS));
        from_model.seed(&format!("--from {}", source.learn())).succeeds();
        for made in [source.lookalike(""), from_model] {
            assert_eq!([outsiders(&made, "author"), outsiders(&made, "editor")], [0, 0], "{engine:?}");
            assert!(outsiders(&made, "reader") > 700);
            assert_near(made.share("posts", "editor IS NULL"), 0.43, 0.05);
        }
        source.seed("--only posts --rows 200").succeeds();
        assert_eq!(outsiders(&source, "author"), 3);
    }
}

#[test]
fn membership_gives_way_to_a_profile_and_to_an_empty_junction_table() {
    let source = clubs(Engine::Sqlite);
    let without = source.lookalike("--skip seats");
    assert_near(without.share("posts", "editor IS NULL"), 0.43, 0.05);
    seedbed(&["report", &source.url, &without.url, "--skip", "seats", "--min-score", "0.8"]).succeeds();
    let profile =
        "tables.seats.per.clubs = 1\n[tables.posts]\nrules = ['editor <> author']\ncolumns.editor.nulls = 0.0";
    let ruled = source.lookalike(&format!("--profile {}", source.file("rules.toml", profile)));
    assert_eq!(ruled.count("posts WHERE editor <> author"), 900);
    let slice = Database::new(Engine::Sqlite, "");
    seedbed(&["slice", &slice.url, "--from", &source.url, "--create", "--start", "clubs: id = 0"]).succeeds();
    seedbed(&["report", &source.url, &slice.url, "--slice", "--min-score", "0.8"]).succeeds();
}
