//! Spaces, full-width forms and formatting.

use assent_core::tenancy::Role;
use assent_testkit::world::{Person, QUESTION, assert_says};

use super::{ana_and_one_answer, last_asked};
use crate::support::TestApp;

#[tokio::test]
async fn a_command_is_read_as_its_writer_saw_it() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    for typed in [
        "`!whoami`",
        "**/whoami**",
        "_`/whoami`_",
        "```sh\n/whoami\n```",
        "／ｗｈｏａｍｉ",
    ] {
        assert_says(&world.say(&ana, typed).await, &["ana", "acme"]);
    }
    for typed in [
        "!run\u{a0}deploy\u{a0}{\"service\":\u{a0}\"a，b\"}",
        "！ｒｕｎ\u{3000}ｄｅｐｌｏｙ\u{3000}｛＂service＂：\"a，b\"｝",
        "`/run deploy {\"service\": \"a，b\"}`",
        "`/run` `deploy` `{\"service\": \"a，b\"}`",
        "/run deploy ```json\n{\"service\": \"a，b\"}\n```",
        "/run deploy {“service”: “a，b”}",
    ] {
        assert_says(&world.say(&ana, typed).await, &["a，b", QUESTION]);
    }
    assert_eq!(world.model.count(), 0);
}

#[tokio::test]
async fn talk_about_a_command_is_no_command() {
    let world = TestApp::new().await;
    let ana = ana_and_one_answer(&world).await;
    assert_eq!(
        world.say(&ana.in_room("team"), "`/run` calls a tool").await,
        ""
    );
    assert_eq!(world.say(&ana, "`/new` does *what*?").await, "Answered.");
    assert_eq!(last_asked(&world), "`/new` does *what*?");
}

#[tokio::test]
async fn a_code_is_read_with_its_formatting() {
    let world = TestApp::new().await;
    let code = world.invite(&world.acme, "ana", Role::Member).await;
    let typed = format!("*！connect\u{a0}{code}*");
    assert_says(
        &world.say(&Person::stranger("ana"), &typed).await,
        &["Connected"],
    );
}

#[tokio::test]
async fn formatting_changes_no_answer_unless_it_changes_the_meaning() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    for typed in ["`yes`", "**Yes**!", "_yes_\u{a0}please", "```\nyes\n```"] {
        world.park(&ana, &["api"]).await;
        assert_says(&world.say(&ana, typed).await, &["Done:"]);
    }
    world.park(&ana, &["web"]).await;
    for typed in [
        "~~yes~~",
        "~yes~",
        "||yes||",
        "yes*",
        "* yes",
        "> yes",
        "```no\nyes\n```",
    ] {
        assert_says(&world.say(&ana, typed).await, &[QUESTION]);
    }
    assert_says(&world.say(&ana, "*no*: wrong_one").await, &["Cancelled:"]);
    assert_eq!(world.runs(), ["api"; 4]);
}

#[tokio::test]
async fn a_mention_reaches_the_model_by_name() {
    let world = TestApp::new().await;
    let ana = ana_and_one_answer(&world).await;
    world.say(&ana, "ask @U1").await;
    assert_eq!(last_asked(&world), "ask @Bob (U1)");
}
