//! Rules that fit nothing, on the command line.

use assent_testkit::world::assert_says;
use tempfile::TempDir;

use crate::support::cli::{fails, json, succeeds};

#[tokio::test]
async fn a_near_miss_is_refused_and_any_other_misfit_is_warned_of() {
    let home = TempDir::new().unwrap();
    succeeds(&home, "org create acme").await;
    for (line, cause) in [
        (
            "policy set deletPost --approvals 2",
            "did you mean deletePost?",
        ),
        ("firewall deny deletPost", "did you mean deletePost?"),
        ("firewall allow campiagn*", "did you mean campaign*?"),
        (
            "policy set deletePost --when gruop=a --approvals 2",
            "did you mean group?",
        ),
        (
            "policy set deletePost --when live=yes --approvals 2",
            "true or false",
        ),
        (
            "policy set schedulePostTool --when type=later --approvals 2",
            r#"["draft","schedule","now"]"#,
        ),
    ] {
        assert_says(&fails(&home, line).await, &[cause]);
    }
    assert_eq!(json(&home, "policy list").await, serde_json::json!([]));

    for (line, warning) in [
        (
            "policy set billing__refund --approvals 2",
            "no tool matches billing__refund today",
        ),
        ("policy set listPosts --approvals 2", "only reads"),
        (
            "policy set deletePost --when region=eu --approvals 2",
            "holds for every call",
        ),
        (
            "policy set schedulePostTool --when integrationId=Nowhere --approvals 2",
            "named nowhere",
        ),
    ] {
        assert_says(&succeeds(&home, line).await, &["Warning:", warning]);
        assert_says(
            json(&home, line).await["warning"].as_str().unwrap(),
            &[warning],
        );
    }
    assert_says(
        json(&home, "firewall deny billing__*").await[0]["warning"]
            .as_str()
            .unwrap(),
        &["billing__*"],
    );
    assert_eq!(
        json(
            &home,
            "policy set schedulePostTool --when type=now --approvals 2"
        )
        .await
        .get("warning"),
        None
    );
    assert_says(
        &succeeds(&home, "policy explain editPost").await,
        &["scheduleposttool", "the same effect"],
    );
}
