//! The tools with which the agent makes, lists and removes routines.

pub mod create;
pub mod list;
pub mod remove;

use assent_base::error::Result;
use assent_core::jobs::Queue;
use assent_gate::{Owner, Tool, typed};
use assent_store::Store;

pub const NAMES: [&str; 3] = [create::NAME, list::NAME, remove::NAME];

pub fn all(store: &Store, queue: &Queue) -> Result<Vec<Tool>> {
    let about = "Add a reminder, or work that you do on a schedule, here.";
    let create = typed::write::<create::Create>(queue, store, create::NAME, Owner::OPS, about)?;
    let about = "List the routines and reminders.";
    let list = typed::read(store, list::NAME, Owner::OPS, about, list::list)?;
    let about = "Remove a routine or reminder. Its owner or an admin may.";
    let remove = typed::write::<remove::Remove>(&(), store, remove::NAME, Owner::OPS, about)?;
    Ok(vec![
        create.always_asked().personal_when(create::is_personal),
        list,
        remove.always_asked(),
    ])
}
