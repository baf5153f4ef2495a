//! Finds and reads the workspace's files.

use std::path::{Path, PathBuf};

pub fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The folder of each crate in one group, such as `tools`.
pub fn crates_in(group: &str) -> Vec<PathBuf> {
    let mut folders = entries(&workspace().join(group));
    folders.retain(|folder| folder.is_dir());
    folders
}

/// Every file with this extension under a folder, which need not exist.
pub fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in entries(folder) {
        if path.is_dir() {
            files.extend(files_in(&path, extension));
        } else if path.extension().is_some_and(|it| it == extension) {
            files.push(path);
        }
    }
    files
}

/// All the Rust source under a folder.
pub fn code_in(folder: &Path) -> String {
    files_in(folder, "rs")
        .iter()
        .map(|file| read(file))
        .collect()
}

pub fn read(file: &Path) -> String {
    std::fs::read_to_string(file).unwrap()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}
