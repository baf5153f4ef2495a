//! `markPasted`: records that a person has put a manual channel's post on its network.

use assent_gate::{Caller, Done, Preview, ToolError, ToolResult, typed::Change};
use assent_store::{Json, Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{
    Social,
    channels::Channel,
    networks::NetworkReceipt,
    posts::{Post, PostId, PostState, content, find},
    say,
};

const MAX_LINK_BYTES: usize = 2000;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    id: String,
    /// Where it can be read
    url: Option<String>,
}

/// The result of `markPasted`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PostPasted {
    pub id: PostId,
    pub state: PostState,
}

/// A planned `markPasted` call.
pub struct MarkPasted {
    post: Post,
    channel: Channel,
    url: Option<String>,
}

fn web_address(typed: &str) -> ToolResult<String> {
    let is_fit =
        |url: &Url| matches!(url.scheme(), "http" | "https") && typed.len() <= MAX_LINK_BYTES;
    match Url::parse(typed).ok().filter(is_fit) {
        Some(url) => Ok(url.into()),
        None => Err(ToolError::invalid(say::refusals::bad_link(MAX_LINK_BYTES))),
    }
}

#[async_trait]
impl Change for MarkPasted {
    type State = Social;
    type Args = Args;

    async fn plan(db: &mut impl Reader, caller: &Caller, args: &mut Args) -> ToolResult<Self> {
        let (post, channel) = find(db, caller.org(), &args.id).await?;
        post.check_unpublished()?;
        if post.state != PostState::ToPaste {
            return Err(ToolError::invalid(say::refusals::not_to_paste(&post.id)));
        }
        let typed = args.url.as_deref().map(str::trim);
        let url = typed
            .filter(|typed| !typed.is_empty())
            .map(web_address)
            .transpose()?;
        args.id = post.id.to_string();
        args.url.clone_from(&url);
        Ok(Self { post, channel, url })
    }

    fn preview(&self, _: &Caller) -> Preview {
        let mut preview = Preview::new(say::mark_pasted_on(&self.channel.title()));
        if let Some(url) = &self.url {
            preview = preview.field(say::commands::label_link(), url);
        }
        content::show(preview, say::label_text(), &self.post.items.0)
    }

    fn version(&self) -> Option<String> {
        Some(self.post.version())
    }

    fn undoable(&self) -> bool {
        false
    }

    async fn apply(self, social: &Social, tx: &mut Tx, _: &Caller) -> ToolResult<Done> {
        let receipt = NetworkReceipt {
            url: self.url,
            ..NetworkReceipt::default()
        };
        let published = Post {
            state: PostState::Published,
            publish_at: tx.now(),
            sent: Json(vec![receipt; self.post.item_count()]),
            ..self.post.clone()
        };
        social.save_post(tx, Some(&self.post), &published).await?;
        Done::of(&PostPasted {
            id: published.id,
            state: published.state,
        })
    }
}
