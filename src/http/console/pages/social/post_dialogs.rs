//! The buttons on a post's page. Each dialog says what will happen, and is refused if the post has
//! changed since.

use assent_social::{
    posts::{PostState, ReviewStatus, Takedown},
    tools::{delete_post::OnDelete, read_posts::PostDetails, results::OffsetTime},
};

use super::{
    composer::{WHEN, campaign_choice},
    pictures::Library,
    posts::{path, shown_time},
};
use crate::http::console::{
    form::{Field, Form},
    parts::*,
    request::PageRequest,
};

pub async fn all(request: &PageRequest, post: &PostDetails) -> Html {
    if post.takedown == Some(Takedown::Pending) {
        return NOTHING;
    }
    let own = match post.state {
        PostState::Publishing => return NOTHING,
        PostState::Draft => html![
            review(request, post),
            edit(request, post).await,
            reschedule(request, post)
        ],
        PostState::Queue | PostState::Error => {
            html![edit(request, post).await, reschedule(request, post)]
        }
        PostState::ToPaste => html![pasted(request, post), reschedule(request, post)],
        PostState::Published => NOTHING,
    };
    html![own, campaign(request, post).await, delete(request, post)]
}

fn form(request: &PageRequest, post: &PostDetails, verb: &str) -> Form {
    request
        .form(format!("{}/{verb}", path(post.group)))
        .hidden("seen", &post.version)
}

fn review(request: &PageRequest, post: &PostDetails) -> Html {
    let now = request.store().clock().now();
    let is_to_come = |date: &&OffsetTime| date.instant().is_some_and(|at| at > now);
    let if_empty = match post.publish_date().filter(is_to_come) {
        Some(date) => format!("it keeps its date, {}", shown_time(request, date)),
        None => "scheduling it takes the next free posting time".to_owned(),
    };
    let verdicts = [
        ("schedule", "Approve and schedule it"),
        ("approve", "Only approve it"),
        ("reject", "Send it back"),
    ];
    let fields = [
        Field::select("verdict", "Decision", verdicts),
        Field::text("date", "When").hint(format!("{WHEN} Left empty, {if_empty}.")),
        Field::text("note", "Note for the author"),
    ];
    form(request, post, "review")
        .primary()
        .fields(fields)
        .approves()
        .dialog("Review", "Confirm")
}

async fn edit(request: &PageRequest, post: &PostDetails) -> Html {
    let library = Library::read(request).await;
    let mut fields = Vec::new();
    for (n, item) in post.posts.iter().enumerate() {
        if item.state == PostState::Published {
            continue;
        }
        let label = match n {
            0 => "Text".to_owned(),
            _ => format!("Follow-up {n}"),
        };
        fields.push(Field::area(&format!("text.{n}"), &label).value(&item.content));
        fields.push(library.field(n, Some(item)));
    }
    let warning = edit_warning(post).map(|words| notice(Tone::Warn, words));
    let submit = if warning.is_some() {
        "Save as a draft"
    } else {
        "Save"
    };
    form(request, post, "edit")
        .about(warning.into())
        .fields(fields)
        .dialog("Edit", submit)
}

/// What an edit takes away, if anything.
fn edit_warning(post: &PostDetails) -> Option<&'static str> {
    let review = post.approval.as_ref().map(|review| review.status);
    let needs_review = review.is_some() || post.campaign_id.is_some();
    match post.state {
        PostState::Queue if needs_review => Some(
            "Saving takes it off the schedule. It becomes a draft, and does not go out until it \
             is approved again.",
        ),
        PostState::Error if needs_review => {
            Some("Saving makes it a draft, which must be approved again.")
        }
        PostState::Draft if review == Some(ReviewStatus::Approved) => {
            Some("Saving withdraws its approval, so it must be approved again.")
        }
        _ => None,
    }
}

fn reschedule(request: &PageRequest, post: &PostDetails) -> Html {
    let unqueue = (post.state != PostState::Draft)
        .then(|| Field::checkbox("as_draft", "Make it a draft again", false));
    let in_doubt = post.is_in_doubt.then(|| {
        let words = "The last try may have got through. Look first, or it may appear twice.";
        notice(Tone::Warn, words)
    });
    form(request, post, "move")
        .about(in_doubt.into())
        .fields([Field::text("date", "When").hint(WHEN).required()])
        .fields(unqueue)
        .dialog("Move", "Move")
}

fn pasted(request: &PageRequest, post: &PostDetails) -> Html {
    let link =
        Field::typed("url", "url", "Link").hint("Where it can be read. It may be left empty.");
    form(request, post, "pasted")
        .primary()
        .fields([link])
        .dialog("Mark as published", "It is up")
}

async fn campaign(request: &PageRequest, post: &PostDetails) -> Html {
    request
        .form(format!("{}/campaign", path(post.group)))
        .showing(&post.campaign_id)
        .fields([campaign_choice(request, post.campaign_id).await])
        .dialog("Campaign", "Save")
}

fn delete(request: &PageRequest, post: &PostDetails) -> Html {
    let channel = &post.channel;
    let consequence = match post.on_delete {
        None => "It leaves the calendar, and is not published.".to_owned(),
        Some(OnDelete::LeavesFeed) => "It leaves the calendar, and the feed too.".to_owned(),
        Some(OnDelete::MayBeTakenDown) => {
            format!("It leaves the calendar. Unless you tick the box, it stays up on {channel}.")
        }
        Some(OnDelete::StaysUp) => {
            format!("It leaves the calendar, and stays up on {channel}: remove it there.")
        }
    };
    let live = (post.on_delete == Some(OnDelete::MayBeTakenDown))
        .then(|| Field::checkbox("live", &format!("Also take it down from {channel}"), false));
    form(request, post, "delete")
        .fields(live)
        .confirm("Delete", consequence)
}
