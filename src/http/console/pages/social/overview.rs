//! The social pack's part of the first page.

use assent_gate::FAILED_LATELY;
use assent_social::tools::{comments_inbox::CommentList, names, read_posts::PostList};
use serde_json::json;

use super::posts;
use crate::http::console::{parts::*, request::PageRequest};

const UPCOMING_SHOWN: usize = 5;

/// Returns its tiles, and its section of upcoming posts. The firewall or a policy may close either
/// tool, and its part is then left out.
pub async fn summary(request: &PageRequest) -> (Html, Html) {
    let scheduled = json!({ "state": "scheduled", "limit": MAX_COUNTED });
    let queue: Option<PostList> = request.read_as(names::LIST_POSTS, scheduled).await.ok();
    let unanswered = json!({ "status": "needs_reply", "limit": MAX_COUNTED });
    let inbox: Option<CommentList> = request
        .read_as(names::COMMENTS_INBOX, unanswered)
        .await
        .ok();

    let due = json!({ "state": "to_paste", "limit": MAX_COUNTED });
    let due: Option<PostList> = request.read_as(names::LIST_POSTS, due).await.ok();
    let to_paste = due.map(|due| due.posts.len()).filter(|count| *count > 0);

    let week_ago = request.store().clock().ago(FAILED_LATELY);
    let since = request.zone().to_datetime(week_ago).date();
    let failed = json!({ "state": "failed", "startDate": since.to_string(), "limit": MAX_COUNTED });
    let failed: Option<PostList> = request.read_as(names::LIST_POSTS, failed).await.ok();
    let failed = failed.map(|it| it.posts.len()).filter(|count| *count > 0);

    let posts = queue.map(|queue| queue.posts);
    let tiles = html![
        failed.map(|count| count_tile("/posts?state=failed", "Posts that failed this week", count)),
        to_paste.map(|count| count_tile("/posts?state=to_paste", "Posts to paste", count)),
        posts
            .as_ref()
            .map(|posts| count_tile("/calendar", "Scheduled posts", posts.len())),
        inbox.map(|inbox| count_tile("/comments", "Comments to answer", inbox.comments.len())),
    ];
    let upcoming = posts.filter(|posts| !posts.is_empty()).map(|mut posts| {
        posts.truncate(UPCOMING_SHOWN);
        let table = posts::table_of(request, &posts, NOTHING);
        section("Coming up", "", link("/calendar", "Calendar"), table)
    });
    (tiles, html![upcoming])
}
