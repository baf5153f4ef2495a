//! The jobs that an action's transitions queue.

use assent_adapter::ReplyToken;
use assent_core::{
    delivery::{Conversation, ThreadId},
    jobs::Job,
    tenancy::{MemberId, OrgId},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{action::ActionId, tool::Call};

/// The job that runs the steps of an approved action.
#[derive(Serialize, Deserialize)]
pub struct RunAction {
    pub(crate) org: OrgId,
    pub(crate) action: ActionId,
    /// Where the last YES was said, if in chat.
    pub(crate) thread: Option<ThreadId>,
    pub(crate) reply_token: Option<ReplyToken>,
}

impl Job for RunAction {
    const KIND: &'static str = "run";
    const WHILE_STOPPING: bool = true;
}

/// The job that tells the agent how an action that it asked for ended. The gate only queues it.
#[derive(Serialize, Deserialize)]
pub struct Resume {
    pub conversation: Conversation,
    pub org: OrgId,
    pub member: MemberId,
    /// The words in which the member asked, for the card of a further write.
    #[serde(default)]
    pub words: Option<String>,
    pub receipt: String,
    /// What the receipt and the results are of.
    #[serde(default)]
    pub calls: Vec<Call>,
    /// Each step's result, if the action succeeded and the agent should go on.
    pub results: Option<Vec<Value>>,
}

impl Job for Resume {
    const KIND: &'static str = "resume";
}
