//! No error sends someone who has only a browser to the command line.

use std::path::Path;

use assent::http::{
    advice::for_page,
    console::{RouteMethod, all_routes},
};
use assent_testkit::tree::{crates_in, files_in, read, workspace};
use regex::Regex;

use super::{furnish, owner};
use crate::support::TestApp;

/// Code that only the command line reaches, or that speaks to no user.
const NOT_FOR_PAGES: &[&str] = &[
    "adapters/contract/",
    "crates/testkit/",
    "tools/commands/src/openapi/",
];

fn command_line() -> Regex {
    let nouns = "bot|budget|channel|mcp|media|member|policy|provider|routine|tool";
    let pattern = format!(r"(^|[\s`(])--[a-z]{{2}}|`assent [a-z]|\bassent ({nouns}) [a-z]");
    Regex::new(&pattern).unwrap()
}

#[test]
fn advice_names_the_page_or_the_field() {
    for (written, shown) in [
        (
            "feed is disabled; `assent channel enable` turns it on",
            "feed is disabled; see Settings › Channels",
        ),
        (
            "AI is off: no provider. To turn it on, run `assent provider add x --org y` (or z).",
            "AI is off: no provider. See Settings › AI.",
        ),
        (
            "a is gone; `assent media remove a` forgets it. b has ended: `assent media use` helps",
            "a is gone; see Settings › Media. b has ended; see Settings › Media",
        ),
        (
            "its login has lapsed, and `assent mcp login x` renews it",
            "its login has lapsed; ask whoever runs this gateway",
        ),
        (
            "api_key is missing: add --set api_key=…",
            "api_key is missing: fill in “API key”",
        ),
        (
            "give an amount (on the command line: --daily or --monthly), please",
            "give an amount, please",
        ),
        (
            "git: unknown option --force; see `git help`",
            "git: unknown option --force; see `git help`",
        ),
    ] {
        assert_eq!(for_page(written), shown);
    }
}

/// The lines of a file's code, with each string on one line and each variable in it filled in.
fn lines_of(file: &Path) -> Vec<String> {
    let text = read(file);
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let joined = Regex::new(r"\\\n\s*").unwrap().replace_all(code, "");
    let variable = Regex::new(r"\{ ?\$?\w* ?\}").unwrap();
    let filled = variable.replace_all(&joined, "name");
    let is_comment = |line: &str| line.starts_with("//") || line.starts_with('#');
    let lines = filled.lines().map(str::trim);
    let lines = lines.filter(|line| !is_comment(line));
    lines.map(str::to_owned).collect()
}

#[test]
fn the_shared_layers_name_the_command_line_only_in_ways_that_a_page_rewords() {
    let mut files = Vec::new();
    for folder in ["adapters", "crates", "tools"].map(crates_in).concat() {
        files.extend(files_in(&folder.join("src"), "rs"));
        files.extend(files_in(&folder.join("catalogue/en"), "ftl"));
    }
    for folder in ["src/admin", "src/removal"] {
        files.extend(files_in(&workspace().join(folder), "rs"));
    }
    let command_line = command_line();
    let mut reworded = 0;
    let mut faults = Vec::new();
    for file in files {
        let path = file.strip_prefix(workspace()).unwrap().to_str().unwrap();
        if path.contains("tests") || NOT_FOR_PAGES.iter().any(|it| path.starts_with(it)) {
            continue;
        }
        for line in lines_of(&file) {
            if command_line.is_match(&for_page(&line)) {
                faults.push(format!("{path}: {line}"));
            }
            reworded += usize::from(command_line.is_match(&line));
        }
    }
    assert!(faults.is_empty(), "see src/http/advice.rs: {faults:#?}");
    assert!(reworded > 20, "only {reworded} lines were found");
}

#[tokio::test]
async fn no_form_is_refused_with_a_flag_or_a_command() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let _network = furnish(&world, &ana, "Hello").await;
    let command_line = command_line();
    let mut refusals = 0;
    let attempts: [&[(&str, &str)]; 4] = [
        &[],
        &[("kind", "anthropic"), ("provider", "missing")],
        &[("kind", "mastodon"), ("name", "second")],
        &[("kind", "fal"), ("operation", "image")],
    ];
    for route in all_routes().filter(|route| route.method == RouteMethod::Post) {
        for fields in attempts {
            let path = route.path.replace("{id}", "missing");
            let seen = ana.post(&path, fields).await;
            if seen.status.is_client_error() {
                refusals += 1;
                // The page sets what was between backticks as code.
                let words = seen.html.replace("<code>", "`");
                assert!(!command_line.is_match(&words), "{path}: {}", seen.text());
            }
        }
    }
    assert!(refusals > 100, "only {refusals} forms were refused");
}

#[tokio::test]
async fn no_page_of_settings_shows_a_flag_or_a_command() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let _network = furnish(&world, &ana, "Hello").await;
    let mut pages = ana.crawl().await;
    pages.push(ana.get("/settings/channels/new?kind=telegram").await);
    pages.push(ana.get("/knowledge?words=hello").await);
    let sections = ["/settings", "/admin", "/account", "/knowledge", "/files"];
    pages.retain(|page| sections.iter().any(|it| page.path.starts_with(it)));
    assert!(pages.len() > 15, "only {} pages were found", pages.len());
    for page in pages {
        let words = page.html.replace("<code>", "`");
        let found = command_line().find(&words).map(|it| it.as_str());
        assert_eq!(found, None, "{}: {}", page.path, page.text());
    }
}
