//! A folder of `src/` imports only from the floors before its own, and only `db/` knows a driver or a transaction.

use std::path::{Path, PathBuf};

use regex::Regex;

const FLOORS: [&[&str]; 13] = [
    &["core"],
    &["schema", "choice"],
    &["dialect", "solve"],
    &["items", "db"],
    &["privacy"],
    &["model"],
    &["learn", "profile"],
    &["routines", "conventions"],
    &["plan"],
    &["generate"],
    &["sink", "design", "report", "factory", "slice"],
    &["commands"],
    &["cli", "api"],
];

fn floor(folder: &str) -> usize {
    FLOORS.iter().position(|floor| floor.contains(&folder)).unwrap_or_else(|| panic!("{folder} is on no floor"))
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|end| end == "rs").then_some(path)),
    }
}

/// Each file with its folder and its text. The crate's two roots are above every floor.
fn sources() -> Vec<(PathBuf, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |path: PathBuf| {
        let inner = path.strip_prefix(&root).unwrap().to_owned();
        let folder = inner.with_extension("").iter().next().unwrap().to_str().unwrap().to_owned();
        (inner, folder, std::fs::read_to_string(path).unwrap())
    };
    files(root.clone()).into_iter().map(read).filter(|(_, folder, _)| folder != "lib" && folder != "main").collect()
}

#[test]
fn imports_go_only_to_earlier_floors() {
    let import = Regex::new(r"(\bcrate::|(?:\bsuper::)+)(\w+|\{)").unwrap();
    let mut seen = 0;
    for (path, folder, text) in sources() {
        let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
        for (_, [start, name]) in import.captures_iter(&text).map(|found| found.extract()) {
            let leaves_folder =
                start == "crate::" || (start.matches("super").count() >= depth && FLOORS.concat().contains(&name));
            if leaves_folder && name != folder {
                assert!(floor(name) < floor(&folder), "{} imports {name}", path.display());
                seen += 1;
            }
        }
    }
    assert!(seen > 500);
}

#[test]
fn only_db_has_a_driver_or_ends_a_transaction() {
    let forbidden =
        Regex::new(r#"\bsqlx::|execute\(&?(format!\()?"(BEGIN|COMMIT|ROLLBACK|SAVEPOINT|RELEASE)"#).unwrap();
    for (path, _, text) in sources().into_iter().filter(|(_, folder, _)| folder != "db") {
        assert!(!forbidden.is_match(&text), "{}", path.display());
    }
}
