//! What becomes of an action whose prompt its platform would not take.

use assent_base::error::Result;
use assent_core::{
    audit::Actor,
    delivery::sent_prompts::PromptLost,
    jobs::{Lease, Worker},
};
use async_trait::async_trait;

use super::{Gate, State, ending::Ending, ledger, seconding::Tally};

const NOT_SHOWN: &str =
    "I could not show you all of it, so it will not run. If it is very long, ask for it in pieces.";

#[async_trait]
impl Worker<PromptLost> for Gate {
    async fn work(
        &self,
        PromptLost { thread, prompt }: PromptLost,
        lease: &mut Lease,
    ) -> Result<()> {
        let actions = ledger::in_thread(&mut &self.store, &thread).await?;
        // A short form that is lost changes nothing: the person has seen the prompt.
        let Some(action) = actions
            .iter()
            .find(|action| action.asks.iter().any(|ask| ask.prompt == prompt))
        else {
            return Ok(());
        };
        let mut tx = self.store.begin().await?;
        let mut action = ledger::lock(&mut tx, action).await?;
        ledger::leave(&mut tx, &thread, action.id).await?;
        let why = match action.state {
            State::Parked if action.asks.len() == 1 => NOT_SHOWN.to_owned(),
            State::Parked | State::Seconding => {
                let lost = action.asks.extract_if(.., |ask| ask.prompt == prompt);
                action
                    .unreachable
                    .extend(lost.map(|ask| ask.conversation.account));
                let Tally::Impossible(why) = self.tally(&mut tx, &action).await? else {
                    ledger::save(&mut tx, &mut action).await?;
                    return lease.finish(tx).await;
                };
                format!("Nothing ran: {why}.")
            }
            _ => return lease.finish(tx).await,
        };
        let ending = Ending::new(State::Cancelled, Actor::Gateway, &why).heard_in(&thread, None);
        let resume = self.end(&mut tx, &mut action, ending).await?;
        self.finish(tx, resume, lease).await
    }

    /// No YES counts for a prompt that was not shown, and the action expires in its time.
    async fn give_up(&self, _: PromptLost, _: &mut Lease) -> Result<()> {
        Ok(())
    }
}
