//! `deletePost`

use assent_core::jobs::Placement;
use assent_gate::{Caller, Done, Preview, ToolError, ToolResult, local_time, typed::Change};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::schedule_post::{self, Kind};
use crate::{
    Social,
    channels::Channel,
    feed,
    notify::Addressee,
    posts::{Post, PostState, content, find},
    retraction::RetractJob,
};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// The post's id
    group: String,
    /// Also remove it from the network, if it is published
    live: Option<bool>,
}

pub struct DeletePost {
    post: Post,
    channel: Channel,
    live: bool,
}

#[async_trait]
impl Change for DeletePost {
    type State = Social;
    type Args = Args;

    async fn plan(db: &mut impl Reader, caller: &Caller, args: &mut Args) -> ToolResult<Self> {
        let (post, channel) = find(db, caller.org(), &args.group).await?;
        if post.state == PostState::Publishing {
            return Err(ToolError::invalid(format!(
                "post {} is being published right now",
                post.id
            )));
        }
        // A feed is drawn from our own records, so a post cannot leave one and stay in the other.
        let live =
            !post.sent.0.is_empty() && (args.live == Some(true) || channel.kind == feed::KIND);
        if live && !channel.network()?.info().retracts {
            return Err(ToolError::invalid(format!(
                "assent cannot take a post down from {}; remove it there",
                channel.name
            )));
        }
        args.group = post.id.to_string();
        // A policy on `live=true` must see what will happen, and not only what was asked.
        args.live = Some(live);
        Ok(Self {
            post,
            channel,
            live,
        })
    }

    fn preview(&self, caller: &Caller) -> Preview {
        let Self {
            post,
            channel,
            live,
        } = self;
        let (what, date) = match post.state {
            PostState::Draft => ("draft".to_owned(), None),
            PostState::Queue => (format!("scheduled {}", post.noun()), Some("Was to go out")),
            PostState::Error => (format!("failed {}", post.noun()), Some("Was due")),
            PostState::Publishing | PostState::Published => {
                (format!("published {}", post.noun()), Some("Published"))
            }
        };
        let mut preview = Preview::new(format!("Delete a {what} on {}", channel.title()));
        if !post.sent.0.is_empty() {
            let fate = if *live {
                "It is taken down"
            } else {
                "It stays up; only assent forgets it"
            };
            preview = preview.field(format!("On {}", channel.name), fate);
        }
        if let Some(label) = date {
            preview = preview.field(label, local_time(post.publish_at, caller.member.zone()));
        }
        content::show(preview, "Text", &post.items.0)
    }

    fn version(&self) -> Option<String> {
        Some(self.post.version())
    }

    fn undoable(&self) -> bool {
        self.post.sent.0.is_empty()
    }

    async fn apply(self, social: &Social, tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        let Self {
            post,
            channel,
            live,
        } = &self;
        let deleted = Post {
            deleted_at: Some(tx.now()),
            ..post.clone()
        };
        social.save(tx, Some(post), &deleted).await?;
        let by_network = *live && channel.kind != feed::KIND;
        if by_network {
            social
                .queue
                .enqueue(
                    tx,
                    Placement::default(),
                    &RetractJob::new(post, Addressee::of(caller)),
                )
                .await?;
        }
        let kind = if post.state == PostState::Queue {
            Kind::Schedule
        } else {
            Kind::Draft
        };
        Ok(Done {
            result: json!({ "group": post.id, "deleted": true, "live": live }),
            undo: Vec::from_iter(
                self.undoable()
                    .then(|| schedule_post::call_for(post, kind, caller)),
            ),
            note: if by_network {
                format!("You will hear when it is off {}", channel.name)
            } else {
                String::new()
            },
        })
    }
}
