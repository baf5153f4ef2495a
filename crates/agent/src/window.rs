//! Chooses what a request holds, so that it fits: this turn first, and then as many earlier turns
//! as there is room for. A long turn is abridged before an older one is left out.

use assent_ai::{Message, Picture};

use crate::{
    oversized::abridge,
    prompts::NO_WORDS,
    record::{Round, ShownTo, TurnRecord},
};

/// History is paid for at every call, so it is bounded however large the context.
pub const MAX_HISTORY_TOKENS: usize = 24_000;
/// What is left of each part of a round that does not fit in full.
const SQUEEZED_TOKENS: usize = 80;
/// The lengths to which each part of an earlier turn is cut, one after the other, until that turn
/// fits.
const ABRIDGED_TOKENS: [usize; 6] = [usize::MAX, 8_000, 4_000, 1_500, 500, 200];

/// Everything that one request could hold.
pub struct Window<'a> {
    pub audience: ShownTo,
    /// Newest first.
    pub history: &'a [TurnRecord],
    pub turn: &'a TurnRecord,
    pub pictures: &'a [Picture],
    pub task: Option<&'a Task>,
}

/// What a specialist was handed, or what the supervisor is told of one that handed back.
pub struct Task {
    pub text: String,
    /// How many rounds the turn had by then.
    pub after: usize,
}

impl Window<'_> {
    /// `None` if not even the question and the latest round fit.
    pub fn messages(&self, tokens: usize) -> Option<Vec<Message>> {
        let mut budget = TokenBudget(tokens);
        let ask = Message::User {
            text: self.turn.ask.clone(),
            pictures: self.pictures.to_vec(),
        };
        let ask = budget.take(vec![ask])?;
        let mut task = match self.task {
            Some(task) => Some((
                task.after,
                budget.take(vec![
                    Message::assistant(NO_WORDS),
                    Message::user(&task.text),
                ])?,
            )),
            None => None,
        };

        let mut newest_first = Vec::new();
        let rounds = self
            .turn
            .rounds
            .iter()
            .enumerate()
            .filter(|(_, round)| round.is_for(self.audience));
        for (age, (position, round)) in rounds.rev().enumerate() {
            newest_first.extend(
                task.take_if(|(after, _)| position < *after)
                    .map(|(_, messages)| messages),
            );
            match budget
                .take(round.messages().collect())
                .or_else(|| budget.take(abridged(round, SQUEEZED_TOKENS)))
            {
                Some(messages) => newest_first.push(messages),
                None if age == 0 => return None,
                None => break,
            }
        }
        newest_first.push(join(ask, task.map(|(_, messages)| messages)));

        newest_first.extend(self.earlier_turns(TokenBudget(budget.0.min(MAX_HISTORY_TOKENS))));
        Some(newest_first.into_iter().rev().flatten().collect())
    }

    /// Newest first. Each turn leaves room for the shortest forms of the older ones, but may always
    /// take half.
    fn earlier_turns(&self, mut budget: TokenBudget) -> Vec<Vec<Message>> {
        if let Some(whole) = self.whole_history(TokenBudget(budget.0)) {
            return whole;
        }
        let shortest: Vec<_> = self
            .history
            .iter()
            .map(|turn| self.shortest(turn, budget.0 / 4))
            .collect();
        let mut older_tokens: usize = shortest.iter().map(|messages| tokens_of(messages)).sum();
        let fitted = self
            .history
            .iter()
            .zip(shortest)
            .map_while(|(turn, shortest)| {
                older_tokens -= tokens_of(&shortest);
                let share = budget.0.saturating_sub(older_tokens).max(budget.0 / 2);
                let mut forms = ABRIDGED_TOKENS
                    .into_iter()
                    .map(|tokens| self.past(turn, &turn.rounds, tokens));
                budget.take(
                    forms
                        .find(|messages| tokens_of(messages) <= share)
                        .unwrap_or(shortest),
                )
            });
        fitted.collect()
    }

    /// Every earlier turn in full, newest first, if they all fit.
    fn whole_history(&self, mut budget: TokenBudget) -> Option<Vec<Vec<Message>>> {
        let whole = |turn: &TurnRecord| {
            let mut messages = vec![Message::user(&turn.ask)];
            let rounds = turn.rounds.iter();
            let shown = rounds.filter(|round| round.is_for(self.audience));
            messages.extend(shown.flat_map(Round::messages));
            messages.push(Message::assistant(turn.said.as_deref().unwrap_or(NO_WORDS)));
            budget.take(messages)
        };
        self.history.iter().map(whole).collect()
    }

    /// A turn whose calls take over `limit` even when they are squeezed keeps only its question and
    /// its answer.
    fn shortest(&self, turn: &TurnRecord, limit: usize) -> Vec<Message> {
        let with_calls = self.past(turn, &turn.rounds, SQUEEZED_TOKENS);
        if tokens_of(&with_calls) <= limit {
            with_calls
        } else {
            self.past(turn, &[], SQUEEZED_TOKENS)
        }
    }

    /// A turn with these of its rounds, and with each part cut down to about `tokens`.
    fn past(&self, turn: &TurnRecord, rounds: &[Round], tokens: usize) -> Vec<Message> {
        let mut messages = vec![Message::user(abridge(turn.ask.clone(), tokens))];
        let shown = rounds.iter().filter(|round| round.is_for(self.audience));
        messages.extend(shown.flat_map(|round| abridged(round, tokens)));
        messages.push(Message::assistant(abridge(
            turn.said.as_deref().unwrap_or(NO_WORDS).to_owned(),
            tokens,
        )));
        messages
    }
}

/// Tokens that are still free.
struct TokenBudget(usize);

impl TokenBudget {
    /// All of the messages, or none.
    fn take(&mut self, messages: Vec<Message>) -> Option<Vec<Message>> {
        self.0 = self.0.checked_sub(tokens_of(&messages))?;
        Some(messages)
    }
}

fn tokens_of(messages: &[Message]) -> usize {
    messages.iter().map(Message::tokens).sum()
}

fn abridged(round: &Round, tokens: usize) -> Vec<Message> {
    let mut round = round.clone();
    round.abridge(tokens);
    round.messages().collect()
}

/// A task that directly follows the question goes in the same message.
fn join(mut ask: Vec<Message>, task: Option<Vec<Message>>) -> Vec<Message> {
    if let ([Message::User { text, .. }], Some([_, Message::User { text: task, .. }])) =
        (&mut ask[..], task.as_deref())
    {
        *text = format!("{text}\n\n{task}");
    }
    ask
}
