//! Watching a room.

use std::sync::Arc;

use assent::admin::{self, Admin, routines::RoomRoutine};
use assent_adapter::{BotMessage, Content, Inbound, MessageId, Overhears, Platform, TopicId};
use assent_core::tenancy::{Role, rooms};
use assent_routines::{Definition, Trigger};
use assent_testkit::{
    doubles::model::ModelReply,
    on_both_databases,
    world::{Person, assert_says},
};

use crate::fixture::{MINUTE, Team, prompt, saying};

on_both_databases!(Team::on => two_bots_cannot_set_each_other_off_for_ever);

fn watch(from: &[&str]) -> Trigger {
    Trigger::Watch {
        pattern: "FIRING".to_owned(),
        from: from.iter().map(ToString::to_string).collect(),
    }
}

/// A message in `ops` from the bot whose account is `B1`.
fn from_bot(team: &Team, text: &str, change: impl FnOnce(&mut BotMessage)) -> Inbound {
    let mut message = BotMessage {
        id: MessageId::new(team.chat.next()),
        author: Some("Monitor".to_owned()),
        text: text.to_owned(),
        is_verified: true,
    };
    change(&mut message);
    team.event(
        &Person::stranger("B1").in_room("ops"),
        Content::FromBot(message),
    )
}

#[tokio::test]
async fn a_bots_or_a_members_message_starts_it_and_a_strangers_never_does() {
    let team = Team::new().await;
    team.add(watch(&[]), prompt()).await;
    team.send(from_bot(&team, "/help, all quiet", |_| {})).await;
    team.send(from_bot(&team, "FIRING, or so I claim", |it| {
        it.is_verified = false
    }))
    .await;
    team.say(&Person::stranger("sam").in_room("ops"), "FIRING")
        .await;
    team.say(&team.ana.in_room("lobby"), "FIRING").await;
    assert_eq!(team.outcomes().await, "");
    assert!(team.in_ops().is_empty());

    team.model.will(ModelReply::saying("It is the archiver."));
    let alert = from_bot(&team, "[firing] DiskFull", |it| {
        it.id = MessageId::new("m1")
    });
    for _ in 0..2 {
        team.send(alert.clone()).await;
    }
    assert_eq!(team.in_ops()[0].place.topic, Some(TopicId::new("m1")));
    assert_says(
        &team.model.last_heard(),
        &["as data", "Monitor", "DiskFull", "Find the cause"],
    );
    team.say(&team.ana.in_room("ops"), "checkout is FIRING")
        .await;
    // What is said to the bot is a turn of its sender's, and no more.
    team.mention(&team.ana.in_room("ops"), "what is FIRING?")
        .await;
    assert_eq!(team.outcomes().await, "answered nothing");
}

#[tokio::test]
async fn from_narrows_it_and_only_an_account_id_lets_in_a_claimed_bot() {
    let team = Team::new().await;
    let bo = team.member("bo", Role::Member).await.in_room("ops");
    for (from, bot, claimed_bot, member) in [("monitor", 1, 0, 0), ("B1", 1, 1, 0), ("Bo", 0, 0, 1)]
    {
        team.add(watch(&[from]), saying("seen")).await;
        for (event, starts) in [
            (from_bot(&team, "FIRING", |_| {}), bot),
            (
                from_bot(&team, "FIRING", |it| it.is_verified = false),
                claimed_bot,
            ),
            (team.write(&bo, "FIRING", |_| {}), member),
        ] {
            let before = team.in_ops().len();
            team.send(event).await;
            assert_eq!(team.in_ops().len() - before, starts, "{from}");
        }
    }
}

async fn two_bots_cannot_set_each_other_off_for_ever(team: Team) {
    team.add(watch(&[]), saying("FIRING noted")).await;
    team.send(from_bot(&team, "FIRING", |_| {})).await;
    let mut in_thread = from_bot(&team, "FIRING too", |_| {});
    in_thread.place = team.in_ops()[0].place.clone();
    team.send(in_thread).await;
    assert_eq!(team.in_ops().len(), 1);

    // This bot answers each answer with a new message, too slowly to meet the hourly limit.
    for answers in 1.. {
        team.pass(30 * MINUTE).await;
        team.send(from_bot(&team, "FIRING again", |_| {})).await;
        if team.in_ops().len() == answers {
            break;
        }
        assert!(answers < 10);
    }
    let to_owner = team.last(&team.ana.in_room("ana")).text;
    assert_says(&to_owner, &["did not look into a bot's latest message"]);
    team.pass(30 * MINUTE).await;
    team.send(from_bot(&team, "FIRING anew", |_| {})).await;
    assert_eq!(team.in_ops().len(), 11);
}

#[tokio::test]
async fn it_is_refused_where_the_bot_cannot_see_such_messages() {
    let team = Team::new().await;
    let admin = Admin::operator(&team.store, &team.acme);
    let platforms: [Arc<dyn Platform>; 1] = [Arc::new(team.chat.clone())];
    let owner = team.named("ana").await;
    let room = rooms::named(&mut &team.store, team.acme.id, "ops")
        .await
        .unwrap();
    for (overhears, from, told) in [
        (
            Overhears::Nobody,
            &["ana"][..],
            "refused: the bot can't see the messages",
        ),
        (
            Overhears::People,
            &[],
            "refused: the bot can't see other bots'",
        ),
        (
            Overhears::People,
            &["monitor"],
            "refused: the bot can't see other bots'",
        ),
        (Overhears::People, &["ana"], "added: None"),
        (Overhears::PeopleAndClaimedBots, &[], "could pass for a bot"),
        (Overhears::PeopleAndBots, &[], "added: None"),
    ] {
        team.chat.state().overhears = Some(overhears);
        let new = RoomRoutine {
            name: "job",
            owner: &owner,
            room: &room,
            definition: Definition::new(watch(from), prompt()),
            wants_new_secret: false,
        };
        let outcome = match admin::routines::add(&admin, &platforms, new).await {
            Ok((_, warning)) => format!("added: {warning:?}"),
            Err(refusal) => format!("refused: {refusal}"),
        };
        assert_says(&outcome, &[told]);
    }
}
