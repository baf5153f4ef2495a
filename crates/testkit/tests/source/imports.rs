//! Imports point one way. Cargo holds that between crates, and these tests hold it inside each.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use assent_testkit::tree::{code_in, crates_in, files_in, read, workspace};
use syn::{UseTree, visit::Visit};

/// A path inside a crate, such as `["http", "api"]`.
type ItemPath = Vec<String>;

/// Each of the program's own modules may import only those after it.
const TOP_DOWN: &[&str] = &[
    "program",
    "app",
    "retention",
    "cli",
    "settings_file",
    "http",
    "restore",
    "comms",
    "admin",
    "removal",
    "features",
    "migrations",
];

#[test]
fn the_programs_modules_import_only_those_below_them() {
    let modules = read_crate(&workspace().join("src"));
    let level = |name: &str| {
        let found = TOP_DOWN.iter().position(|it| *it == name);
        found.unwrap_or_else(|| panic!("add {name} to TOP_DOWN"))
    };
    let top_level = &imports_between_siblings(&modules)[&ItemPath::new()];
    for (module, imported) in top_level {
        for other in imported {
            assert!(level(module) < level(other), "{module} imports {other}");
        }
    }
}

#[test]
fn no_folder_has_a_circle_of_imports() {
    let mut sources = vec![workspace().join("src")];
    for group in ["adapters", "crates", "tools"] {
        sources.extend(crates_in(group).iter().map(|folder| folder.join("src")));
    }
    let mut found = Vec::new();
    for source in &sources {
        for circle in circles(&read_crate(source)) {
            found.push(format!("{}: {circle}", source.display()));
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_circle_is_found_through_a_re_export_and_a_path() {
    let files = [
        ("", "pub use a::A;"),
        ("a", "fn f() { crate::b::inner::g() }"),
        ("b", ""),
        ("b/inner", "use crate::{A};"),
        ("c", "use super::a;"),
    ];
    let path = |name: &str| name.split_terminator('/').map(str::to_owned).collect();
    let modules = files.map(|(name, code)| (path(name), Module::parse(code)));
    assert_eq!(circles(&modules.into()), ["a, b"]);
}

#[test]
fn nothing_below_the_wiring_names_a_pack() {
    let packs: Vec<_> = crates_in("tools")
        .iter()
        .map(|pack| pack.file_name().unwrap().to_str().unwrap().to_owned())
        .collect();
    let comms = code_in(&workspace().join("src/comms"));
    for pack in &packs {
        assert!(
            !comms.contains(&format!("assent_{pack}")),
            "comms names {pack}"
        );
    }
    for folder in crates_in("crates") {
        let manifest = read(&folder.join("Cargo.toml"));
        for pack in &packs {
            let is_named = manifest.contains(&format!("assent-{pack}"));
            assert!(!is_named, "{} depends on {pack}", folder.display());
        }
    }
}

/// The paths that one file names, as they are written.
#[derive(Default)]
struct Module {
    /// What it imports or calls.
    uses: Vec<ItemPath>,
    /// What it passes on with `pub use`.
    exports: Vec<ItemPath>,
}

impl Module {
    fn parse(code: &str) -> Self {
        let mut module = Self::default();
        module.visit_file(&syn::parse_file(code).unwrap());
        module
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let paths = match item.vis {
            syn::Visibility::Inherited => &mut self.uses,
            _ => &mut self.exports,
        };
        flatten(&item.tree, Vec::new(), paths);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.uses.push(
                path.segments
                    .iter()
                    .map(|it| it.ident.to_string())
                    .collect(),
            );
        }
        syn::visit::visit_path(self, path);
    }

    /// A module that is written inline holds tests, which may import anything.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

fn flatten(tree: &UseTree, mut path: ItemPath, paths: &mut Vec<ItemPath>) {
    match tree {
        UseTree::Path(step) => {
            path.push(step.ident.to_string());
            return flatten(&step.tree, path, paths);
        }
        UseTree::Group(group) => {
            return group
                .items
                .iter()
                .for_each(|tree| flatten(tree, path.clone(), paths));
        }
        UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { ident, .. }) => {
            path.extend((ident != "self").then(|| ident.to_string()));
        }
        UseTree::Glob(_) => {}
    }
    paths.push(path);
}

type Modules = BTreeMap<ItemPath, Module>;
/// For each module of one folder, the others there that it imports.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn read_crate(source: &Path) -> Modules {
    let mut modules = Modules::new();
    for file in files_in(source, "rs") {
        let inside = file.strip_prefix(source).unwrap().with_extension("");
        let parts = inside.iter().map(|part| part.to_str().unwrap().to_owned());
        let path: ItemPath = parts
            .filter(|part| part != "mod" && part != "lib")
            .collect();
        if !path.iter().any(|part| part == "tests" || part == "main") {
            modules.insert(path, Module::parse(&read(&file)));
        }
    }
    modules
}

/// The module that defines what `from` calls `written`, if that is in the same crate.
fn resolve(modules: &Modules, from: &[String], written: &[String]) -> Option<ItemPath> {
    let (first, rest) = written.split_first()?;
    let path = match first.as_str() {
        "crate" => rest.to_vec(),
        "super" => {
            let levels = written.iter().take_while(|part| *part == "super").count();
            [&from[..from.len() - levels], &written[levels..]].concat()
        }
        _ if modules.contains_key(&[from, &written[..1]].concat()) => [from, written].concat(),
        _ => return None,
    };
    let depth = (0..=path.len()).rfind(|&depth| modules.contains_key(&path[..depth]))?;
    let module = &path[..depth];
    let Module { uses, exports } = &modules[module];
    let mut passed_on = exports
        .iter()
        .chain(uses)
        .filter(|it| it.last() == path.get(depth));
    let origin = passed_on
        .next()
        .filter(|origin| (module, &origin[..]) != (from, written));
    match origin {
        Some(origin) => resolve(modules, module, origin),
        None => Some(module.to_vec()),
    }
}

/// The imports in each folder. A module counts together with all that is inside it.
fn imports_between_siblings(modules: &Modules) -> BTreeMap<ItemPath, Imports> {
    let mut folders = BTreeMap::<_, Imports>::new();
    for (from, module) in modules {
        for to in module
            .uses
            .iter()
            .filter_map(|it| resolve(modules, from, it))
        {
            let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            if let (Some(importer), Some(imported)) = (from.get(shared), to.get(shared)) {
                let folder = folders.entry(from[..shared].to_vec()).or_default();
                folder
                    .entry(importer.clone())
                    .or_default()
                    .insert(imported.clone());
            }
        }
    }
    folders
}

/// For each folder that has a circle, the modules that are in one.
fn circles(modules: &Modules) -> Vec<String> {
    let mut found = Vec::new();
    for (folder, imports) in imports_between_siblings(modules) {
        let in_circle = imports.keys().filter(|name| imports_itself(&imports, name));
        let names: Vec<_> = in_circle
            .map(|name| {
                [&folder[..], std::slice::from_ref(name)]
                    .concat()
                    .join("::")
            })
            .collect();
        if !names.is_empty() {
            found.push(names.join(", "));
        }
    }
    found
}

fn imports_itself(imports: &Imports, start: &String) -> bool {
    let mut reached = BTreeSet::new();
    let mut to_follow = vec![start];
    while let Some(module) = to_follow.pop() {
        let imported = imports.get(module).into_iter().flatten();
        to_follow.extend(imported.filter(|it| reached.insert(*it)));
    }
    reached.contains(start)
}
