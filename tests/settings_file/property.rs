//! Any org that the commands can make, exported and applied to another installation with the same
//! bots and secrets, exports the same. A second `apply` changes nothing.
//!
//! An export that dropped a setting would do so on both sides. So the two orgs are also compared by
//! what their other commands list, and by what their tools would run.

use std::collections::BTreeSet;

use assent_commands::{Draft, tool_sets};
use assent_core::tenancy::orgs;
use assent_testkit::{
    doubles::mcp::{McpDouble, tool},
    on_both_databases,
    store::Database,
};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use regex::Regex;
use serde_json::{Value, json};

use crate::{
    fixture::{API, PRUNE, SECRET, SERVER_SCRIPT, Site, headings},
    secrets::texts,
};

on_both_databases!(two_sites => any_org_comes_back_the_same);

const SEEDS: u64 = 10;
const COMMANDS: usize = 50;

/// Each is a command, in which `<word>` is filled at random. A refused one changes nothing.
const TEMPLATES: &[&str] = &[
    "org timezone <org> <zone>",
    "org language <org> ja",
    "member add <member> --role <role>",
    "member role <member> <role>",
    "member remove <leaver>",
    "group set <group> <member>,<member>",
    "group remove <group>",
    "room add <room> --bot bot --id <id>",
    "room set <room> --tools <tool> --instructions <escaped>",
    "room remove dev",
    "tool add <own> --about <text> --arg q=<text> --arg n:int=3 --env MOOD=<escaped> --timeout <length> -- /bin/echo {q} {n} <text>",
    "tool add <own> --arg q:a|b=a --env KEY=@<secret-file> --preview <preview> -- /bin/echo --token <secret> {q} {{q}}",
    "tool add <own> --read-only --arg q:/[a-z=]+/=x --http <call> --header X-Mood:<header> --header X-Team:@<secret-file>",
    "tool add <own> --arg q=1 --http <post> --body <body> --preview <call>",
    "tool import desk <api> --only list --timeout <length> --header X-Team:@<secret-file>",
    "tool import help-desk <api> --except list --base-url https://other.example.org/v2",
    "mcp add infra --url <server>?team=<secret> --header X-Team:<secret> --read-only restart --timeout <length>",
    "mcp add infra --url <server> --except restart",
    "mcp add notes --env PLAIN=@<secret-file> --env MOOD=<escaped> -- /bin/sh -c <script> <text>",
    "mcp mark infra status write",
    "policy set <tool> --approvals 2 --seconders <who> --wait <length>",
    "policy set <tool> --when q=<text> --callers <who> --standing <length>",
    "policy set <tool> --rooms <room>,ops --ask-in <room>",
    "firewall <verdict> <tool>",
    "budget set --daily <money> --alert-at 50",
    "budget set --provider openai-compatible --monthly <money>",
    "guardrail set <stage> redact",
    "guardrail set <stage> block --sensitivity high --category injection --pattern <pattern>",
    "prompt set <prompt> <escaped>",
    "prompt set --template supervisor <escaped>",
    "routine add <routine> --as ana --in ops --every <schedule> --prompt <escaped> --max-runs 7",
    "routine add <routine> --as <owner> --in ops --every 2h --at 14:00 --say <text>",
    "routine add <routine> --as <owner> --in ops --at <time> --run <run> --wait <length>",
    "routine add <routine> --as ana --in ops --webhook <format>",
    "routine add <routine> --as ana --in ops --watch <pattern> --from <member> --say <text>",
    "routine pause <routine>",
];

const TEXTS: &[&str] = &[
    "plain",
    "@/etc/hostname",
    "@@two",
    "env:HOME",
    "env::HOME",
    "Bearer @file",
    "[secret]",
    "[[secret env:TOKEN]]",
    "it's \"quoted\" \"\"\" ''' \\ # = ",
    "two\nlines\r\n\tindented\n",
    "日本語 é 🙂 \u{202e}\u{1b}[0m\u{7f}",
    "true",
    "2027-03-02",
];

async fn two_sites(database: Database) -> [Site; 2] {
    [Site::on(database).await, Site::on(database).await]
}

struct Generator<'a> {
    rng: StdRng,
    org: &'a str,
    site: &'a Site,
    server: &'a McpDouble,
}

impl Generator<'_> {
    fn choices(word: &str) -> &'static [&'static str] {
        match word {
            "zone" => &["UTC", "America/New_York", "Asia/Kathmandu"],
            "member" => &["bo", "Cy O'Neil", "dee@example.org", "山田", "admin", "sre"],
            "leaver" => &["admin", "sre", "dee@example.org"],
            "owner" => &["ana", "山田"],
            "role" => &["viewer", "member", "admin"],
            "group" => &["sre", "on-call", "運用"],
            "who" => &[
                "member",
                "@sre",
                "@on-call,bo",
                "admin,ana",
                "dee@example.org",
            ],
            "room" => &["ops", "dev", "障害"],
            "own" => &["ship", "Roll_Back", "db-failover"],
            "tool" => &["ship", "roll_*", "infra__*", "*", "not-yet-added"],
            "verdict" => &["allow", "deny"],
            "length" => &["45s", "90m", "1d", "1h 0m 1s", "1500ms"],
            "money" => &["5", "0.07", "1234.56", "0"],
            "stage" => &["input", "tool-results", "output"],
            "pattern" => &[r"\bfalcon\d+", "[secret]", "@all|env:x", "it's \"on\""],
            "prompt" => &["standup", "朝会", "1"],
            "routine" => &["report", "triage", "7"],
            "schedule" => &["weekday 9:00", "*/5 * * * *", "@daily", "90m"],
            "time" => &["tomorrow 9am", "in 10 minutes"],
            "format" => &["alertmanager", "gitea", "json"],
            "run" => &[
                "look",
                "look q=a",
                r#"look {"q": "it's \"two\" words"}"#,
                "look {}",
            ],
            "header" => &["calm", "@@ana", "env:HOME", "Basic env:X", "[secret]"],
            "call" => &[
                "GET https://a.example.org",
                "GET https://<secret>@a.example.org/{q}/?key=<secret>&n=1",
            ],
            "post" => &["POST https://a.example.org/{{q}}/{q}"],
            "body" => &[
                r#"{"q": {q}, "token": "<secret>"}"#,
                "[[\"{q}\"],\n\"[secret]\"]",
            ],
            "preview" => &["/bin/echo {q}", r#"/bin/echo "it's" '' '#' a\ b"#],
            "text" | "escaped" => TEXTS,
            other => panic!("no choices for {other}"),
        }
    }

    fn value(&mut self, word: &str) -> String {
        let chosen = match word {
            "org" => return self.org.to_owned(),
            "id" => return format!("{}/{}", self.org, self.rng.random::<u32>()),
            "secret" => return SECRET.to_owned(),
            "secret-file" => return self.site.save("token.txt", SECRET),
            "api" => return self.site.save("api.json", API),
            "server" => return self.server.url().to_string(),
            "script" => return SERVER_SCRIPT.replace(": > started", ""),
            _ => Self::choices(word).choose(&mut self.rng).unwrap(),
        };
        if word == "escaped" && chosen.starts_with('@') {
            return format!("@{chosen}");
        }
        chosen.replace("<secret>", SECRET)
    }

    /// Returns whether the command was taken.
    async fn run(&mut self, template: &str) -> bool {
        let gap = Regex::new("<([a-z-]+)>").unwrap();
        let mut words = Vec::new();
        for word in template.split(' ') {
            let filled = gap.replace_all(word, |found: &regex::Captures<'_>| self.value(&found[1]));
            words.push(filled.into_owned());
        }
        if words[0] != "org" {
            words.insert(2, format!("--org={}", self.org));
        }
        self.site.try_words(words).await.is_ok()
    }
}

/// Gives each secret that an export leaves out by a reference, as its reader would.
fn with_references(exported: &str) -> String {
    fn refer(value: &mut toml::Value, left_out: &Regex) {
        match value {
            toml::Value::String(text) => {
                *text = left_out.replace_all(text, "$1[secret env:TOKEN]").into();
            }
            toml::Value::Array(items) => items.iter_mut().for_each(|it| refer(it, left_out)),
            toml::Value::Table(table) => {
                let may_hold_secrets = table.iter_mut().filter(|(name, _)| *name != "about");
                may_hold_secrets.for_each(|(_, it)| refer(it, left_out));
            }
            _ => {}
        }
    }
    let left_out = Regex::new(r"(^|[^\[])\[secret\]").unwrap();
    let mut file: toml::Table = exported.parse().unwrap();
    for section in ["tools", "imports", "servers"] {
        if let Some(entries) = file.get_mut(section) {
            refer(entries, &left_out);
        }
    }
    file.to_string()
}

/// The org as its other commands show it, and what its tools would run.
async fn observe(site: &Site, org: &str) -> Value {
    let mut seen = json!({});
    for list in [
        "member",
        "group",
        "room",
        "mcp",
        "firewall",
        "budget",
        "guardrail",
        "prompt",
        "routine",
    ] {
        let mut rows = site.run(&format!("{list} list --org {org}")).await;
        for row in rows.as_array_mut().unwrap() {
            let row = row.as_object_mut().unwrap();
            row.retain(|name, _| !["id", "url", "next", "policies"].contains(&name.as_str()));
        }
        seen[list] = rows;
    }
    // The words of a rule go on naming a group that has been removed.
    let policies = site.run(&format!("policy list --org {org}")).await;
    for policy in policies.as_array().unwrap() {
        let fields = [
            "approvals",
            "wait_seconds",
            "rooms",
            "ask_in",
            "standing_seconds",
        ];
        seen[policy["tools"].as_str().unwrap()] = json!(fields.map(|name| &policy[name]));
    }
    let mut store = &site.store;
    let org = orgs::named(&mut store, org).await.unwrap();
    for set in tool_sets::open_all(&mut store, org.id).await.unwrap() {
        for tool in set.definitions {
            let call = texts(&Draft::of(&tool));
            let facts = json!([
                call,
                tool.schema(),
                tool.about,
                tool.is_read_only,
                tool.timeout
            ]);
            seen[format!("tool {}", tool.name)] = facts;
        }
    }
    seen
}

async fn any_org_comes_back_the_same([first, second]: [Site; 2]) {
    let server = McpDouble::anonymous(&first.faults).await;
    let more = [tool("status", Some(true)), tool("restart", None)];
    server.state().tools.extend(more);
    let mut untaken: BTreeSet<_> = TEMPLATES.iter().collect();
    for seed in 0..SEEDS {
        let org = format!("org{seed}");
        first.add_org(&org).await;
        second.add_org(&org).await;
        let mut generator = Generator {
            rng: StdRng::seed_from_u64(seed),
            org: &org,
            site: &first,
            server: &server,
        };
        for start in [
            "member add ana --role admin",
            "member add bo",
            "member add 山田",
            "room add ops --bot bot --id <id>",
            "tool add look --read-only --arg q=x -- /bin/echo {q}",
        ] {
            assert!(generator.run(start).await, "{start}");
        }
        for _ in 0..COMMANDS {
            let template = TEMPLATES.choose(&mut generator.rng).unwrap();
            if generator.run(template).await {
                untaken.remove(template);
            }
        }

        let exported = first.export_org(&org).await;
        assert!(!exported.contains(SECRET), "seed {seed}:\n{exported}");
        let with_secrets = with_references(&exported);
        let applied = second.try_file(&with_secrets, PRUNE).await;
        applied.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{with_secrets}"));
        assert_eq!(second.export_org(&org).await, exported, "seed {seed}");
        assert_eq!(
            observe(&second, &org).await,
            observe(&first, &org).await,
            "seed {seed}"
        );
        for (site, file) in [
            (&second, &with_secrets),
            (&second, &exported),
            (&first, &exported),
        ] {
            let again = site.try_file(file, PRUNE).await.unwrap();
            assert_eq!(headings(&again), [""; 0], "seed {seed}:\n{file}");
        }
    }
    assert!(untaken.is_empty(), "no seed ran {untaken:#?}");
}
