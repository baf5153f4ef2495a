//! Cards: an action's prompts in rooms, which anyone whom it needs may answer.

use assent_core::delivery::{Conversation, sent_prompts::PromptId};
use serde::{Deserialize, Serialize};

/// A prompt in a group that is open to more than one person.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RoomCard {
    /// The requester's conversation if the card began as their own prompt, and otherwise one with
    /// the whole room.
    pub conversation: Conversation,
    pub prompt: PromptId,
}

impl RoomCard {
    /// Whether it is in that conversation's group, in whichever of its threads.
    pub fn is_in_room_of(&self, other: &Conversation) -> bool {
        self.conversation.shares_group_with(other)
    }
}
