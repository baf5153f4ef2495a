//! Holds a request to the org's budget, and to its monthly caps on pictures and videos.

use assent_ai::{
    AiError,
    budget::{FixedCharge, Reservation},
};
use assent_core::{files::FileKind, tenancy::Member};
use assent_gate::{ToolError, ToolResult};
use assent_store::{Reader, Tx};

use super::{Media, jobs, request::ResolvedRequest, say, settings::MonthlyCaps};

impl Media {
    /// Fails if the budget or a monthly cap has no room for `request`. It reserves nothing.
    pub(super) async fn check_affordable(
        &self,
        member: &Member,
        request: &ResolvedRequest,
    ) -> ToolResult<()> {
        let mut db = &self.store;
        charge(member, request)
            .check(&mut db, self.budget)
            .await
            .map_err(budget_error)?;
        let caps = self.settings(member.org.id).await?.caps;
        check_caps(&mut db, member, request, caps).await
    }

    /// Sets the request's cost aside in the budget, until the hold is settled.
    pub(super) async fn reserve(
        &self,
        tx: &mut Tx,
        member: &Member,
        request: &ResolvedRequest,
    ) -> ToolResult<Reservation> {
        charge(member, request)
            .reserve(tx, &self.outbox, self.budget)
            .await
            .map_err(budget_error)
    }
}

/// Fails if `request` would take the org past one of its monthly `caps`.
pub async fn check_caps(
    db: &mut impl Reader,
    member: &Member,
    request: &ResolvedRequest,
    caps: MonthlyCaps,
) -> ToolResult<()> {
    let made = jobs::made_this_month(db, &member.org).await?;
    let org = &member.org.name;
    if let Some(cap) = caps.pictures
        && request.count_of(FileKind::Image) > cap.saturating_sub(made.pictures)
    {
        return Err(ToolError::forbidden(say::picture_cap_reached(
            org,
            cap,
            made.pictures,
        )));
    }
    if let Some(cap) = caps.videos
        && request.count_of(FileKind::Video) > cap.saturating_sub(made.videos)
    {
        return Err(ToolError::forbidden(say::video_cap_reached(
            org,
            cap,
            made.videos,
        )));
    }
    Ok(())
}

fn charge<'a>(member: &'a Member, request: &'a ResolvedRequest) -> FixedCharge<'a> {
    FixedCharge {
        scope: "media",
        member,
        provider: request.model_provider.as_ref().unwrap_or(&request.provider),
        model: &request.model,
        cost: request.cost,
    }
}

fn budget_error(error: AiError) -> ToolError {
    match error {
        AiError::Internal(error) => error.into(),
        refused => ToolError::forbidden(refused),
    }
}
