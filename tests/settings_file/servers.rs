//! MCP servers and imported APIs, which are asked before the transaction.

use assent::{
    admin::{self, Admin},
    settings_file::Options,
};
use assent_commands::tool_sets;
use assent_testkit::{
    doubles::mcp::{McpDouble, TOKEN, tool},
    on_both_databases,
    world::assert_says,
};

use crate::fixture::{API, DRY_RUN, PRUNE, SERVER_SCRIPT, Site, headings, of_acme, shown};

on_both_databases!(Site::on => choosing_among_a_servers_tools_accepts_none_that_changed);

async fn choosing_among_a_servers_tools_accepts_none_that_changed(site: Site) {
    let infra = McpDouble::start().await;
    site.save("token.txt", TOKEN);
    let entry = format!("[servers.infra]\nurl = '{}'", infra.url());
    assert_says(
        &site.refusal(&entry).await,
        &["line 2, servers.infra", "wants credentials"],
    );
    let entry = format!("{entry}\nheaders = {{ Authorization = '@token.txt' }}");
    let rule = "[[policies]]\ntool = 'infra__deplo'";
    let misspelt = site.refusal(&format!("{entry}\n{rule}")).await;
    assert_says(&misspelt, &["did you mean infra__deploy?"]);
    assert_says(
        &shown(&site.apply(&entry).await),
        &["these now run unasked: status"],
    );

    infra.state().tools[1] = tool("deploy", Some(true));
    assert_says(
        &site.run("mcp list infra").await.to_string(),
        &["not accepted"],
    );
    let choices = "[servers.infra]\nread_only = ['Restart']\nwrites = ['status']";
    let edited = site.export().await.replace("[servers.infra]", choices);
    let applied = site.try_file(&edited, Options::default()).await.unwrap();
    assert_eq!(applied.changes[0].notes, ["these now run unasked: restart"]);
    assert_says(
        &site.run("mcp list infra").await.to_string(),
        &["not accepted"],
    );
    assert_says(
        &site.export().await,
        &["read_only = [\"restart\"]", "writes = [\"status\"]"],
    );

    let elsewhere = McpDouble::start().await;
    let moved = edited.replace(&infra.origin, &elsewhere.origin);
    assert_says(
        &site.refusal_of(&moved, false).await,
        &["kept only while its host"],
    );
    assert_eq!(elsewhere.state().handshakes, 0);
}

#[tokio::test]
async fn a_dry_run_starts_no_program() {
    let site = Site::new().await;
    site.save("server.sh", SERVER_SCRIPT);
    let file = of_acme(
        "timezone = 'Europe/Berlin'
         [servers.notes]\ncommand = ['/bin/sh', 'server.sh']
         [[policies]]\ntool = 'notes__note'\napprovals = 2",
    );
    let dry = site.try_file(&file, DRY_RUN).await.unwrap();
    assert!(!site.path("started").exists());
    assert_says(&shown(&dry), &["add servers notes", "starts no program"]);
    let missing = site
        .try_file(&file.replace("/bin/sh", "./gone"), DRY_RUN)
        .await;
    assert_says(&missing.err().unwrap(), &["line 4, servers.notes.command"]);

    let real = site.try_file(&file, PRUNE).await.unwrap();
    assert!(site.path("started").exists());
    assert_eq!(
        (headings(&real), real.warnings),
        (headings(&dry), dry.warnings)
    );
}

#[tokio::test]
async fn a_description_in_a_file_is_read_each_time() {
    let site = Site::new().await;
    let entry = "[imports.desk]\nsource = 'api.json'";
    site.save("api.json", API);
    assert_says(
        &shown(&site.apply(entry).await),
        &["it adds desk__list, desk__open"],
    );
    assert!(site.apply(entry).await.changes.is_empty());
    site.save("api.json", &API.replace("\"open\"", "\"create\""));
    let changed = site.apply(entry).await;
    assert_eq!(
        changed.changes[0].notes,
        ["it adds desk__create", "it removes desk__open"]
    );
}

#[tokio::test]
async fn a_server_takes_the_place_of_an_import_only_with_prune() {
    let site = Site::new().await;
    site.save("api.json", API);
    site.apply("[imports.desk]\nsource = 'api.json'").await;
    let server = McpDouble::anonymous(&site.faults).await;
    let entry = format!(
        "timezone = 'Europe/Berlin'\n[servers.desk]\nurl = '{}'",
        server.url()
    );
    assert_says(
        &site.refusal(&entry).await,
        &["the name of an imported API"],
    );
    let applied = site.try_file(&of_acme(&entry), PRUNE).await.unwrap();
    assert_eq!(
        headings(&applied),
        ["remove imports desk", "add servers desk"]
    );
}

#[tokio::test]
async fn an_import_whose_source_was_not_stored_is_kept_until_it_is_given_one() {
    let site = Site::new().await;
    site.save("api.json", API);
    site.apply("[imports.desk]\nsource = 'api.json'\nonly = ['l*']")
        .await;
    let stored = tool_sets::open_all(&mut &site.store, site.acme.id).await;
    let mut set = stored.unwrap().remove(0);
    set.import_options = None;
    let operator = Admin::operator(&site.store, &site.acme);
    admin::custom_tools::import(&operator, set).await.unwrap();

    let exported = site.export().await;
    assert_says(
        &exported,
        &["[imports.desk]\nbase_url", "only = [\"list\"]"],
    );
    assert!(
        site.try_file(&exported, PRUNE)
            .await
            .unwrap()
            .changes
            .is_empty()
    );
    let edited = exported.replace("list", "open");
    assert_says(&site.refusal_of(&edited, false).await, &["give the source"]);
    let with_source = format!("{edited}source = 'api.json'");
    let applied = site.try_file(&with_source, PRUNE).await.unwrap();
    assert_says(&shown(&applied), &["it adds desk__open"]);
}
