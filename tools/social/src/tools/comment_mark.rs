//! `commentMark`: sets comments' status, or assigns them to a member.

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::tenancy::{Member, MemberId, Role, members, name_key};
use assent_gate::{Call, Caller, Done, Preview, ToolError, ToolResult, typed::Change};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::names;
use crate::{
    Social,
    comments::{Comment, CommentStatus, find},
    notify::Addressee,
    say,
    text::excerpt,
};

const MAX_COMMENTS: usize = 50;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    comment_ids: Vec<String>,
    status: Option<CommentStatus>,
    /// Member id or name; "" for nobody
    assignee_id: Option<String>,
}

/// The result of `commentMark`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CommentsMarked {
    /// How many of the comments were not already as asked.
    pub changed: usize,
}

/// A planned `commentMark` call.
pub struct MarkComments {
    comments: Vec<Comment>,
    status: Option<CommentStatus>,
    assign: Option<Assign>,
}

enum Assign {
    To(Member),
    Nobody,
}

/// Finds a member by id or name.
pub(super) async fn assignee(db: &mut impl Reader, caller: &Caller, typed: &str) -> Result<Member> {
    let is_meant = |member: &Member| {
        [member.id.to_string(), name_key(&member.name)].contains(&name_key(typed))
    };
    let found = members::all(db, caller.org())
        .await?
        .into_iter()
        .find(is_meant);
    found.ok_or_else(|| Error::not_found(format!("member {} not found", clip(typed, 64))))
}

impl MarkComments {
    /// The status and the assignee that a comment will have.
    fn after(&self, comment: &Comment) -> (CommentStatus, Option<MemberId>) {
        let assignee = match &self.assign {
            Some(Assign::To(member)) => Some(member.id),
            Some(Assign::Nobody) => None,
            None => comment.assignee_id,
        };
        (self.status.unwrap_or(comment.status), assignee)
    }

    fn changed(&self) -> impl Iterator<Item = &Comment> {
        self.comments
            .iter()
            .filter(|comment| self.after(comment) != (comment.status, comment.assignee_id))
    }

    /// One call for each pair of status and assignee that the comments had before.
    fn undo(&self) -> Vec<Call> {
        let mut calls: Vec<Args> = Vec::new();
        for comment in self.changed() {
            let status = Some(comment.status);
            let assignee_id = Some(comment.assignee_id.map(String::from).unwrap_or_default());
            match calls
                .iter_mut()
                .find(|call| (call.status, &call.assignee_id) == (status, &assignee_id))
            {
                Some(call) => call.comment_ids.push(comment.id.into()),
                None => calls.push(Args {
                    comment_ids: vec![comment.id.into()],
                    status,
                    assignee_id,
                }),
            }
        }
        calls
            .iter()
            .map(|args| Call {
                tool: names::COMMENT_MARK.into(),
                args: json!(args),
            })
            .collect()
    }
}

#[async_trait]
impl Change for MarkComments {
    type State = Social;
    type Args = Args;

    async fn plan(db: &mut impl Reader, caller: &Caller, args: &mut Args) -> ToolResult<Self> {
        if !(1..=MAX_COMMENTS).contains(&args.comment_ids.len())
            || (args.status.is_none() && args.assignee_id.is_none())
        {
            return Err(ToolError::invalid(format!(
                "give 1 to {MAX_COMMENTS} comments, and a status or an assignee"
            )));
        }
        let mut comments: Vec<Comment> = Vec::new();
        for typed in &args.comment_ids {
            let comment = find(db, caller.org(), typed).await?;
            if !comments.iter().any(|other| other.id == comment.id) {
                comments.push(comment);
            }
        }
        let assign = match args.assignee_id.as_deref().map(str::trim) {
            Some("") => Some(Assign::Nobody),
            Some(typed) => Some(Assign::To(assignee(db, caller, typed).await?)),
            None => None,
        };
        args.comment_ids = comments.iter().map(|comment| comment.id.into()).collect();
        if let Some(Assign::To(member)) = &assign {
            let is_theirs = |comment: &Comment| comment.assignee_id == Some(member.id);
            if member.role < Role::Member && !comments.iter().all(is_theirs) {
                return Err(ToolError::invalid(format!(
                    "{} is a viewer, and cannot reply; assign it to a member or an admin",
                    member.name
                )));
            }
            args.assignee_id = Some(member.id.into());
        }
        let mark = Self {
            comments,
            status: args.status,
            assign,
        };
        if mark.changed().next().is_none() {
            return Err(ToolError::invalid(say::refusals::changes_nothing()));
        }
        Ok(mark)
    }

    fn preview(&self, _: &Caller) -> Preview {
        let comments = self.changed().count();
        let status = self.status.map(|status| match status {
            CommentStatus::NeedsReply => say::status_needs_reply(),
            CommentStatus::Handled => say::status_handled(),
            CommentStatus::Ignored => say::status_ignored(),
        });
        let assignee = self.assign.as_ref().map(|assign| match assign {
            Assign::To(member) => member.name.clone(),
            Assign::Nobody => say::nobody().to_string(),
        });
        let mut preview = Preview::new(match (status, assignee) {
            (Some(status), Some(assignee)) => {
                say::mark_and_assign_comments(comments, status, &assignee)
            }
            (Some(status), None) => say::mark_comments(comments, status),
            (None, assignee) => say::assign_comments(comments, &assignee.unwrap_or_default()),
        });
        for comment in self.changed() {
            // A stranger chose the name, so it is part of the value and never the label.
            let line = say::comment_from(&excerpt(&comment.content), &comment.author());
            preview = preview.field(say::label_comment(), line);
        }
        preview
    }

    fn version(&self) -> Option<String> {
        let marks: Vec<_> = self
            .comments
            .iter()
            .map(|comment| (comment.status, comment.assignee_id))
            .collect();
        Some(json!(marks).to_string())
    }

    fn undoable(&self) -> bool {
        true
    }

    async fn apply(self, social: &Social, tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        let changed: Vec<_> = self.changed().collect();
        for comment in &changed {
            let (status, assignee) = self.after(comment);
            let update = tx.sql(
                "UPDATE comments SET status = $3, assignee_id = $4 WHERE org_id = $1 AND id = $2",
            );
            update
                .bind(caller.org())
                .bind(comment.id)
                .bind(status)
                .bind(assignee)
                .run()
                .await?;
        }
        if let Some(Assign::To(member)) = &self.assign
            && member.id != caller.member.id
        {
            let whom = Addressee {
                org: caller.org(),
                member: member.id,
                conversation: None,
            };
            let prefix = social.prefix_for(tx, &whom).await?;
            let text =
                say::comments_assigned(&caller.member.name, changed.len()).with_prefix(prefix);
            whom.tell(tx, &social.outbox, &text).await?;
        }
        let result = CommentsMarked {
            changed: changed.len(),
        };
        Ok(Done::of(&result)?.with_undo(self.undo()))
    }
}
