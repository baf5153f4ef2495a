//! What becomes of a message that its platform did not accept.

use std::time::Duration;

use assent_adapter::{Capabilities, ErrorKind};
use assent_base::clock::backoff;

use super::{Outgoing, message::QueuedMessage};

pub const FIRST_PAUSE: Duration = Duration::from_secs(1);
pub const LONGEST_PAUSE: Duration = Duration::from_mins(1);
/// The most of a platform's `Retry-After` that is honoured.
const LONGEST_ASKED_PAUSE: Duration = Duration::from_hours(2);
const QUOTA_PAUSE: Duration = Duration::from_hours(6);
const LONGEST_REFUSED_PAUSE: Duration = Duration::from_hours(24);
/// About five minutes of tries. After that the message itself may be what the platform fails on.
const TRIES_IN_LANE: u32 = 10;

/// What to do about a failed send.
#[derive(Debug, PartialEq)]
pub enum Recovery {
    /// Try again after this pause. The conversation's later messages wait.
    Retry(Duration),
    /// Try again after this pause, and let the later messages go first.
    RetryOutOfOrder(Duration),
    /// This part has probably arrived, so go on with the next.
    SkipPart,
    /// A receipt that its place refuses goes to the person's direct chat.
    SendDirectly,
    /// The direct chat refuses the receipt too. It is kept, and tried again after this pause.
    KeepReceipt(Duration),
    /// Drop the file, and tell the conversation why.
    SayFileFailed,
    Drop,
}

/// Decides what follows a failure, with no I/O. `send` does not count this failure yet.
pub fn after(failure: ErrorKind, send: &QueuedMessage, platform: &Capabilities) -> Recovery {
    let tries = send.tries.saturating_add(1);
    let pause = backoff(tries, FIRST_PAUSE, LONGEST_PAUSE);
    let is_own_direct_chat = send.to.place.is_none();
    let may_repeat =
        send.message.must_arrive() || platform.idempotent_send || send.unanswered_tries == 0;
    match (failure, &send.message) {
        // Tried out of order, it could put buttons back on a prompt that has been decided.
        (_, Outgoing::Revised { .. }) => Recovery::Drop,
        // An edit is only a courtesy, and the conversation's next messages are waiting behind it.
        (_, Outgoing::Decided { .. }) if platform.edit_every.is_some() && send.tries > 0 => {
            Recovery::Drop
        }
        (ErrorKind::TryLater(Some(asked)), Outgoing::Decided { .. })
            if platform.edit_every.is_some() =>
        {
            Recovery::RetryOutOfOrder(asked.min(LONGEST_ASKED_PAUSE))
        }
        (ErrorKind::TryLater(asked), _) => {
            Recovery::Retry(asked.map_or(pause, |asked| asked.min(LONGEST_ASKED_PAUSE)))
        }
        (ErrorKind::Unknown, _) if !may_repeat => Recovery::SkipPart,
        // A prompt stays in its lane, where a YES looks for a send that is under way. It is dropped
        // when it expires.
        (ErrorKind::ServerError | ErrorKind::Unknown, Outgoing::Prompt { .. }) => {
            Recovery::Retry(pause)
        }
        (ErrorKind::ServerError | ErrorKind::Unknown, _) if tries >= TRIES_IN_LANE => {
            Recovery::RetryOutOfOrder(pause)
        }
        (ErrorKind::QuotaSpent, Outgoing::Receipt(_)) => Recovery::RetryOutOfOrder(QUOTA_PAUSE),
        (ErrorKind::Refused, Outgoing::Receipt(_)) if is_own_direct_chat => {
            Recovery::KeepReceipt(backoff(tries, LONGEST_PAUSE, LONGEST_REFUSED_PAUSE))
        }
        (ErrorKind::Refused, Outgoing::Receipt(_)) if !send.to.is_with_room() => {
            Recovery::SendDirectly
        }
        (ErrorKind::Refused, Outgoing::File { .. }) => Recovery::SayFileFailed,
        (ErrorKind::Refused | ErrorKind::QuotaSpent, _) => Recovery::Drop,
        _ => Recovery::Retry(pause),
    }
}
