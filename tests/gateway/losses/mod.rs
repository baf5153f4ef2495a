//! Nothing is lost, or left untold.

mod connections;
mod damage;
mod removals;
mod restores;
mod sending;

use std::time::Duration;

use assent_testkit::world::Person;

use crate::support::TestApp;

const MINUTE: Duration = Duration::from_mins(1);
const HOUR: Duration = Duration::from_hours(1);

/// All that the bot has said where this person is.
fn heard(world: &TestApp, person: &Person) -> String {
    Vec::from_iter(
        world
            .posted(&person.place)
            .into_iter()
            .map(|posted| posted.text),
    )
    .join("\n\n")
}
