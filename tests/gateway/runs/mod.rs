//! Long runs: their progress, their time-outs, and what they print.

mod logs;
mod output;
mod progress;

use assent_core::{files::log_names, tenancy::Role};
use assent_testkit::world::{Person, QUESTION};

use crate::support::TestApp;

/// Ana, whose tools will print this.
async fn ana_with_output(world: &TestApp, printed: impl Into<Vec<u8>>) -> Person {
    world.infra.state().prints = vec![printed.into()];
    world.member("ana", Role::Member).await
}

/// Asks for a deploy by command and confirms it. Returns all that the bot then says.
async fn deploy(world: &TestApp, person: &Person) -> String {
    let command = r#"/run deploy {"service": "api"}"#;
    let prompt = world.mention(person, command).await;
    assert!(prompt.ends_with(QUESTION), "{prompt}");
    world.mention(person, "yes").await
}

fn numbered_lines(count: usize) -> String {
    (1..=count).map(|n| format!("line {n}\n")).collect()
}

fn log_named_in(text: &str) -> String {
    log_names(text).next().expect(text).to_owned()
}

/// The text of the latest file that the chat was sent.
fn last_file(world: &TestApp) -> String {
    let file = world.chat.state().files.pop().unwrap();
    String::from_utf8(file.bytes.into()).unwrap()
}

fn secret_key(world: &TestApp) -> String {
    let key = std::fs::read_to_string(world.config.data_dir.join("secret.key"));
    key.unwrap().trim().to_owned()
}
