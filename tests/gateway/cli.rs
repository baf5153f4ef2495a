//! The real binary, as an operator and a newcomer use it.

use std::process::Stdio;

use assent_testkit::world::{QUESTION, assert_says};
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::support::cli::{assent, fails, json, succeeds};

#[tokio::test]
async fn a_newcomer_posts_from_the_terminal_and_the_link_opens() {
    assent_adapter::install_tls();
    let home = TempDir::new().unwrap();
    let free = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let mut chat = assent(home.path(), "chat");
    let mut chat = chat
        .env("ASSENT_LISTEN", free.to_string())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = chat.stdin.take().unwrap();
    input
        .write_all(
            "\u{feff}hello\r\n/post tomorrow 9am Later\nyes\n/posts\n/post now Hello \
             <world>\nyes\n"
                .as_bytes(),
        )
        .await
        .unwrap();

    let mut lines = BufReader::new(chat.stdout.take().unwrap()).lines();
    let mut transcript = String::new();
    let link = loop {
        let line = lines
            .next_line()
            .await
            .unwrap()
            .unwrap_or_else(|| panic!("no link in:\n{transcript}"));
        transcript.push_str(&line);
        if let Some(start) = line.find("http://") {
            break line[start..].to_owned();
        }
    };
    assert_says(
        &transcript,
        &[
            "AI is off",
            "assent provider add",
            "Later",
            QUESTION,
            "Done:",
            "Later",
            QUESTION,
            "Done:",
        ],
    );
    let page = reqwest::Client::builder()
        .no_proxy()
        .build()
        .unwrap()
        .get(link)
        .send()
        .await
        .unwrap()
        .text()
        .await
        .unwrap();
    assert!(
        page.contains("Hello") && !page.contains("<world>") && !page.contains("Later"),
        "{page}"
    );
    drop(input);
    // `hello` found no model to answer it.
    assert!(!chat.wait().await.unwrap().success());
}

#[tokio::test]
async fn an_operator_sets_up_an_org_and_reads_its_record() {
    let home = TempDir::new().unwrap();
    assert_eq!(
        json(&home, "org create acme --timezone europe/berlin").await["timezone"],
        "Europe/Berlin"
    );
    succeeds(&home, "member add ana --role Admin").await;
    assert_eq!(
        json(&home, "code ANA").await["code"]
            .as_str()
            .unwrap()
            .len(),
        9
    );
    succeeds(&home, "policy set deletePost --approvals 2").await;
    assert_eq!(
        json(&home, "policy set deletePost --wait 1h").await["approvals"],
        2
    );
    assert_says(
        &succeeds(&home, "policy set billing__refund --approvals 2").await,
        &["Warning: no tool"],
    );
    assert_says(
        &succeeds(&home, "policy explain deletepost").await,
        &["is a write", "1 more from admins, within 1 hour"],
    );
    succeeds(&home, "firewall deny delete*").await;
    assert_says(
        &succeeds(&home, "policy explain deletePost").await,
        &["the firewall does not allow it"],
    );

    let head = json(&home, "audit verify").await;
    succeeds(
        &home,
        &format!("audit verify --head {}", head["head"].as_str().unwrap()),
    )
    .await;
    assert_says(
        &fails(&home, "audit verify --head 99:00").await,
        &["audit entry 8 is missing"],
    );
    let jsonl = succeeds(&home, "audit export").await;
    let csv = succeeds(&home, "audit export --format csv").await;
    assert!(
        jsonl
            .lines()
            .all(|line| serde_json::from_str::<Value>(line).unwrap()["actor"] == "operator")
    );
    assert_eq!(
        (
            jsonl.lines().count(),
            csv::Reader::from_reader(csv.as_bytes())
                .records()
                .flatten()
                .count()
        ),
        (7, 7)
    );
}

#[tokio::test]
async fn bad_input_is_refused_with_its_cause() {
    let home = TempDir::new().unwrap();
    assert_says(
        &fails(&home, "member add ana").await,
        &["assent org create"],
    );
    succeeds(&home, "org create acme").await;
    for (line, cause) in [
        ("org create ACME", "already an org"),
        ("org create globex --timezone Mars", "not a time zone"),
        ("org remove acme", "--yes"),
        ("member add ana --role owner", "viewer, member and admin"),
        ("code nobody", "no member named nobody"),
        ("bot add icq", "no platform"),
        ("bot add telegram --set tokn=1", "no setting tokn"),
        (
            "bot add telegram --set api_url=http://127.0.0.1:1",
            "token is missing",
        ),
        ("policy set deletePost --approvals 0", "always needs a YES"),
        ("org list --config missing.toml", "missing.toml"),
        ("serve --prot 1", "--prot"),
    ] {
        assert_says(&fails(&home, line).await, &[cause]);
    }
}

#[tokio::test]
async fn the_sample_settings_file_is_read() {
    let home = TempDir::new().unwrap();
    std::fs::write(
        home.path().join("assent.toml"),
        include_str!("../../config/assent.toml"),
    )
    .unwrap();
    assert_eq!(json(&home, "org list").await, Value::Array(Vec::new()));
}

/// An MCP server that lists what `tools.json` holds.
#[cfg(unix)]
const MCP_SERVER: &str = r#"
[ "$TOKEN" = secret ] || { echo "no token" >&2; exit 1; }
while read -r line; do
    id=${line#*\"id\":} && id=${id%%[,\}]*}
    case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"s","version":"1"}}' ;;
    *'"tools/list"'*) result="{\"tools\":$(cat tools.json)}" ;;
    *) continue ;;
    esac
    echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$result}"
done
"#;

#[cfg(unix)]
#[tokio::test]
async fn an_operator_adds_an_mcp_server_and_rules_on_its_tools() {
    let home = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(home.path().join(name), text).unwrap();
    let offer = |tools: &[(&str, bool)]| {
        let tool = |(name, read_only): &(&str, bool)| {
            serde_json::json!({
                "name": name,
                "inputSchema": {},
                "annotations": { "readOnlyHint": read_only },
            })
        };
        write(
            "tools.json",
            &Value::from_iter(tools.iter().map(tool)).to_string(),
        );
    };
    write("server.sh", MCP_SERVER);
    write("token.txt", "\u{feff}secret\r\n");
    offer(&[
        ("status", true),
        ("ping", false),
        ("deploy", false),
        ("drop", false),
    ]);
    succeeds(&home, "org create acme").await;

    assert_says(
        &fails(&home, "mcp add infra -- /bin/sh server.sh").await,
        &["no token"],
    );
    let add = "mcp add Infra --env TOKEN=@token.txt --except dr* --read-only";
    assert_says(
        &fails(&home, &format!("{add} pong -- /bin/sh server.sh")).await,
        &["did you mean ping?"],
    );
    for choice in ["--except dorp", "--only infra__drop"] {
        let refusal = fails(&home, &format!("{add} ping {choice} -- /bin/sh server.sh")).await;
        assert_says(&refusal, &["did you mean drop?"]);
    }
    assert_eq!(json(&home, "mcp list").await, serde_json::json!([]));
    let doubtful = succeeds(
        &home,
        &format!("--json {add} rollback --except wipe -- /bin/sh server.sh"),
    )
    .await;
    assert_says(
        &doubtful,
        &[
            r#""warning""#,
            "no tool matches wipe",
            "rollback, so that was not marked",
        ],
    );
    let added = succeeds(&home, &format!("{add} ping -- /bin/sh server.sh")).await;
    assert_says(
        &added,
        &[
            "infra__ping",
            "runs unasked",
            "infra__status",
            "runs unasked",
            "infra__deploy",
            "asks",
        ],
    );
    assert!(!added.contains("drop"));
    let again = "mcp add infra --env TOKEN=@token.txt -- /bin/sh server.sh";
    let replaced = succeeds(&home, again).await;
    assert_says(&replaced, &["Replaced infra"]);
    assert_eq!(
        replaced.split_once('\n').unwrap().1,
        added.split_once('\n').unwrap().1
    );

    offer(&[("deploy", true)]);
    assert_eq!(json(&home, "mcp list").await[0]["to_accept"], 1);
    assert_says(
        &succeeds(&home, "mcp list infra").await,
        &["infra is up", "asks (changed", "assent mcp accept infra"],
    );
    assert_eq!(
        json(&home, "mcp accept infra").await["tools"][0]["asks"],
        false
    );
    assert_eq!(
        json(&home, "mcp mark infra deploy write").await["tools"][0]["asks"],
        true
    );
    write("server.sh", "exit 1");
    assert_says(&succeeds(&home, "mcp list").await, &["infra", "down: "]);
    succeeds(&home, "mcp remove infra").await;
    assert_says(
        &fails(&home, "mcp list infra").await,
        &["no MCP server named infra"],
    );
}

#[tokio::test]
async fn an_operator_keeps_a_file_library() {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("banner.txt"), b"GIF89a\0\0").unwrap();
    succeeds(&home, "org create acme").await;
    assert_says(
        &fails(&home, "file add missing.png").await,
        &["cannot add missing.png"],
    );
    assert_eq!(
        json(&home, "file add banner.txt --folder spring --tag sale").await["mediaType"],
        "image/gif"
    );
    assert_says(
        &succeeds(&home, "file list SALE").await,
        &["banner.txt", "image", "spring"],
    );
    let namesake = json(&home, "file add banner.txt").await["id"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_says(
        &fails(&home, "file remove Banner.txt").await,
        &["several files", &namesake],
    );
    succeeds(&home, &format!("file remove {namesake}")).await;
    succeeds(&home, "file remove banner.txt").await;
    assert_eq!(
        std::fs::read_dir(home.path().join("data/files"))
            .unwrap()
            .count(),
        0
    );
}
