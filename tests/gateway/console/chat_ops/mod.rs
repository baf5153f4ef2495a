//! The pages for runs, commands, routines, rooms, people and memory, and the first page.

mod commands;
mod first_page;
mod memory;
mod rooms_and_people;
mod routines;
mod runs;

use assent_testkit::world::{Person, assert_says};

use super::{Tab, tab::Seen};
use crate::support::TestApp;

/// Gives `acme` a room, a command, a routine, a group, a memory and a run, with `text` in each that
/// takes any.
pub async fn furnish(world: &TestApp, ana: &Tab<'_>, text: &str) {
    name_room(world, "spring").await;
    ana.submit("/rooms", "Edit", &[("instructions", text)])
        .await;
    add_command(ana, "http://127.0.0.1:9", &[("about", text)]).await;
    add_routine(ana, &[("room", "spring"), ("text", text)]).await;
    let group = [("name", "crew"), ("members", "ana")];
    ana.submit("/people", "Add a group", &group).await;
    let memory = [("text", text), ("for", "all")];
    ana.submit("/memory", "Add a memory", &memory).await;
    world.infra.state().prints = vec![text.into()];
    deploy(world, &Person::stranger("ana"), text).await;
}

/// The admin `ana` names a group of the same id. Returns her, in it.
async fn name_room(world: &TestApp, name: &str) -> Person {
    let ana = Person::stranger("ana").in_room(name);
    assert_says(&world.say(&ana, &format!("/room {name}")).await, &[name]);
    ana
}

/// Asks for a deploy by command, and confirms it.
async fn deploy(world: &TestApp, person: &Person, service: &str) {
    let args = serde_json::json!({ "service": service });
    world.mention(person, &format!("/run deploy {args}")).await;
    world.mention(person, "yes").await;
}

/// Adds the write `flag`, with `changes` to its form.
async fn try_add_command(tab: &Tab<'_>, origin: &str, changes: &[(&str, &str)]) -> Seen {
    let address = format!("{origin}/flags/{{name}}");
    let fields = [
        ("name", "flag"),
        ("method", "PUT"),
        ("address", address.as_str()),
        ("arguments", "name\r\non:bool=true"),
        ("body", r#"{"enabled": {on}}"#),
    ];
    let fields = [&fields[..], changes].concat();
    tab.try_submit("/commands", "Add an HTTP command", &fields)
        .await
}

async fn add_command(tab: &Tab<'_>, origin: &str, changes: &[(&str, &str)]) {
    let seen = try_add_command(tab, origin, changes).await;
    assert_says(&seen.text(), &["Added"]);
}

/// Adds `standup`, which says a text in `#ops` on weekdays, with `changes` to its form.
async fn try_add_routine(tab: &Tab<'_>, changes: &[(&str, &str)]) -> Seen {
    let fields = [
        ("name", "standup"),
        ("room", "ops"),
        ("when", "weekday 15:00"),
        ("does", "say"),
        ("text", "Time for standup"),
    ];
    let fields = [&fields[..], changes].concat();
    tab.try_submit("/routines", "Add a routine", &fields).await
}

async fn add_routine(tab: &Tab<'_>, changes: &[(&str, &str)]) {
    let seen = try_add_routine(tab, changes).await;
    assert_says(&seen.text(), &["Added the routine"]);
}

fn assert_refused(seen: &Seen, status: u16, words: &str) {
    assert_eq!(seen.status, status, "{}: {}", seen.path, seen.text());
    assert_says(&seen.text(), &[words]);
}

fn assert_lacks(text: &str, pieces: &[&str]) {
    for piece in pieces {
        assert!(!text.contains(piece), "{piece:?} is in {text:?}");
    }
}
