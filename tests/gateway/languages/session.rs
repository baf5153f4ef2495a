//! Plays `session.txt`, which sends every chat command in Japanese, and looks for English in all
//! that comes back.

use std::{collections::BTreeSet, time::Duration};

use assent::{app, comms::Commands};
use assent_core::tenancy::Role;
use assent_testkit::{
    store::Database,
    tree::{read, workspace},
    world::{Person, assert_says},
};
use regex::Regex;
use serde_json::json;

use super::{require_two_for_posts, set_org_language};
use crate::support::TestApp;

/// What is no prose: command lines, addresses, chat commands, arguments, tools' names, ids and
/// connect codes.
const VERBATIM: [&str; 7] = [
    "`[^`]*`",
    "https?://[!-~]+",
    "/[a-z]+",
    "[A-Za-z]+=",
    r"(?-u:\b)[a-z]+[A-Z][A-Za-z]*",
    r"(?-u:\b)[0-9a-z]{10}(?-u:\b)",
    "[0-9A-Z]{4}-[0-9A-Z]{4}",
];

/// The words in Latin letters that are neither verbatim nor allowed.
fn english_in(text: &str, allowed: &BTreeSet<&str>) -> Vec<String> {
    let verbatim = Regex::new(&VERBATIM.join("|")).unwrap();
    let word = Regex::new("[A-Za-z]{2,}").unwrap();
    let prose = verbatim.replace_all(text, " ");
    let words = word.find_iter(&prose).map(|it| it.as_str());
    let left = words.filter(|word| !allowed.contains(word));
    left.map(str::to_owned).collect()
}

/// Puts in the ids that a line asks for.
async fn fill(world: &TestApp, line: &str, last_id: &str) -> String {
    let mut line = line.replace("{id}", last_id);
    if line.contains("{comment}") {
        line = line.replace("{comment}", &world.newest_comment_id().await);
    }
    line
}

/// The speaker is `ana` in her direct chat, or `ana@ops` in a room.
async fn speak(world: &TestApp, speaker: &str, text: &str) {
    if let Some((name, room)) = speaker.split_once('@') {
        let person = Person::stranger(name).in_room(room);
        world.mention(&person, text).await;
    } else {
        world.say(&Person::stranger(speaker), text).await;
    }
}

async fn play(world: TestApp) {
    let script = read(&workspace().join("tests/gateway/languages/session.txt"));
    let (world, _, network) = world.with_mastodon().await;
    world.member("bob", Role::Admin).await;
    world.member("dan", Role::Member).await;
    set_org_language(&world, "ja").await;
    let new_id = Regex::new("→ .*?([0-9a-z]{10})").unwrap();
    let mut allowed = BTreeSet::new();
    let inventory = app::inventory(&world.config, &world.store, &world.node().queue).unwrap();
    let commands = Commands::new(&inventory);
    let mut unsent: BTreeSet<_> = commands.listed().iter().map(|it| it.name).collect();
    let in_english = world.chat.state().posted.len();
    let mut answer = String::new();
    let mut last_id = String::new();

    let is_step = |line: &&str| !line.is_empty() && !line.starts_with('#');
    for line in script.lines().filter(is_step) {
        let (verb, rest) = line.split_once(' ').unwrap();
        let already_posted = world.chat.state().posted.len();
        match verb {
            "allow" => allowed.extend(rest.split(' ')),
            ">" => assert_says(&answer, &[rest]),
            "wait" => world.pass(Duration::from_mins(rest.parse().unwrap())).await,
            "comment" => {
                network.add("fan", json!({ "status": rest, "in_reply_to_id": "0" }));
            }
            "policy" => require_two_for_posts(&world).await,
            speaker => {
                let text = fill(&world, rest, &last_id).await;
                let command = text.split(' ').next().unwrap();
                unsent.remove(command.trim_start_matches('/'));
                println!("\n{speaker} {text}");
                speak(&world, speaker.trim_end_matches(':'), &text).await;
            }
        }
        if verb == ">" {
            continue;
        }
        let posted = world.chat.state().posted[already_posted..].to_vec();
        let texts: Vec<_> = posted.into_iter().map(|it| it.text).collect();
        answer = texts.join("\n\n");
        println!("{answer}");
        if let Some(found) = new_id.captures(&answer) {
            found[1].clone_into(&mut last_id);
        }
    }

    // Read at the end, a prompt or a card has the edits that say how it ended.
    let posted = world.chat.state().posted[in_english..].to_vec();
    let mut leftovers = Vec::new();
    for message in posted {
        let words = english_in(&message.text, &allowed);
        if !words.is_empty() {
            leftovers.push(format!("{words:?} in {}", message.text));
        }
    }
    assert!(leftovers.is_empty(), "{}", leftovers.join("\n\n"));
    assert!(unsent.is_empty(), "the session never sends {unsent:?}");
}

#[tokio::test]
async fn no_command_answers_a_japanese_org_in_english() {
    play(TestApp::new().await).await;
}

#[tokio::test]
#[ignore = "needs Postgres at TEST_POSTGRES_URL"]
async fn on_postgres() {
    play(TestApp::on(Database::Postgres).await).await;
}

#[test]
fn leftover_english_is_found() {
    let allowed = BTreeSet::from(["ana"]);
    let text = "anaさん、/posts b3xg2wvxfq と `assent code` は not found です";
    assert_eq!(english_in(text, &allowed), ["not", "found"]);
}
