//! What the dialogs on a post's page do.

use assent_gate::{ToolError, ToolResult};
use assent_social::{
    posts::PostState,
    tools::{
        names,
        read_posts::{PostDetails, ThreadItem},
    },
};
use serde_json::{Value, json};

use super::{pictures, posts::path};
use crate::http::console::request::{PageRequest, PageResult};

/// Reads the post that the address names.
pub(super) async fn read(request: &PageRequest) -> ToolResult<PostDetails> {
    request
        .read_as(names::GET_POST, json!({ "id": request.id }))
        .await
}

/// Runs a write, and goes back to the post's page.
async fn change(request: &PageRequest, tool: &str, args: Value) -> PageResult {
    let page = path(read(request).await?.group);
    request.write(tool, args, &page).await
}

pub async fn edit(request: &PageRequest) -> PageResult {
    let post = read(request).await?;
    let mut thread = Vec::new();
    for (n, item) in post.posts.iter().enumerate() {
        if item.state == PostState::Published {
            thread.push(unchanged(item));
        } else {
            thread.extend(pictures::item_args(&request.input, n));
        }
    }
    if thread.is_empty() {
        return Err(ToolError::invalid("a post needs text or a picture"));
    }
    let args = json!({ "id": request.id, "postsAndComments": thread });
    request
        .write(names::EDIT_POST, args, &path(post.group))
        .await
}

fn unchanged(item: &ThreadItem) -> Value {
    let pictures = &item.attachments;
    let files: Vec<_> = pictures.iter().map(|picture| picture.file).collect();
    let alts: Vec<_> = pictures.iter().map(|picture| &picture.alt).collect();
    json!({ "content": item.content, "attachments": files, "altTexts": alts })
}

pub async fn reschedule(request: &PageRequest) -> PageResult {
    let args = json!({
        "id": request.id,
        "date": request.input.text("date"),
        "asDraft": request.input.has("as_draft"),
    });
    change(request, names::RESCHEDULE_POST, args).await
}

pub async fn review(request: &PageRequest) -> PageResult {
    let input = &request.input;
    let verdict = input.text("verdict");
    let args = json!({
        "postId": request.id,
        "schedule": verdict == "schedule",
        "reject": verdict == "reject",
        "note": input.get("note"),
        "date": input.get("date"),
    });
    change(request, names::APPROVE_DRAFT, args).await
}

pub async fn mark_pasted(request: &PageRequest) -> PageResult {
    let args = json!({ "id": request.id, "url": request.input.get("url") });
    change(request, names::MARK_PASTED, args).await
}

pub async fn tag(request: &PageRequest) -> PageResult {
    let post = read(request).await?;
    request.require_unchanged(&post.campaign_id)?;
    let (action, campaign) = match (request.input.get("campaign"), post.campaign_id) {
        (Some(chosen), _) => ("tag", chosen.to_owned()),
        (None, Some(former)) => ("untag", former.to_string()),
        (None, None) => return request.redirect(&path(post.group), "It is in no campaign."),
    };
    let args = json!({
        "campaignId": campaign,
        "action": action,
        "entityType": "post",
        "entityId": request.id,
    });
    request
        .write(names::CAMPAIGN_TAG, args, &path(post.group))
        .await
}

pub async fn delete(request: &PageRequest) -> PageResult {
    let args = json!({ "group": request.id, "live": request.input.has("live") });
    request.write(names::DELETE_POST, args, "/posts").await
}
