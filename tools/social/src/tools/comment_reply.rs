//! `commentReply`: answers a comment in public. It is the one social write that calls a network
//! itself.

use assent_adapter::{Error as NetworkError, ErrorKind};
use assent_base::{error::Result, text::clip};
use assent_gate::{
    Caller, Done, ErrorCode, Permit, Prepare, Prepared, Preview, RemoteWrite, ToolError,
    ToolResult, parse_args,
};
use async_trait::async_trait;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Social,
    channels::Channel,
    comments::{Comment, find, own_replies, store_reported},
    networks::{OutgoingItem, RemotePost},
    posts,
    posts::{Post, PostState, content::check_length},
    say, sync, text,
};

const QUOTED_CHARS: usize = 1000;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    /// Optional with commentId
    post_id: Option<String>,
    comment_id: Option<String>,
    message: String,
}

/// The result of `commentReply`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReplyPublished {
    /// The network's own id for the reply.
    pub platform_comment_id: String,
    pub content: String,
    pub author_name: String,
    pub created_at: Timestamp,
    pub url: Option<String>,
}

/// The `commentReply` tool.
pub struct ReplyToComment(pub Social);

struct ReplyTarget {
    post: Post,
    channel: Channel,
    comment: Option<Comment>,
}

impl ReplyToComment {
    async fn plan(&self, caller: &Caller, args: &mut Args) -> ToolResult<ReplyTarget> {
        let mut store = &self.0.store;
        let comment = match &args.comment_id {
            Some(typed) => Some(find(&mut store, caller.org(), typed).await?),
            None => None,
        };
        let typed = args
            .post_id
            .clone()
            .or_else(|| comment.as_ref().map(|comment| comment.post_id.into()));
        let typed = typed.ok_or_else(|| ToolError::invalid("give a commentId or a postId"))?;
        let (post, channel) = posts::find(&mut store, caller.org(), &typed).await?;
        if comment
            .as_ref()
            .is_some_and(|comment| comment.post_id != post.id)
        {
            return Err(ToolError::invalid(format!(
                "that comment is not under post {}",
                post.id
            )));
        }
        let info = channel.network()?.info();
        if post.state != PostState::Published || !info.reactions {
            return Err(ToolError::invalid(say::refusals::takes_no_replies()));
        }
        channel.check_usable()?;

        args.message = text::tidy(&args.message);
        if args.message.is_empty() {
            return Err(ToolError::invalid("the reply is empty"));
        }
        if let Some(comment) = comment.as_ref().filter(|_| info.replies_mention) {
            let mention = format!("@{}", comment.username);
            if !args.message.starts_with(&mention) {
                args.message = format!("{mention} {}", args.message);
            }
        }
        check_length(
            &channel,
            &post.settings.0,
            say::refusals::the_reply(),
            &args.message,
        )?;
        args.post_id = Some(post.id.into());
        args.comment_id = comment.as_ref().map(|comment| comment.id.into());
        Ok(ReplyTarget {
            post,
            channel,
            comment,
        })
    }

    async fn store_reply(&self, post: &Post, reply: RemotePost) -> Result<()> {
        let mut tx = self.0.store.begin().await?;
        sync::read_soon(&mut tx, post.id).await?;
        store_reported(&mut tx, post, &[reply]).await?;
        tx.commit().await
    }
}

#[async_trait]
impl Prepare for ReplyToComment {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let mut args: Args = parse_args(&args)?;
        let ReplyTarget {
            post,
            channel,
            comment,
        } = self.plan(caller, &mut args).await?;
        let earlier = own_replies(&self.0.store, caller.org(), comment.as_slice()).await?;
        let mut preview = match &comment {
            Some(comment) => Preview::new(say::reply_to_comment_on(&channel.title()))
                .field(say::label_from(), comment.author())
                .field(say::label_comment(), clip(&comment.content, QUOTED_CHARS)),
            None => Preview::new(say::comment_under_post_on(&channel.title())),
        };
        if let Some(last) = earlier.last() {
            let warning = say::already_answered(&text::excerpt(&last.content));
            preview = preview.field(say::label_careful(), warning);
        }
        let preview = preview
            .field(say::label_your_reply(), &args.message)
            .field(say::label_under(), post.excerpt());
        // If a colleague answers first, or the comment is edited, the YES is asked for again.
        let version = comment.map(|comment| {
            let state = format!("{} {} {}", comment.status, earlier.len(), comment.content);
            self.0.store.vault().hash("comment", state)
        });
        Ok(Prepared {
            args: json!(args),
            preview,
            version,
            undoable: false,
        })
    }
}

#[async_trait]
impl RemoteWrite for ReplyToComment {
    async fn run(&self, permit: Permit<'_>) -> ToolResult<Done> {
        let mut args: Args = permit.args()?;
        let ReplyTarget {
            post,
            channel,
            comment,
        } = self.plan(permit.caller(), &mut args).await?;
        let thread = &post.sent.0;
        let now = self.0.store.clock().now();
        let parent = comment
            .as_ref()
            .map(|comment| &comment.receipt.0)
            .or(thread.first());
        let text = &args.message;
        let settings = &post.settings.0;
        let part = OutgoingItem {
            post_id: post.id.to_string(),
            text,
            pictures: Vec::new(),
            settings,
            thread,
            parent,
            since: now,
        };
        let sent = channel
            .network()?
            .publish(&self.0.session(&channel)?, &part)
            .await
            .map_err(tool_error)?;

        let result = ReplyPublished {
            platform_comment_id: sent.id.clone(),
            content: text.clone(),
            author_name: channel.name.clone(),
            created_at: now,
            url: sent.url.clone(),
        };
        let note = sent.url.clone().unwrap_or_default();
        let username = channel.handle.unwrap_or_default();
        let reply = RemotePost {
            sent,
            parent: parent.map(|parent| parent.id.clone()),
            author_name: channel.name,
            username: username.trim_start_matches('@').to_owned(),
            text: text.clone(),
            likes: 0,
            shares: 0,
            replies: 0,
            is_own: true,
            at: now,
        };
        if let Err(error) = self.store_reply(&post, reply).await {
            tracing::warn!(
                %error,
                "a reply went out but was not stored; the next sync will find it"
            );
        }
        Ok(Done::of(&result)?.with_note(note))
    }
}

fn tool_error(error: NetworkError) -> ToolError {
    let code = if error.kind == ErrorKind::Unknown {
        ErrorCode::OutcomeUnknown
    } else {
        ErrorCode::Failed
    };
    ToolError::new(code, error)
}
