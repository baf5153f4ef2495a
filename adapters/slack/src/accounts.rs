//! What Slack tells of one account.

use assent_adapter::{AccountId, AccountInfo, Result, WorkspaceId};
use serde_json::{Value, json};

use crate::{api::Api, text::items};

/// Looks up a user.
pub async fn user(api: &Api, id: &str) -> Result<Value> {
    let mut answer = api.call("users.info", json!({ "user": id })).await?;
    Ok(answer["user"].take())
}

/// The name that Slack shows for a user.
pub fn name(user: &Value) -> Option<&str> {
    ["/profile/display_name", "/real_name", "/name"]
        .iter()
        .filter_map(|field| user.pointer(field)?.as_str())
        .find(|name| !name.is_empty())
}

pub fn info(user: &Value) -> AccountInfo {
    AccountInfo {
        name: name(user).map(str::to_owned),
        is_unreachable: user["deleted"] == true || user["is_bot"] == true,
    }
}

/// Whether a user is a full member of `workspace`, and of the bot's own `installation`.
pub fn is_full_member(user: &Value, workspace: &WorkspaceId, installation: &str) -> bool {
    const NEVER: [&str; 6] = [
        "deleted",
        "is_app_user",
        "is_bot",
        "is_invited_user",
        "is_stranger",
        "is_ultra_restricted",
    ];
    // Slack leaves this flag out for people of other organisations, so it must be there.
    user["is_restricted"] == false
        && NEVER.iter().all(|flag| user[flag] != true)
        && belongs_to(user, workspace.as_str())
        && belongs_to(user, installation)
}

/// `id` is that of a workspace, or of a Grid organisation.
fn belongs_to(user: &Value, id: &str) -> bool {
    let in_grid = &user["enterprise_user"];
    user["team_id"] == id
        || in_grid["enterprise_id"] == id
        || items(&in_grid["teams"]).any(|team| team == id)
}

/// The account that an event says has been deactivated.
pub fn deactivated(event: &Value) -> Option<AccountId> {
    let user = &event["user"];
    let is_deactivated = event["type"] == "user_change" && user["deleted"] == true;
    user["id"]
        .as_str()
        .filter(|_| is_deactivated)
        .map(AccountId::new)
}
