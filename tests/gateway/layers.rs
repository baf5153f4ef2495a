//! Imports point one way.

use std::path::{Path, PathBuf};

/// Each module may import only those after it.
const TOP_DOWN: &[&str] = &[
    "program",
    "app",
    "retention",
    "credentials",
    "cli",
    "http",
    "restore",
    "comms",
    "admin",
    "removal",
    "agent",
    "tools",
    "gate",
    "ai",
    "delivery",
    "files",
    "jobs",
    "audit",
    "tenancy",
    "store",
    "egress",
    "telemetry",
    "metrics",
    "config",
    "clock",
    "error",
    "json",
    "text",
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect(),
        Err(_) => Vec::from_iter(
            path.extension()
                .is_some_and(|ending| ending == "rs")
                .then(|| path.to_owned()),
        ),
    }
}

/// The top-level modules that `crate::a` and `crate::{a::b, c}` name, outside comments.
fn imports(source: &str) -> Vec<String> {
    let code: String = source
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect();
    let first_word = |path: &str| {
        path.trim_start()
            .chars()
            .take_while(|c| c.is_alphanumeric() || *c == '_')
            .collect()
    };
    let mut modules = Vec::new();
    for rest in code.split("crate::").skip(1) {
        let Some(group) = rest.strip_prefix('{') else {
            modules.push(first_word(rest));
            continue;
        };
        modules.push(first_word(group));
        let mut depth = 0;
        for (at, c) in group.char_indices() {
            match c {
                '{' => depth += 1,
                '}' if depth == 0 => break,
                '}' => depth -= 1,
                ',' if depth == 0 => modules.push(first_word(&group[at + 1..])),
                _ => {}
            }
        }
    }
    modules.retain(|module: &String| !module.is_empty());
    modules
}

#[test]
fn imports_are_found_in_every_form() {
    let source = "use crate::{a::{x, y}, b,\n c::z,\n};\n// crate::d\nfn f() { crate::e::g() }";
    assert_eq!(imports(source), ["a", "b", "c", "e"]);
}

#[test]
fn no_module_imports_from_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let rank = |module: &str| {
        TOP_DOWN
            .iter()
            .position(|known| *known == module)
            .unwrap_or_else(|| panic!("{module} has no place in the order"))
    };
    for file in sources(&root) {
        let module = Path::new(file.strip_prefix(&root).unwrap().iter().next().unwrap())
            .file_stem()
            .unwrap()
            .to_str()
            .unwrap();
        if matches!(module, "main" | "lib") {
            continue;
        }
        for imported in imports(&std::fs::read_to_string(&file).unwrap()) {
            assert!(
                rank(&imported) >= rank(module),
                "{} imports {imported}, which is above it",
                file.display()
            );
        }
    }
}
