//! The built program, the manual's example, and the published schema.

use std::path::Path;

use assent::settings_file::schema;
use assent_gate::check_arguments;
use assent_testkit::world::assert_says;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    fixture::{PRUNE, Site},
    support::cli::{fails, json, succeeds},
};

const MANUAL: &str = include_str!("../../docs/settings-in-git.md");

#[tokio::test]
async fn a_file_sets_up_a_new_installation() {
    let home = TempDir::new().unwrap();
    let file = "org = \"acme\"\n\n[members]\nana = { role = \"admin\" }\nbo = {}\n";
    std::fs::write(home.path().join("acme.toml"), file).unwrap();
    let dry = succeeds(&home, "apply acme.toml --dry-run").await;
    assert_says(
        &dry,
        &["add org", "add members ana", "would make 3 changes"],
    );
    assert_says(&fails(&home, "export").await, &["no org yet"]);

    let applied = json(&home, "apply acme.toml").await;
    let ana = json!({
        "action": "add",
        "section": "members",
        "name": "ana",
        "old": null,
        "new": { "role": "admin" },
        "notes": [],
        "ended": [],
    });
    assert_eq!(applied["changes"][1], ana);
    assert_eq!(succeeds(&home, "export").await, file);
    assert_says(
        &succeeds(&home, "apply acme.toml --prune").await,
        &["Nothing to change"],
    );
    assert_says(
        &fails(&home, "apply acme.toml --org globex").await,
        &["acme.toml, line 1"],
    );

    std::fs::write(home.path().join("own.toml"), "listen = '127.0.0.1:1'").unwrap();
    std::fs::write(
        home.path().join("acme.toml"),
        "org = 'acme'\nprompts.a = '@own.toml'",
    )
    .unwrap();
    assert_says(
        &fails(&home, "apply acme.toml --config own.toml").await,
        &["assent's own"],
    );
}

#[tokio::test]
async fn the_manuals_example_applies_and_fits_the_schema() {
    let mut site = Site::new().await;
    let (_, example) = MANUAL.split_once("```toml\n").unwrap();
    let (example, _) = example.split_once("```").unwrap();
    for script in ["deploy.sh", "pods.sh"] {
        std::os::unix::fs::symlink("/bin/echo", site.path(script)).unwrap();
    }
    for name in ["FLAGS_TOKEN", "TRIAGE_SECRET"] {
        site.variables
            .insert(name.into(), format!("the-value-of-{name}"));
    }
    let applied = site.try_file(&example.replace("slack", "bot"), PRUNE).await;
    assert_eq!(applied.unwrap().warnings, [""; 0]);

    let fits = |text: &str| {
        let file: Value = toml::from_str(text).unwrap();
        check_arguments("the file", &schema(), &file).map_err(|fault| fault.message)
    };
    assert_eq!(fits(example), Ok(()));
    assert_eq!(fits(&site.export().await), Ok(()));
    assert!(fits(&example.replace("approvals", "aprovals")).is_err());
    assert!(fits(&example.replace("\"viewer\"", "\"owner\"")).is_err());
}

#[tokio::test]
async fn the_published_schema_is_the_one_that_is_printed() {
    let home = TempDir::new().unwrap();
    let printed = succeeds(&home, "export --schema").await;
    assert!(!home.path().join("data").exists());
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("config/settings.schema.json");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, printed).unwrap();
    }
    let published = std::fs::read_to_string(path).unwrap();
    let mend = "UPDATE_DOCS=1 cargo test --workspace --test settings_file the_published_schema";
    assert!(
        published == printed,
        "the schema is out of date; run `{mend}`"
    );
}
