//! Removing a thing names the work that waits on it, and that work fails aloud.

use assent::{app, removal::Removals};
use assent_adapter::{AccountId, Profile};
use assent_core::{
    audit::Actor::Operator,
    delivery::{
        Conversation, Outgoing, bots,
        bots::{Bot, NewBot},
    },
    jobs::Job,
    tenancy::{Account, Role, codes},
};
use assent_gate::pack::Removable;
use assent_social::channels;
use assent_store::Reader;
use assent_testkit::{
    doubles::chat::ChatDouble,
    factories,
    world::{Person, QUESTION, assert_says},
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::TempDir;

use super::{HOUR, heard};
use crate::support::{TestApp, cli};

fn removals(world: &TestApp) -> Removals {
    app::removals(&world.config, &world.store, &world.node().queue).unwrap()
}

/// A second bot, which no node runs.
async fn add_stopped_bot(world: &TestApp) -> Bot {
    let profile = &Profile {
        account: AccountId::new("other"),
        ..ChatDouble::profile()
    };
    let new = NewBot {
        name: "other",
        platform: "elsewhere",
        org: None,
        profile,
        settings: &Default::default(),
    };
    world.change(async |tx| bots::save(tx, new).await).await;
    bots::named(&mut &world.store, "other").await.unwrap()
}

/// Ana's post is due, and waits for a bot that is not running.
async fn post_waiting_for_a_bot() -> (TestApp, Person, Bot) {
    let (world, ana) = TestApp::new().await.with_feed().await;
    let bot = add_stopped_bot(&world).await;
    world
        .change(async |tx| {
            tx.sql("UPDATE channels SET bot_id = $1")
                .bind(bot.id)
                .run()
                .await
        })
        .await;
    assert!(
        !world
            .confirm(&ana, "/post now Launch day")
            .await
            .contains("Published")
    );
    (world, ana, bot)
}

#[tokio::test]
async fn a_post_fails_aloud_when_its_bot_is_removed() {
    let (world, ana, bot) = post_waiting_for_a_bot().await;
    let named = removals(&world)
        .all_work()
        .await
        .unwrap()
        .waiting_on(Removable::Bot(bot.id));
    assert_says(&named.concat(), &["post", "Launch day"]);
    assert_eq!(removals(&world).bot(Operator, &bot).await.unwrap(), named);
    world.settle().await;
    assert_says(
        &world.last(&ana).text,
        &["Failed: “Launch day”", "the bot other was removed"],
    );
    assert_eq!(world.newest().await["state"], "ERROR");
}

#[tokio::test]
async fn a_post_whose_bot_never_runs_is_held_back_aloud() {
    let (world, ana, _) = post_waiting_for_a_bot().await;
    world.pass(HOUR).await;
    assert_says(&world.last(&ana).text, &["“Launch day” missed its time"]);
}

#[tokio::test]
async fn the_receipts_of_a_removed_bot_go_to_another_account_or_to_the_admins() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let admin = world.member("root", Role::Admin).await;
    let bot = add_stopped_bot(&world).await;
    let codes = [
        world.code_for(&world.named("ana").await).await,
        world.invite(&world.acme, "bob", Role::Member).await,
    ];
    for (name, code) in ["ana", "bob"].into_iter().zip(codes) {
        let account = Account {
            bot: bot.id,
            id: AccountId::new(name),
        };
        let code = codes::Code::parse(&code).unwrap();
        world
            .change(async |tx| codes::redeem(tx, &code, &account, None, None).await)
            .await;
        let to = Conversation::direct_with(account);
        let receipt = Outgoing::Receipt(format!("Done: for {name}"));
        world
            .change(async |tx| world.outbox().send(tx, &to, receipt).await)
            .await;
    }
    let ended = removals(&world).bot(Operator, &bot).await.unwrap();
    world.settle().await;
    assert_says(&ended.concat(), &["receipts", "1"]);
    assert_eq!(world.last(&ana).text, "Done: for ana");
    assert_says(
        &world.last(&admin).text,
        &["can no longer reach bob", "Done: for bob"],
    );
}

/// A message in the outbox of a bot that no node runs.
#[derive(Serialize, Deserialize)]
struct Unsent {
    message: Outgoing,
}

impl Job for Unsent {
    const KIND: &'static str = "send";
}

#[tokio::test]
async fn the_hint_about_a_running_action_has_the_prefix_of_each_bot_that_is_left() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let member = world.named("ana").await;
    let with_slash = factories::linked_account(&world.store, &member).await;
    let with_bang = factories::linked_account(&world.store, &member).await;
    let sql = "UPDATE bots SET command_prefix = '!' WHERE id = $1";
    world
        .change(async |tx| tx.sql(sql).bind(with_bang.bot).run().await)
        .await;
    world.park(&ana, &["api"]).await;
    world.infra.state().holds = true;
    world.say(&ana, "yes").await;

    let bot = bots::named(&mut &world.store, "bot").await.unwrap();
    removals(&world).bot(Operator, &bot).await.unwrap();
    let queue = &world.node().queue;
    let mut tx = world.store.begin().await.unwrap();
    for (account, hint) in [(with_slash, "with /history"), (with_bang, "with !history")] {
        let host = account.bot.to_string();
        let unsent: Vec<Unsent> = queue.take_all(&mut tx, Some(&host)).await.unwrap();
        let Outgoing::Receipt(text) = &unsent[0].message else {
            panic!("the hint is not a receipt");
        };
        assert_says(text, &["was removed while this was running", hint]);
    }
}

#[tokio::test]
async fn a_channel_takes_its_queued_posts_and_requests_with_it_aloud() {
    let (world, ana) = TestApp::new().await.with_feed().await;
    world.confirm(&ana, "/post tomorrow 9am Queued").await;
    world.say(&ana, "/post now Parked").await;
    let channel = channels::all(&mut &world.store, world.acme.id)
        .await
        .unwrap()
        .remove(0);

    let refusal = removals(&world)
        .channel(Operator, &channel, false)
        .await
        .unwrap_err()
        .to_string();
    assert_says(&refusal, &["--with-posts", "Queued", "request"]);
    world.settle().await;
    assert!(
        world.last(&ana).text.ends_with(QUESTION),
        "a refused removal ends nothing"
    );

    assert_eq!(
        removals(&world)
            .channel(Operator, &channel, true)
            .await
            .unwrap()
            .len(),
        2
    );
    world.settle().await;
    assert_says(
        &heard(&world, &ana),
        &[
            "Cancelled:",
            "was removed",
            "Failed: “Queued”",
            "was removed",
        ],
    );
    assert!(!world.last(&ana).text.contains("To send it"));
}

#[tokio::test]
async fn a_file_fails_only_the_posts_that_need_it() {
    let (world, ana) = TestApp::new().await.with_feed().await;
    let picture = world.add_picture().await;
    let item = json!({ "content": "With a picture", "attachments": [picture.id] });
    let args = json!({
        "socialPost": [{ "type": "schedule", "date": "in 1 hour", "postsAndComments": [item] }],
    });
    world
        .confirm(&ana, &format!("/run schedulePostTool {args}"))
        .await;
    world.confirm(&ana, "/post in 1 hour Only words").await;

    let ended = removals(&world).file(Operator, &picture).await.unwrap();
    assert!(
        ended.len() == 1 && ended[0].contains("With a picture"),
        "{ended:?}"
    );
    world.settle().await;
    assert_says(
        &world.last(&ana).text,
        &["Failed: “With a picture”", "the file dot.png was removed"],
    );
    assert!(
        !world
            .config
            .data_dir
            .join("files")
            .join(picture.id.to_string())
            .exists()
    );
    world.pass(HOUR).await;
    assert_says(&world.last(&ana).text, &["Published", "Only words"]);
}

#[tokio::test]
async fn a_removed_members_posts_and_requests_fail_and_the_admins_hear() {
    let (world, admin) = TestApp::new().await.with_feed().await;
    let bob = world.member("bob", Role::Member).await;
    world.confirm(&bob, "/post in 1 hour Farewell").await;
    world.park(&bob, &["api"]).await;

    let ended = removals(&world)
        .member(Operator, &world.named("bob").await)
        .await
        .unwrap();
    assert_says(&ended.concat(), &["request", "api", "Farewell"]);
    world.pass(HOUR).await;
    assert_says(
        &heard(&world, &bob),
        &["Cancelled:", "the member bob was removed"],
    );
    assert_says(
        &world.last(&admin).text,
        &[
            "Failed: “Farewell”",
            "the member bob was removed",
            "To send it",
        ],
    );
}

#[tokio::test]
async fn a_request_is_cancelled_when_the_last_who_could_approve_it_is_removed() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.member("bob", Role::Admin).await;
    world.member("cy", Role::Admin).await;
    world.require_approvals(2).await;
    world.park(&ana, &["api"]).await;
    world.say(&ana, "yes").await;

    assert!(
        removals(&world)
            .member(Operator, &world.named("bob").await)
            .await
            .unwrap()
            .is_empty()
    );
    let ended = removals(&world)
        .member(Operator, &world.named("cy").await)
        .await
        .unwrap();
    assert_says(&ended.concat(), &["request", "of ana"]);
    world.settle().await;
    assert_says(&world.last(&ana).text, &["Cancelled:", "too few people"]);
}

#[tokio::test]
async fn a_removed_org_leaves_no_file_behind_and_takes_no_other_orgs() {
    let home = TempDir::new().unwrap();
    for org in ["acme", "globex"] {
        std::fs::write(home.path().join("notes.txt"), org).unwrap();
        cli::succeeds(&home, &format!("org create {org}")).await;
        cli::succeeds(&home, &format!("file add notes.txt --org {org}")).await;
    }
    cli::succeeds(&home, "org remove acme --yes").await;
    let left = std::fs::read_dir(home.path().join("data/files")).unwrap();
    assert_eq!(
        Vec::from_iter(left.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap())),
        ["globex"]
    );
}
