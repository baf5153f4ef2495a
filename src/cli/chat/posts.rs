//! Queueing a post is done before the post is out, so a script is also told how publishing went.

use anyhow::Result;
use assent_gate::Action;
use assent_social::posts::{self, PostId, PostState};
use assent_store::Store;
use serde_json::Value;

/// A line for each post in an action's results whose publishing has failed by now.
pub async fn unpublished(mut store: &Store, action: &Action) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    if action.built_in_tools().next().is_none() {
        return Ok(lines);
    }
    for id in action.results().iter().flat_map(post_ids) {
        let post = posts::get(&mut store, action.org, id).await?;
        if post.is_some_and(|post| post.state == PostState::Error) {
            lines.push(format!("post {id} was not published"));
        }
    }
    Ok(lines)
}

fn post_ids(result: &Value) -> Vec<PostId> {
    match result {
        Value::Array(items) => items.iter().flat_map(post_ids).collect(),
        Value::Object(fields) => {
            let own = result["postId"].as_str().and_then(|id| id.parse().ok());
            fields.values().flat_map(post_ids).chain(own).collect()
        }
        _ => Vec::new(),
    }
}
