//! What people wrote under the org's posts.

use assent_base::text::clip;
use assent_core::tenancy::{Member, members};
use assent_social::{
    comments::CommentStatus,
    tools::{
        comments_inbox::{CommentList, ListedComment},
        names,
    },
};
use serde_json::json;

use super::posts;
use crate::http::console::{
    form::Field,
    parts::*,
    request::{Page, PageRequest, PageResult, given},
};

const STATUSES: [(&str, &str); 3] = [
    ("needs_reply", "Needs a reply"),
    ("handled", "Handled"),
    ("ignored", "Ignored"),
];
const POST_CHARS: usize = 70;

pub async fn list(request: &PageRequest) -> PageResult {
    let status = request.input.get("status").unwrap_or(STATUSES[0].0);
    let args = json!({ "status": status, "cursor": request.input.get("after") });
    let inbox: CommentList = request.read_as(names::COMMENTS_INBOX, args).await?;
    let members = members::all(&mut request.store(), request.org().id).await?;
    let comments: Html = inbox
        .comments
        .iter()
        .map(|comment| comment_card(request, comment, &members))
        .collect();
    let nothing = "Comments come in from Bluesky and Mastodon channels, a few minutes after they \
                   are written.";
    let next = inbox.next_cursor.map(|after| {
        address(
            "/comments",
            &[("status", status), ("after", &after.to_string())],
        )
    });
    let filters = STATUSES.map(|(which, label)| {
        (
            label.to_owned(),
            format!("?status={which}"),
            which == status,
        )
    });
    let body = html![
        if comments.is_empty() {
            card(empty("No comments here", nothing))
        } else {
            comments
        },
        next.map(|next| block("row", button_to(&next, "Older"))),
    ];
    request.show(
        Page::new("Comments", "What people wrote under your posts.").tabs(tabs("Status", filters)),
        body,
    )
}

fn comment_card(request: &PageRequest, comment: &ListedComment, members: &[Member]) -> Html {
    let written = &comment.untrusted;
    let post = &comment.post;
    let form = |verb| request.form(format!("/comments/{}/{verb}", comment.id));
    let mark = |status: CommentStatus, label| {
        (comment.status != status).then(|| form("mark").hidden("status", status).button(label))
    };
    let people = Field::select(
        "assignee",
        "Who answers it",
        members.iter().map(|member| (member.id, &member.name)),
    );
    let reply = form("reply").about(block("well", prose(&written.content)));
    let buttons = html![
        reply
            .fields([Field::area("message", "Your reply").required()])
            .dialog("Reply", "Publish the reply"),
        mark(CommentStatus::Handled, "Mark handled"),
        mark(CommentStatus::Ignored, "Ignore"),
        mark(CommentStatus::NeedsReply, "Reopen"),
        form("mark")
            .fields([people.or_none("Nobody").maybe(comment.assignee_id)])
            .dialog("Assign", "Assign"),
    ];
    let whose = members
        .iter()
        .find(|member| Some(member.id) == comment.assignee_id);
    let under = link(&posts::path(post.id), clip(&post.content, POST_CHARS));
    let when = format!(
        "{} · {} · under ",
        posts::shown_time(request, &comment.created_at),
        comment.channel.name.as_deref().unwrap_or_default()
    );
    card(html![
        block(
            "spread",
            html![
                titled(&written.author, html![when, under]),
                whose.map(|it| badge(Tone::Info, &it.name))
            ]
        ),
        prose(&written.content),
        request.for_writers(block("row", buttons)),
    ])
}

pub async fn reply(request: &PageRequest) -> PageResult {
    request
        .write(
            names::COMMENT_REPLY,
            json!({ "commentId": request.id, "message": request.input.prose("message") }),
            "/comments",
        )
        .await
}

pub async fn mark(request: &PageRequest) -> PageResult {
    let status = request.input.get("status");
    let assignee = status.is_none().then(|| request.input.text("assignee"));
    let args = json!({ "commentIds": [request.id], "status": status, "assigneeId": assignee });
    request
        .write(names::COMMENT_MARK, given(args), "/comments")
        .await
}
