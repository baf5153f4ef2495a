//! Holds back a change that could let one person act as two, until another person says YES.
//!
//! - While no policy needs a second person, a change is made at once. So is one that only takes
//!   rights away, and one that the operator makes in no member's name.
//! - Any other change waits in the ledger for another person who can already second. If there is no
//!   such person, it is refused.
//! - After that YES, the change is made only if its requester is still an admin and its target is
//!   as it was shown.

use assent_base::error::Result;
use assent_core::{
    audit::Actor,
    delivery::Outbox,
    say,
    tenancy::{Member, Org, orgs},
};
use assent_gate::{Action, HeldChange, Prepared, Preview, ToolError, seconders};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    context::{Admin, require_admin},
    error::AdminResult,
};

/// The name of the tool that makes a change after its YES. The ledger stores it.
pub(super) const TOOL: &str = "assent:change-settings";

/// What became of a change that may need a second person.
#[must_use]
pub enum Outcome<T = ()> {
    Made(T),
    /// Nothing has changed yet. This action waits for the second person.
    Waiting(Box<Action>),
}

impl<T> Outcome<T> {
    /// The result of one of the operator's changes, which never wait.
    pub fn into_made(self) -> AdminResult<T> {
        match self {
            Self::Made(made) => Ok(made),
            Self::Waiting(_) => {
                let words = say::admin_changes::waits_for_second_person();
                Err(ToolError::failed(words).into())
            }
        }
    }
}

/// A change that may give somebody more rights. The ledger stores its fields while it waits.
#[async_trait]
pub(super) trait SettingsChange: Serialize + Sync {
    /// What the ledger calls this kind of change.
    const NAME: &'static str;

    /// What making the change returns.
    type Made: Send;

    /// Whether `member` may ask for it without being an admin.
    fn is_open_to(&self, _member: &Member) -> bool {
        false
    }

    /// Says what the change would do as things stand. It refuses now whatever `apply` would refuse
    /// after the YES.
    async fn review(&self, db: &mut impl Reader, by: &Member) -> Result<Review>;

    /// Makes the change, with its audit entry.
    async fn apply(&self, tx: &mut Tx, context: ApplyContext<'_>) -> Result<Self::Made>;
}

/// What a change would do as things stand.
pub(super) struct Review {
    /// What the second person is shown.
    pub preview: Preview,
    /// The state of what the change acts on. If that differs after the YES, nothing is changed.
    pub version: Value,
    /// The change gives somebody or something more rights.
    pub loosens: bool,
}

/// What making a change needs, whether at once or after a YES.
#[derive(Clone, Copy)]
pub(super) struct ApplyContext<'a> {
    pub org: &'a Org,
    pub by: Actor<'a>,
    pub outbox: &'a Outbox,
}

/// Makes the change or parks it, and commits.
pub(super) async fn submit<C: SettingsChange>(
    admin: &Admin<'_>,
    change: C,
) -> AdminResult<Outcome<C::Made>> {
    let mut tx = admin.store.begin().await?;
    let outcome = submit_in(admin, &mut tx, change).await?;
    tx.commit().await?;
    Ok(outcome)
}

/// Makes the change in `tx`, or parks it there.
pub(super) async fn submit_in<C: SettingsChange>(
    admin: &Admin<'_>,
    tx: &mut Tx,
    change: C,
) -> AdminResult<Outcome<C::Made>> {
    orgs::lock(tx, admin.org.id).await?;
    if let Some(requester) = &admin.requester {
        let review = review(&change, tx, &requester.caller.member).await?;
        if review.loosens
            && let Some(seconders) = seconders(tx, admin.org.id).await?
        {
            let held = HeldChange {
                tool: TOOL,
                prepared: prepared(&change, review),
                via: requester.via,
            };
            let gate = requester.gate;
            let action = gate
                .ask_for_second(tx, &requester.caller, held, seconders)
                .await?;
            return Ok(Outcome::Waiting(Box::new(action)));
        }
    }
    let context = ApplyContext {
        org: &admin.org,
        by: admin.actor(),
        outbox: &admin.outbox,
    };
    Ok(Outcome::Made(change.apply(tx, context).await?))
}

/// Checks that `by` may ask for the change, and reviews it.
pub(super) async fn review(
    change: &impl SettingsChange,
    db: &mut impl Reader,
    by: &Member,
) -> AdminResult<Review> {
    if !change.is_open_to(by) {
        require_admin(by)?;
    }
    Ok(change.review(db, by).await?)
}

/// The change as the ledger stores it.
pub(super) fn prepared<C: SettingsChange>(change: &C, review: Review) -> Prepared {
    #[derive(Serialize)]
    struct Tagged<'a, C> {
        change: &'static str,
        #[serde(flatten)]
        fields: &'a C,
    }

    let tagged = Tagged {
        change: C::NAME,
        fields: change,
    };
    Prepared {
        args: json!(tagged),
        preview: review.preview,
        version: Some(review.version.to_string()),
        undoable: false,
    }
}
