//! Every write that was asked for, and how it ended.

use super::approvals::{page, table_of};
use crate::http::console::{
    parts::*,
    request::{PageRequest, PageResult},
};

const PAGE_SIZE: u32 = 30;

pub async fn list(request: &PageRequest) -> PageResult {
    let actions = request
        .console
        .gate
        .actions(request.org().id, request.input.parsed("before")?, PAGE_SIZE)
        .await?;
    let last = actions
        .last()
        .filter(|_| actions.len() == PAGE_SIZE as usize);
    let older = last.map(|last| block("row", button_to(&format!("?before={}", last.id), "Older")));
    let page = page(
        request,
        "History",
        "Every write that was asked for, and how it ended.",
    );
    request.show(page, html![card(table_of(request, &actions).await?), older])
}
