//! `commentReply`

use assent_adapter::{Error as NetworkError, ErrorKind};
use assent_base::{error::Result, text::clip};
use assent_gate::{
    Caller, Done, ErrorCode, Permit, Prepare, Prepared, Preview, RemoteWrite, ToolError,
    ToolResult, parse_args,
};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Social,
    channels::Channel,
    comments::{Comment, find, take_in},
    networks::{OutgoingItem, RemotePost},
    posts,
    posts::{Post, PostState, content::check_length},
    sync, text,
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

pub struct ReplyToComment(pub Social);

struct Target {
    post: Post,
    channel: Channel,
    comment: Option<Comment>,
}

impl ReplyToComment {
    async fn plan(&self, caller: &Caller, args: &mut Args) -> ToolResult<Target> {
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
        let about = channel.network()?.info();
        if post.state != PostState::Published || !about.reactions {
            return Err(ToolError::invalid(
                "only a post that is published on Bluesky or Mastodon takes replies",
            ));
        }
        channel.check_usable()?;

        args.message = text::tidy(&args.message);
        if args.message.is_empty() {
            return Err(ToolError::invalid("the reply is empty"));
        }
        if let Some(comment) = comment.as_ref().filter(|_| about.replies_mention) {
            let mention = format!("@{}", comment.username);
            if !args.message.starts_with(&mention) {
                args.message = format!("{mention} {}", args.message);
            }
        }
        check_length(&channel, &post.settings.0, "the reply", &args.message)?;
        args.post_id = Some(post.id.into());
        args.comment_id = comment.as_ref().map(|comment| comment.id.into());
        Ok(Target {
            post,
            channel,
            comment,
        })
    }

    async fn keep(&self, post: &Post, reply: RemotePost) -> Result<()> {
        let mut tx = self.0.store.begin().await?;
        sync::soon(&mut tx, post.id).await?;
        take_in(&mut tx, post, &[reply]).await?;
        tx.commit().await
    }
}

#[async_trait]
impl Prepare for ReplyToComment {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let mut args: Args = parse_args(&args)?;
        let Target {
            post,
            channel,
            comment,
        } = self.plan(caller, &mut args).await?;
        let preview = match &comment {
            Some(comment) => Preview::new(format!("Reply to a comment on {}", channel.title()))
                .field("From", comment.author())
                .field("Comment", clip(&comment.content, QUOTED_CHARS)),
            None => Preview::new(format!("Comment under your post on {}", channel.title())),
        };
        let preview = preview
            .field("Your reply", &args.message)
            .field("Under", post.excerpt());
        // If a colleague answers first, or the comment is edited, the YES is asked for again.
        let version = comment.map(|comment| {
            self.0
                .store
                .vault()
                .hash("comment", format!("{} {}", comment.status, comment.content))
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
        let Target {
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
            post: post.id,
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
            .map_err(failure)?;

        let result = json!({ "platformCommentId": sent.id, "content": text, "authorName": channel.name, "createdAt": now, "url": sent.url });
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
        if let Err(error) = self.keep(&post, reply).await {
            tracing::warn!(%error, "a reply went out but was not stored; the next sync will find it");
        }
        Ok(Done {
            result,
            note,
            undo: Vec::new(),
        })
    }
}

fn failure(error: NetworkError) -> ToolError {
    ToolError::new(
        if error.kind == ErrorKind::Unknown {
            ErrorCode::OutcomeUnknown
        } else {
            ErrorCode::Failed
        },
        error,
    )
}
