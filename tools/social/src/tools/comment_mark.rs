//! `commentMark`

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::tenancy::{Member, MemberId, members, name_key};
use assent_gate::{Call, Caller, Done, Preview, ToolError, ToolResult, typed::Change};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Social,
    comments::{Comment, CommentStatus, find},
    notify::Addressee,
    text::{count, excerpt},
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

pub struct MarkComments {
    comments: Vec<Comment>,
    status: Option<CommentStatus>,
    assign: Option<Assign>,
}

enum Assign {
    To(Member),
    Nobody,
}

pub async fn assignee(db: &mut impl Reader, caller: &Caller, typed: &str) -> Result<Member> {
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

    /// One call for each way that the comments were.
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
                tool: "commentMark".into(),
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
            args.assignee_id = Some(member.id.into());
        }
        let mark = Self {
            comments,
            status: args.status,
            assign,
        };
        if mark.changed().next().is_none() {
            return Err(ToolError::invalid("that would change nothing"));
        }
        Ok(mark)
    }

    fn preview(&self, _: &Caller) -> Preview {
        let comments = count(self.changed().count(), "comment");
        let status = self.status.map(|status| match status {
            CommentStatus::NeedsReply => "needing a reply".to_owned(),
            other => other.to_string(),
        });
        let whom = self.assign.as_ref().map(|assign| match assign {
            Assign::To(member) => member.name.as_str(),
            Assign::Nobody => "nobody",
        });
        let headline = match (status, whom) {
            (Some(status), Some(whom)) => {
                format!("Mark {comments} as {status}, and assign to {whom}")
            }
            (Some(status), None) => format!("Mark {comments} as {status}"),
            (None, whom) => format!("Assign {comments} to {}", whom.unwrap_or_default()),
        };
        // A stranger chose the name, so it is part of the value and never the label.
        let line =
            |comment: &Comment| format!("{} from {}", excerpt(&comment.content), comment.author());
        self.changed()
            .fold(Preview::new(headline), |preview, comment| {
                preview.field("Comment", line(comment))
            })
    }

    fn version(&self) -> Option<String> {
        Some(
            json!(Vec::from_iter(
                self.comments
                    .iter()
                    .map(|comment| (comment.status, comment.assignee_id))
            ))
            .to_string(),
        )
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
            let text = format!(
                "{} assigned {} to you; see {prefix}inbox mine",
                caller.member.name,
                count(changed.len(), "comment")
            );
            whom.tell(tx, &social.outbox, &text).await?;
        }
        Ok(Done {
            result: json!({ "changed": changed.len() }),
            undo: self.undo(),
            ..Done::default()
        })
    }
}
