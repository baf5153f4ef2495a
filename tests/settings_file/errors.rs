//! An error names its line and key, and changes nothing.

use assent::settings_file::Options;
use assent_testkit::{on_both_databases, world::assert_says};

use crate::fixture::{Site, of_acme};

on_both_databases!(Site::on => an_error_in_the_last_section_undoes_all_the_others);

async fn an_error_in_the_last_section_undoes_all_the_others(site: Site) {
    let file = "timezone = 'Asia/Tokyo'
        members = { ana = { role = 'admin' } }
        groups = { sre = ['ana'] }
        rooms = { ops = { bot = 'bot', id = 'g1' } }
        tools = { ship = { command = ['/bin/echo'] } }
        policies = [{ tool = 'ship', approvals = 2 }]
        firewall = { deny = ['ship'] }
        budget = { daily = 5 }
        guardrails = { input = { action = 'warn' } }
        prompts = { hello = 'Hello' }
        routines = { ping = { owner = 'ana', room = 'ops', every = 'blue moon', say = 'x' } }";
    assert_says(&site.refusal(file).await, &["line 12, routines.ping.every"]);
    let applied = site.apply(&file.replace("blue moon", "1h")).await;
    assert_eq!(applied.changes.len(), 11);
}

#[tokio::test]
async fn each_mistake_is_named_with_its_line_and_key() {
    let site = Site::new().await;
    site.apply("[members.ana]\n[rooms.ops]\nbot = 'bot'\nid = 'g1'")
        .await;
    site.apply("[tools.rollout]\ncommand = ['/bin/echo']").await;
    let routine = "[routines.a]\nowner = 'ana'\nroom = 'ops'";
    let mistakes = [
        (
            "[memebrs]",
            "line 2, memebrs: there is no such key; did you mean members?",
        ),
        (
            "[[policies]]\ntool = '*'\naprovals = 2",
            "line 4, policies.aprovals: there is no such key; did you mean approvals?",
        ),
        (
            "[budget]\nzzz = 1",
            "line 3, budget.zzz: there is no such key; the choices are daily,",
        ),
        (
            "[members]\nbo = { role = 'admn' }",
            "line 3, members.bo.role: it cannot be \"admn\"; did you mean admin?",
        ),
        (
            "[members]\nbo = {}\nBo = {}",
            "members.bo: Bo is the same name",
        ),
        (
            "[members.bo]\ntimezone = 'Mars'",
            "line 3, members.bo.timezone:",
        ),
        (
            "[groups]\nsre = [\n'ana',\n'zed']",
            "line 5, groups.sre: there is no member named zed",
        ),
        (
            "[rooms.dev]\nid = 'g2'",
            "line 2, rooms.dev: the key bot is missing",
        ),
        (
            "[rooms.dev]\nbot = 'irc'\nid = 'g2'",
            "line 3, rooms.dev.bot: there is no bot named irc",
        ),
        (
            "[tools.help]\ncommand = ['/bin/echo']",
            "line 2, tools.help: help is the name of",
        ),
        (
            "[tools.a]\ncommand = ['./gone']",
            "line 2, tools.a: there is no ./gone",
        ),
        (
            "[tools.a]\nabout = 'x'",
            "tools.a: a tool has either a command or an http call",
        ),
        (
            "[tools.a]\ncommand = ['/bin/echo']\ntimeout = 45",
            "line 4, tools.a.timeout: \"45\" is not a length",
        ),
        (
            "[tools.a]\ncommand = ['/bin/echo', 1.10]",
            "line 3, tools.a.command: put this number in quotes",
        ),
        (
            "[[policies]]\ntool = 'rolout'",
            "line 3, policies.tool: no tool matches rolout; did you mean rollout?",
        ),
        (
            "[[policies]]\ntool = '*'\napprovals = 0",
            "line 4, policies.approvals:",
        ),
        (
            "[[policies]]\ntool = '*'\nseconders = ['@sre']",
            "policies.seconders: there is no group named sre",
        ),
        (
            "[[policies]]\ntool = '*'\n[[policies]]\ntool = '*'",
            "line 4, policies: there is already a policy",
        ),
        (
            "[firewall]\nallow = ['rollout']\ndeny = ['Rollout']",
            "line 4, firewall.deny: Rollout is both",
        ),
        (
            "[budget]\ndaily = '1,000'",
            "line 3, budget.daily: \"1,000\" is not an amount",
        ),
        (
            "[provider_budgets.gone]\ndaily = 1",
            "provider_budgets.gone: there is no provider named gone",
        ),
        (
            "[guardrails.input]\naction = 'warn'\npatterns = ['(']",
            "line 4, guardrails.input.patterns:",
        ),
        (
            "[templates]\npoet = 'Rhyme'",
            "line 3, templates.poet: there is no template named poet",
        ),
        (
            "[groups]\nsre = 'ana'",
            "line 3, groups.sre: this must be a list",
        ),
        (
            "[members]\nbo = 'admin'",
            "line 3, members.bo: this must be a table",
        ),
        ("[prompts]\nhi = '@ana, hello'", "write @@"),
        ("[prompts]\nhi = “Hello”", "line 3, hi: this is not TOML"),
        (
            &format!("{routine}\nat = 'tomorrow 9am'\nsay = 'x'"),
            "line 5, routines.a.at: this would be another time",
        ),
        (
            &format!("{routine}\nevery = '1h'\nrun = 'rollout a=1'"),
            "line 6, routines.a.run:",
        ),
        (
            &format!("{routine}\nevery = '1h'\nwatch = 'x'"),
            "routines.a: a routine has one of these",
        ),
    ];
    for (sections, expected) in mistakes {
        assert_says(&site.refusal(sections).await, &["acme.toml, ", expected]);
    }
}

#[tokio::test]
async fn one_orgs_file_is_applied_to_no_other() {
    let site = Site::new().await;
    site.add_org("globex").await;
    let for_globex = Options {
        org: Some("globex"),
        ..Options::default()
    };
    let refusal = site.try_file(&of_acme("[members.ana]"), for_globex).await;
    assert_says(
        &refusal.err().unwrap(),
        &["line 1, org", "for acme, and not for globex"],
    );
    assert_says(
        &site.refusal_of("org = 'initech'", false).await,
        &["no org of that name"],
    );
    assert_says(
        &site.refusal_of("[members.ana]", false).await,
        &["the key org is missing"],
    );
    assert!(!site.export_org("globex").await.contains("ana"));
}

#[tokio::test]
async fn a_file_past_a_limit_is_refused() {
    let site = Site::new().await;
    assert_says(&site.refusal(&"#".repeat(4 << 20)).await, &["over 4 MB"]);
    let members: Vec<_> = (0..=20_000).map(|n| format!("[members.m{n}]")).collect();
    assert_says(
        &site.refusal(&members.join("\n")).await,
        &["at most 20000 entries"],
    );
    let deep = format!("prompts = {}", "[".repeat(100_000));
    assert_says(&site.refusal(&deep).await, &["line 2"]);
}

#[tokio::test]
async fn a_file_as_windows_saves_it_changes_nothing() {
    let site = Site::new().await;
    site.save("hello.md", "\u{feff}Hello,\r\nall.\r\n");
    site.apply("[prompts]\nhello = '@hello.md'\n[budget]\ndaily = '５ USD'\nalert_at = '50%'")
        .await;
    let exported = site.export().await;
    assert_says(
        &exported,
        &["daily = \"$5\"", "alert_at = 50", "Hello,\nall."],
    );
    let saved = format!("\u{feff}{}", exported.replace('\n', "\r\n"));
    let applied = site.try_file(&saved, Options::default()).await;
    assert!(applied.unwrap().changes.is_empty());
}
