//! The memory pack.

mod commands;
mod notes;

use assent_testkit::{doubles::model::ModelReply, world::Person};

use crate::support::TestApp;

/// Says `/remember WORDS` and then YES, and returns the memory's id.
async fn remember(world: &TestApp, person: &Person, words: &str) -> String {
    world.say(person, &format!("/remember {words}")).await;
    let receipt = world.mention(person, "yes").await;
    let (_, rest) = receipt.split_once("Memory ").expect(&receipt);
    rest[..10].to_owned()
}

/// What the model is told, besides the conversation, when this person speaks.
async fn told(world: &TestApp, person: &Person) -> String {
    world.model.will(ModelReply::saying("Hello."));
    world.mention(person, "hello").await;
    let request = world.model.last();
    [request.last("system"), request.situation()].concat()
}
