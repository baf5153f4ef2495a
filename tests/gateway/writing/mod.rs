//! How people write: formatting, edits, quoted files, and what a client sends in pieces.

mod edits;
mod pieces;
mod quoted_files;
mod rooms;
mod text;

use assent_adapter::Attachment;
use assent_core::tenancy::Role;
use assent_testkit::{doubles::model::ModelReply, world::Person};

use crate::support::TestApp;

/// The platform in memory gives a file's handle as its bytes.
fn file(text: &str) -> Attachment {
    Attachment {
        name: Some("notes.txt".into()),
        media_type: None,
        size: None,
        handle: text.into(),
    }
}

/// A member, and a model that will answer once.
async fn ana_and_one_answer(world: &TestApp) -> Person {
    let ana = world.member("ana", Role::Member).await;
    world.model.will(ModelReply::saying("Answered."));
    ana
}

/// What the model was given as the latest message.
fn last_asked(world: &TestApp) -> String {
    world.model.last().last("user")
}
