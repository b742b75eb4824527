//! References that nobody declared.

use crate::support::{Database, ENGINES, Engine, insert, seedbed};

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

/// `{group}` is the table that people belong to, and `{members}` lists who does.
const MEMBERS: &str = "
    CREATE TABLE {group} (id int PRIMARY KEY); CREATE TABLE people (id int PRIMARY KEY);
    CREATE TABLE {members} (grp int NOT NULL, person int NOT NULL, PRIMARY KEY (grp, person),
        FOREIGN KEY (grp) REFERENCES {group} (id), FOREIGN KEY (person) REFERENCES people (id));
    CREATE TABLE posts (id int PRIMARY KEY, grp int NOT NULL, author int NOT NULL, editor int,
        FOREIGN KEY (grp) REFERENCES {group} (id), FOREIGN KEY (author) REFERENCES people (id), FOREIGN KEY (editor) REFERENCES people (id));";

fn outsiders(database: &Database, members: &str) -> [u64; 2] {
    ["author", "editor"].map(|role| {
        database.count(&format!(
            "posts p WHERE {role} IS NOT NULL AND NOT EXISTS (SELECT 1 FROM {members} m WHERE m.grp = p.grp AND person = {role})"
        ))
    })
}

#[test]
fn a_rows_people_are_members_of_its_team() {
    for engine in ENGINES {
        let teams = Database::new(engine, &MEMBERS.replace("{group}", "teams").replace("{members}", "team_members"));
        teams.seed("--seed 1").succeeds();
        assert_eq!((outsiders(&teams, "team_members"), teams.orphans()), ([0, 0], 0), "{engine:?}");
        assert!(teams.count("posts WHERE editor <> author") > 0);
    }
}

#[test]
fn a_sources_rows_show_whose_membership_counts_under_any_name() {
    let rows = [
        insert("kreise", (0..30).map(|id| format!("{id}"))),
        insert("people", (0..120).map(|id| format!("{id}"))),
        insert("sitze", (0..120).map(|id| format!("{}, {id}", id / 4))),
        insert("posts", (0..900).map(|id| format!("{id}, {}, {}, {}", id % 120 / 4, id % 120, id * 7 % 113))),
    ];
    let schema = MEMBERS.replace("{group}", "kreise").replace("{members}", "sitze");
    let source = Database::new(Engine::Sqlite, &format!("{schema}{}", rows.join(";")));
    let from_model = Database::new(Engine::Sqlite, &schema);
    from_model.seed(&format!("--from {}", source.learn())).succeeds();
    for made in [source.lookalike(""), from_model] {
        let [authors, editors] = outsiders(&made, "sitze");
        assert!(authors == 0 && editors > 700, "{authors} {editors}");
    }
}
