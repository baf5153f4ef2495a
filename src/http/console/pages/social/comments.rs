//! What people wrote under the org's posts.

use assent_base::text::clip;
use assent_core::tenancy::{Member, MemberId, Role, members};
use assent_gate::{Caller, Mode, ToolResult};
use assent_social::{
    comments::{self, CommentStatus},
    text::excerpt,
    tools::{
        comments_inbox::{CommentList, ListedComment, OwnReply},
        names,
    },
};
use serde_json::json;

use super::{comment_filters::Filters, posts};
use crate::http::console::{
    form::Field,
    parts::*,
    request::{Page, PageRequest, PageResult, given},
};

const POST_CHARS: usize = 70;

/// What every card on one page needs.
struct Cards<'a> {
    request: &'a PageRequest,
    filters: &'a Filters,
    members: &'a [Member],
    /// The members who may reply.
    repliers: Vec<&'a Member>,
}

pub async fn list(request: &PageRequest) -> PageResult {
    let filters = Filters::of_query(&request.input);
    let inbox: CommentList = request
        .read_as(names::COMMENTS_INBOX, filters.tool_args())
        .await?;
    let members = members::all(&mut request.store(), request.org().id).await?;
    let cards = Cards {
        request,
        filters: &filters,
        members: &members,
        repliers: repliers(request, &members).await?,
    };
    let comments: Html = inbox.comments.iter().map(|it| cards.draw(it)).collect();
    let nothing = if filters.is_narrowed() {
        "None is left on this page, with these filters."
    } else {
        "Comments come in from Bluesky and Mastodon channels, a few minutes after they are written."
    };
    let body = html![
        filters.form(request, &members).await?,
        if comments.is_empty() {
            card(empty("No comments here", nothing))
        } else {
            comments
        },
        filters.page_buttons(inbox.next_cursor),
    ];
    let page = Page::new("Comments", "What people wrote under your posts.");
    request.show(page.tabs(filters.tabs()), body)
}

/// The members whose role and the org's policy let them reply. A viewer assigns nobody.
async fn repliers<'a>(request: &PageRequest, members: &'a [Member]) -> ToolResult<Vec<&'a Member>> {
    let mut repliers = Vec::new();
    if request.member.role < Role::Member {
        return Ok(repliers);
    }
    for member in members {
        let caller = Caller {
            member: member.clone(),
            mode: Mode::User(None),
        };
        let rights = request.console.gate.rights(&caller).await?;
        if rights.may_use(names::COMMENT_REPLY) {
            repliers.push(member);
        }
    }
    Ok(repliers)
}

impl Cards<'_> {
    fn draw(&self, comment: &ListedComment) -> Html {
        let written = &comment.untrusted;
        let post = &comment.post;
        let assignee = self.assignee(comment);
        let under = link(&posts::path(post.id), clip(&post.content, POST_CHARS));
        let when = format!(
            "{} · {} · under ",
            posts::shown_time(self.request, &comment.created_at),
            comment.channel.name.as_deref().unwrap_or_default()
        );
        let top = html![
            titled(&written.author, html![when, under]),
            assignee.map(|member| badge(Tone::Info, &member.name))
        ];
        let replies: Html = comment
            .own_replies
            .iter()
            .map(|it| self.reply(it))
            .collect();
        card(html![
            block("spread", top),
            prose(&written.content),
            replies,
            self.request
                .for_writers(block("row", self.buttons(comment))),
        ])
    }

    fn reply(&self, reply: &OwnReply) -> Html {
        let when = posts::shown_time(self.request, &reply.created_at);
        let when = link(reply.url.as_deref().unwrap_or_default(), when);
        let heading = element("small", "", html!["Your team replied · ", when]);
        block("well", html![heading, prose(&reply.content)])
    }

    /// Whoever has the comment is listed in any case, or saving the dialog would take it from them.
    fn assignees(&self, comment: &ListedComment) -> Vec<(MemberId, String)> {
        let repliers = self.repliers.iter();
        let mut people: Vec<_> = repliers.map(|it| (it.id, it.name.clone())).collect();
        if let Some(assignee) = self.assignee(comment)
            && people.iter().all(|(id, _)| *id != assignee.id)
        {
            people.push((assignee.id, format!("{} (cannot reply)", assignee.name)));
        }
        people
    }

    fn assignee(&self, comment: &ListedComment) -> Option<&Member> {
        let mut members = self.members.iter();
        members.find(|member| Some(member.id) == comment.assignee_id)
    }

    fn buttons(&self, comment: &ListedComment) -> Html {
        let form = |verb| {
            let action = format!("/comments/{}/{verb}", comment.id);
            self.filters.carried_by(self.request.form(action))
        };
        let mark = |status: CommentStatus, label| {
            (comment.status != status).then(|| form("mark").hidden("status", status).button(label))
        };
        let people = self.assignees(comment);
        let assignee = Field::select("assignee", "Who answers it", people)
            .or_none("Nobody")
            .maybe(comment.assignee_id);
        let opener = if comment.own_replies.is_empty() {
            "Reply"
        } else {
            "Reply again"
        };
        html![
            form("reply")
                .about(block("well", prose(&comment.untrusted.content)))
                .fields([Field::area("message", "Your reply").required()])
                .dialog(opener, "Publish the reply"),
            mark(CommentStatus::Handled, "Mark handled"),
            mark(CommentStatus::Ignored, "Ignore"),
            mark(CommentStatus::NeedsReply, "Reopen"),
            form("mark")
                .showing(&comment.assignee_id)
                .fields([assignee])
                .dialog("Assign", "Assign"),
        ]
    }
}

pub async fn reply(request: &PageRequest) -> PageResult {
    let org = request.org().id;
    let comment = comments::find(&mut request.store(), org, &request.id).await?;
    let earlier = comments::own_replies(request.store(), org, &[comment]).await?;
    if let Some(last) = earlier.last() {
        let words = format!(
            "It was already answered on {}, with {}. Yours would be a second reply.",
            request.time(last.posted_at),
            excerpt(&last.content)
        );
        if let Some(question) = request.ask_first("Publish it too", &words) {
            return question;
        }
    }
    let args = json!({ "commentId": request.id, "message": request.input.prose("message") });
    let back = Filters::of_form(&request.input).address();
    request.write(names::COMMENT_REPLY, args, &back).await
}

pub async fn mark(request: &PageRequest) -> PageResult {
    let comment = comments::find(&mut request.store(), request.org().id, &request.id).await?;
    request.require_unchanged(&comment.assignee_id)?;
    let status = request.input.get("status");
    let assignee = status.is_none().then(|| request.input.text("assignee"));
    let args = json!({ "commentIds": [request.id], "status": status, "assigneeId": assignee });
    let back = Filters::of_form(&request.input).address();
    request.write(names::COMMENT_MARK, given(args), &back).await
}
