//! Handing a YES or NO to the gate, with all that the platform says of it.

use assent_adapter::{Message, MessageId, Press};
use assent_agent::history;
use assent_base::error::Result;
use assent_core::{delivery::Conversation, jobs::Lease};
use assent_gate::{AnswerForm, ChatAnswer, Reply};
use jiff::Timestamp;

use super::{Comms, turn::Turn};

impl Comms {
    /// If this is a platform's thread under a prompt that waits for its person: where that waits,
    /// and its message.
    pub(super) async fn prompt_above(
        &self,
        below: &Conversation,
    ) -> Result<Option<(Conversation, MessageId)>> {
        let topic = below.place.as_ref().and_then(|place| place.topic.as_ref());
        let (Some(above), Some(root)) = (below.above(), topic.map(MessageId::new)) else {
            return Ok(None);
        };
        let waiting = self.gate.waiting(above.thread()).await?;
        Ok(self
            .gate
            .is_prompt(&waiting, &root)
            .await?
            .then_some((above, root)))
    }
}

impl Turn<'_> {
    pub(super) async fn pressed(
        &self,
        press: &Press,
        arrived_at: Timestamp,
        lease: &mut Lease,
    ) -> Result<()> {
        // One whose id cannot be read must not pass for a press of the message that it is on.
        let Ok(action) = press.action.as_ref().map(|id| id.parse()).transpose() else {
            return Ok(());
        };
        let form = AnswerForm::Pressed(press.prompt.as_ref());
        self.hear(
            Reply::plain(press.verdict, action),
            form,
            None,
            arrived_at,
            lease,
        )
        .await
        .map(drop)
    }

    /// Returns whether the message answered anything. If not, it is an ordinary turn.
    pub(super) async fn answered(
        &self,
        reply: Reply,
        message: &Message,
        arrived_at: Timestamp,
        lease: &mut Lease,
    ) -> Result<bool> {
        let quoted = message
            .reply_to
            .as_ref()
            .and_then(|quote| quote.id.as_ref());
        // On some platforms the only way to reply to a prompt is to start a thread under it.
        if self.waiting.is_empty()
            && let Some((above, root)) = self.comms.prompt_above(self.conversation).await?
        {
            let turn = Turn::begin(self.comms, &above, self.reply_token).await?;
            let form = quoted.map_or(AnswerForm::InThreadUnder(&root), AnswerForm::Quoting);
            return turn
                .hear(reply, form, Some(message), arrived_at, lease)
                .await;
        }
        self.hear(
            reply,
            quoted.map_or(AnswerForm::Typed, AnswerForm::Quoting),
            Some(message),
            arrived_at,
            lease,
        )
        .await
    }

    async fn hear(
        &self,
        reply: Reply,
        form: AnswerForm<'_>,
        message: Option<&Message>,
        arrived_at: Timestamp,
        lease: &mut Lease,
    ) -> Result<bool> {
        let Self {
            comms,
            bot,
            conversation,
            identity,
            waiting,
            reply_token,
        } = self;
        let model_spoke_at = match waiting.has_other_than_own() {
            true => history::last_turn_at(&comms.store, &conversation.thread()).await?,
            false => None,
        };
        let heard = ChatAnswer {
            reply,
            conversation,
            identity,
            via: &bot.bot.platform,
            form,
            mentioned: message.is_some_and(|message| message.mentioned),
            arrived_at,
            order: message.and_then(|message| message.order),
            reply_token: *reply_token,
            model_spoke_at,
            listening_since: (!bot.adapter.capabilities().catches_up).then_some(bot.started_at),
        };
        Box::pin(comms.gate.answer_in_chat(&heard, waiting, lease)).await
    }
}
