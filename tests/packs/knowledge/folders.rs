//! `assent knowledge add FOLDER`, with the real binary.

use std::fs;

use assent_testkit::world::assert_says;
use serde_json::json;

use super::command_line::home;
use crate::support::cli::{fails, json, succeeds};

#[tokio::test]
async fn a_folders_documents_are_added_and_its_other_files_are_named() {
    let home = home().await;
    let folder = home.path().join("wiki");
    for (name, text) in [
        ("leave.md", "# Leave\nThirty days."),
        ("team/Hours.TXT", "Nine to five."),
        ("team/empty.md", ""),
        ("budget.xlsx", "PK"),
        ("key.pem", "secret"),
        (".env", "secret"),
        (".git/notes.md", "secret"),
        ("~$draft.docx", "secret"),
        ("../outside.md", "secret"),
    ] {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink("../outside.md", folder.join("link.md")).unwrap();

    let added = succeeds(&home, "knowledge add wiki").await;
    assert_says(
        &added,
        &[
            "Added: Leave",
            "Added: Hours.TXT",
            "budget.xlsx: it is a spreadsheet",
            "key.pem",
            "empty.md: it holds no text",
        ],
    );
    assert!(
        !added.contains(".env") && !added.contains("draft"),
        "{added}"
    );
    assert_says(
        &succeeds(&home, "knowledge search secret").await,
        &["Nothing found"],
    );

    fs::write(folder.join("leave.md"), "# Leave\nForty days.").unwrap();
    let again = json(&home, "knowledge add ./wiki/").await;
    assert_eq!(again["documents"][0]["status"], "replaced");
    assert_eq!(again["documents"][1]["status"], "unchanged");
    assert_says(
        &fails(&home, "knowledge add wiki --title Wiki").await,
        &["single document"],
    );

    succeeds(&home, "knowledge remove wiki/").await;
    assert_eq!(json(&home, "knowledge list").await, json!([]));
}
