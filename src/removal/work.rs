//! Which unfinished work waits on a thing.

use assent_base::{
    error::Result,
    text::{clip, one_line},
};
use assent_core::{
    files::FileId,
    tenancy::{BotId, MemberId, OrgId},
};
use assent_gate::{Action, Gate};
use assent_social::{channels::ChannelId, queued, queued::QueuedPost};
use assent_store::Reader;

const SUMMARY_CHARS: usize = 120;

#[derive(Clone, Copy)]
pub enum Thing {
    Bot(BotId),
    Channel(ChannelId),
    File(FileId),
    Member(MemberId),
}

impl Thing {
    pub(super) fn is_needed_by_post(self, queued: &QueuedPost) -> bool {
        match self {
            Self::Bot(bot) => queued.channel.bot_id == Some(bot),
            Self::Channel(channel) => queued.channel.id == channel,
            Self::File(file) => queued.needs_file(file),
            Self::Member(member) => queued.post.author_id == member,
        }
    }

    pub(super) fn is_needed_by_action(self, action: &Action) -> bool {
        match self {
            Self::Bot(bot) => action.needs_bot(bot),
            Self::Channel(channel) => action.refers_to(&channel.to_string()),
            Self::File(file) => action.refers_to(&file.to_string()),
            Self::Member(member) => action.requester() == member,
        }
    }

    /// Someone was asked about the action through it. Others may still be enough to approve.
    pub(super) fn is_asked_by(self, action: &Action) -> bool {
        let is_asked = match self {
            Self::Bot(bot) => action.asks_on(bot),
            Self::Member(member) => action.asks_member(member),
            Self::Channel(_) | Self::File(_) => false,
        };
        is_asked && action.state().is_waiting()
    }
}

/// The posts that are queued, and the actions that wait or run.
#[derive(Default)]
pub struct Work {
    pub(super) posts: Vec<QueuedPost>,
    pub(super) actions: Vec<Action>,
}

impl Work {
    pub(super) async fn read(db: &mut impl Reader, gate: &Gate, orgs: &[OrgId]) -> Result<Self> {
        let mut work = Self::default();
        for &org in orgs {
            work.posts.extend(queued::all(db, org).await?);
            work.actions.extend(gate.unfinished(db, org).await?);
        }
        Ok(work)
    }

    /// A line for each piece of work that waits on `thing`.
    pub fn waiting_on(&self, thing: Thing) -> Vec<String> {
        let posts = self
            .posts
            .iter()
            .filter(|queued| thing.is_needed_by_post(queued));
        let actions = self
            .actions
            .iter()
            .filter(|it| thing.is_needed_by_action(it) || thing.is_asked_by(it));
        posts
            .map(name_post)
            .chain(actions.map(name_action))
            .collect()
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.posts
            .iter()
            .map(name_post)
            .chain(self.actions.iter().map(name_action))
            .collect()
    }
}

pub fn name_post(QueuedPost { post, channel }: &QueuedPost) -> String {
    format!(
        "{} {} on {}: {}",
        post.noun(),
        post.id,
        channel.name,
        post.excerpt()
    )
}

pub fn name_action(action: &Action) -> String {
    let summary = one_line(&clip(&action.summary(), SUMMARY_CHARS));
    format!(
        "request {} of {}: {summary}",
        action.id,
        action.requester_name()
    )
}
