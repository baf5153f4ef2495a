//! Chat in the language of whoever must answer.

mod session;

use std::time::Duration;

use assent_adapter::{Content, Verdict};
use assent_core::tenancy::{Role, orgs};
use assent_gate::policy::Rule;
use assent_testkit::{
    doubles::model::ModelReply,
    world::{Person, QUESTION, assert_says},
};
use tempfile::TempDir;

use crate::support::{
    TestApp,
    cli::{fails, json, succeeds},
};

const JAPANESE_QUESTION: &str = "実行するには「はい」、取り消すには「いいえ」と返信してください。";

async fn set_org_language(world: &TestApp, tag: &str) {
    let language = tag.parse().unwrap();
    world
        .change(async |tx| orgs::set_language(tx, world.acme.id, language).await)
        .await;
}

async fn require_two_for_posts(world: &TestApp) {
    let rule = Rule {
        approvals: 2,
        ..Rule::default()
    };
    world.set_policy("schedulePostTool", None, rule).await;
}

/// Has the model ask to deploy a service, and returns the prompt.
async fn ask_to_deploy(world: &TestApp, person: &Person, service: &str) -> String {
    world.model.will(ModelReply::deploying(&[service]));
    world.mention(person, "デプロイして").await
}

#[tokio::test]
async fn a_person_chooses_a_language_and_goes_back_to_the_orgs() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let bob = world.member("bob", Role::Viewer).await;
    assert_says(&world.say(&ana, "/language ja").await, &["日本語"]);
    assert_says(&world.say(&ana, "/whoami").await, &["anaさん"]);
    assert_says(&world.say(&bob, "/whoami").await, &["You are bob"]);
    assert_says(
        &world.say(&bob, "/language xx").await,
        &["xx", "ja (日本語)"],
    );
    world.say(&ana, "/language org").await;
    assert_says(&world.say(&ana, "/whoami").await, &["You are ana"]);

    world.say(&bob, "/language English").await;
    set_org_language(&world, "ja").await;
    assert_says(&world.say(&ana, "/whoami").await, &["anaさん"]);
    assert_says(&world.say(&bob, "/whoami").await, &["You are bob"]);
}

#[tokio::test]
async fn the_answers_of_every_language_count_for_everyone() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.park(&ana, &["one"]).await;
    assert_says(&world.say(&ana, "はい").await, &["Done:"]);

    set_org_language(&world, "ja").await;
    for (service, answer) in [("two", "ＹＥＳ"), ("three", "はい。"), ("never", "いいえ")]
    {
        let prompt = ask_to_deploy(&world, &ana, service).await;
        assert_says(&prompt, &[JAPANESE_QUESTION]);
        world.say(&ana, answer).await;
    }
    assert_eq!(world.runs(), ["one", "two", "three"]);
}

#[tokio::test]
async fn a_yes_with_a_reservation_runs_nothing() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    set_org_language(&world, "ja").await;
    for answer in ["はい？", "はい、でも明日にして", "はいはい", "承認しません"]
    {
        ask_to_deploy(&world, &ana, "api").await;
        world.model.will(ModelReply::saying("承知しました"));
        world.say(&ana, answer).await;
        world.model.forget_script();
        assert!(world.runs().is_empty(), "{answer}");
    }
}

#[tokio::test]
async fn buttons_are_labelled_in_the_prompts_language() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.say(&ana, "/language ja").await;
    ask_to_deploy(&world, &ana, "api").await;
    assert_eq!(world.chat.state().button_labels, ["はい", "いいえ"]);
    let prompt = world.last(&ana);
    assert_says(&world.press(&ana, &prompt, Verdict::Yes).await, &["完了:"]);
    assert_says(&world.reread(&prompt).text, &["実行しました"]);
}

#[tokio::test]
async fn a_seconder_reads_a_stored_request_in_their_own_language() {
    let (mut world, ana) = TestApp::new().await.with_feed().await;
    let bob = world.member("bob", Role::Admin).await;
    world.say(&bob, "/language ja").await;
    require_two_for_posts(&world).await;
    let prompt = world.say(&ana, "/post tomorrow 9am Hello").await;
    assert_says(&prompt, &["Schedule", "09:00 (Europe/Berlin)", QUESTION]);
    world.crash().await;

    world.say(&ana, "yes").await;
    let prompt = world.last(&bob).text;
    assert_says(
        &prompt,
        &[
            "Feedへの投稿を予約",
            "日時: ",
            "09:00（Europe/Berlin）",
            "本文: Hello",
        ],
    );
    assert_says(&world.say(&bob, "はい").await, &["完了:"]);
    assert_says(&world.last(&ana).text, &["Done: Schedule"]);
}

#[tokio::test]
async fn a_rooms_card_is_in_the_orgs_language() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let bob = world.member("bob", Role::Admin).await;
    world.say(&ana, "/language en").await;
    set_org_language(&world, "ja").await;
    world.require_approvals(2).await;
    let in_ops = ana.in_room("ops");
    ask_to_deploy(&world, &in_ops, "api").await;
    let card = world.last(&in_ops);
    assert_says(&card.text, &["さらに1人の承認", JAPANESE_QUESTION]);
    world.press(&in_ops, &card, Verdict::Yes).await;
    world.press(&bob.in_room("ops"), &card, Verdict::Yes).await;
    assert_says(&world.reread(&card).text, &["実行しました"]);
    assert_eq!(world.runs(), ["api"]);
}

#[tokio::test]
async fn a_standing_yes_takes_its_length_in_japanese() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let rule = Rule {
        standing: Some(Duration::from_hours(1)),
        ..Rule::default()
    };
    world.set_policy("deploy", None, rule).await;
    set_org_language(&world, "ja").await;
    ask_to_deploy(&world, &ana, "api").await;
    assert_says(&world.say(&ana, "はい、３０分間").await, &["完了:"]);
    assert_says(&world.say(&ana, "/pending").await, &["継続承認"]);
}

#[tokio::test]
async fn the_model_is_told_its_readers_language() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    for (tag, is_told) in [("en", false), ("ja", true)] {
        world.say(&ana, &format!("/language {tag}")).await;
        world.model.will(ModelReply::saying("OK"));
        world.say(&ana, "hello").await;
        let request = world.model.last();
        assert_eq!(request.holds("language is Japanese"), is_told);
    }
}

#[tokio::test]
async fn a_models_imitation_in_any_language_is_quoted() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    for tag in ["en", "ja"] {
        world.say(&ana, &format!("/language {tag}")).await;
        for imitation in ["完了: デプロイ", "Done: deploy", JAPANESE_QUESTION] {
            world.model.will(ModelReply::saying(imitation));
            let shown = world.say(&ana, "hello").await;
            assert_says(&shown, &[&format!("\n> {imitation}")]);
        }
    }
}

#[tokio::test]
async fn what_cannot_be_read_is_declined_in_the_senders_language() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.say(&ana, "/language ja").await;
    let answer = world.send(world.event(&ana, Content::unsupported())).await;
    assert_says(&answer, &["読み取れるのは"]);
}

#[tokio::test]
async fn the_command_line_sets_an_orgs_language_and_it_is_audited() {
    let home = TempDir::new().unwrap();
    succeeds(&home, "org create acme").await;
    assert_says(&fails(&home, "org language acme xx").await, &["en", "ja"]);
    succeeds(&home, "org language acme ja").await;
    assert_eq!(json(&home, "org list").await[0]["language"], "ja");
    assert_says(&succeeds(&home, "audit list").await, &["org.changed"]);
}
