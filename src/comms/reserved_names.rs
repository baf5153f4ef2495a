//! The names that chat keeps for itself.

use assent_gate::pack::Inventory;

use super::commands::Commands;
use crate::admin::custom_tools::ReservedNames;

/// Words that are read after `/` or `!`, and are in no list of commands.
const UNLISTED: [&str; 6] = ["start", "stop", "yes", "no", "quit", "exit"];

/// Every name that an org's own tool cannot have.
pub fn reserved_names(inventory: &Inventory) -> ReservedNames {
    let commands = Commands::new(inventory);
    let listed = commands.listed().iter().map(|command| command.name);
    ReservedNames::new(inventory, listed.chain(UNLISTED))
}
