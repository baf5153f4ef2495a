//! Reserves the worst cost of a model call before it is made, and settles on what it used.

use std::{collections::HashMap, sync::Arc, time::Duration};

use assent_base::{config::BudgetConfig, error::Result};
use assent_core::{
    delivery::Outbox,
    say,
    tenancy::{Member, Org, OrgId},
};
use assent_store::{Reader, Store, Tx};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::{
    alerts::{AlertLevel, Alerts},
    caps::InstanceCap,
    ledger::{self, LedgerKey},
    status::{self, BudgetStatus},
};
use crate::{
    chat::Usage,
    error::{AiError, AiResult, shell_word},
    money::{Price, Usd},
    settings::Cap,
    target::ModelTarget,
};

/// A call is refused if the budget cannot pay for an answer of this many tokens.
const MIN_OUTPUT: u32 = 256;
/// How long a call waits for other calls to give back what they reserved.
const RESERVE_TIMEOUT: Duration = Duration::from_secs(10);
/// How often a waiting call looks again, since it is not told when another node settles.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// After this long an unsettled reservation counts as spent, and no call waits for it any more.
const RESERVATION_TTL: Duration = Duration::from_mins(10);

/// Makes the reservations of all orgs' calls on this node.
pub struct Budget {
    store: Store,
    outbox: Outbox,
    config: BudgetConfig,
    /// An org's calls reserve one at a time, so that those which wait hold no database connection.
    queues: Mutex<HashMap<OrgId, Arc<tokio::sync::Mutex<()>>>>,
    /// Signalled whenever a call on this node has settled.
    settled: watch::Sender<()>,
}

/// A call that is about to be made. Its sizes are in tokens.
#[derive(Clone, Copy)]
pub struct PlannedCall<'a> {
    pub target: &'a ModelTarget<'a>,
    pub org: &'a Org,
    pub member: Option<&'a Member>,
    /// The kind of work, as reports of spending show it.
    pub scope: &'static str,
    pub org_cap: Cap,
    pub instance_cap: Option<&'a InstanceCap>,
    pub likely_input: u32,
    pub max_input: u32,
    pub max_output: u32,
}

/// The guard of a call that is under way. Dropping it charges what was reserved.
pub struct Meter {
    /// The most tokens that the model may write, which is less than planned if the budget is low.
    pub max_output: u32,
    /// `None` once it has been settled.
    pending: Option<(PendingCharge, Reserved)>,
}

/// All that it takes to settle a call. It owns its data, so that it can outlive a cancelled call.
struct PendingCharge {
    budget: Arc<Budget>,
    key: LedgerKey,
    /// `None` if it is not known.
    price: Option<Price>,
    likely_input: u32,
    org_cap: Cap,
    provider_cap: Cap,
    instance_cap: Option<InstanceCap>,
}

/// A reservation that is in the ledger.
#[derive(Clone, Copy)]
struct Reserved {
    id: i64,
    /// `None` if the price is not known.
    cost: Option<Usd>,
    max_output: u32,
}

enum Attempt {
    Reserved(Reserved),
    /// The call would fit under this limit, were it not for calls that are under way.
    MustWait(BudgetStatus),
}

/// What goes into the ledger when a call ends.
struct Charge {
    usage: Usage,
    cost: Option<Usd>,
}

impl Budget {
    pub fn new(store: &Store, outbox: &Outbox, config: BudgetConfig) -> Arc<Self> {
        Arc::new(Self {
            store: store.clone(),
            outbox: outbox.clone(),
            config,
            queues: Mutex::default(),
            settled: watch::Sender::new(()),
        })
    }

    /// Reserves for a call, or refuses it if a cap has too little left or its price is unknown.
    pub async fn reserve(self: &Arc<Self>, call: &PlannedCall<'_>) -> AiResult<Meter> {
        let target = call.target;
        let member = call.member.map(|member| member.name.clone());
        let key = LedgerKey {
            org: call.org.id,
            day: call.org.today(self.store.clock().now()),
            member: member.unwrap_or_default(),
            provider: target.provider_name().to_owned(),
            model: target.model.to_owned(),
            scope: call.scope.to_owned(),
        };
        let pending = PendingCharge {
            budget: self.clone(),
            key,
            price: target.facts.price,
            likely_input: call.likely_input,
            org_cap: call.org_cap,
            provider_cap: target.endpoint.provider.cap,
            instance_cap: call.instance_cap.cloned(),
        };
        let is_enforced = self.config.enforce && pending.is_capped();
        let reserved = match pending.price {
            None if is_enforced => return Err(unknown_price(call)),
            Some(price) if is_enforced && price.worst_cost(1, 1) > Usd::ZERO => {
                Box::pin(self.reserve_worst_cost(&pending, call, price)).await?
            }
            _ => Box::pin(self.reserve_likely_input(&pending, call)).await?,
        };
        Ok(Meter {
            max_output: reserved.max_output,
            pending: Some((pending, reserved)),
        })
    }

    /// Records a call that no cap can refuse, so that it is counted even if this node dies during
    /// it.
    async fn reserve_likely_input(
        &self,
        pending: &PendingCharge,
        call: &PlannedCall<'_>,
    ) -> Result<Reserved> {
        let cost = pending.cost_of(pending.likely_usage());
        let id = pending.reserve(self.store.begin().await?, cost).await?;
        Ok(Reserved {
            id,
            cost,
            max_output: call.max_output,
        })
    }

    /// Waits for a while if other calls have reserved what this one needs.
    async fn reserve_worst_cost(
        &self,
        pending: &PendingCharge,
        call: &PlannedCall<'_>,
        price: Price,
    ) -> AiResult<Reserved> {
        let clock = self.store.clock();
        let queue = self.queues.lock().entry(call.org.id).or_default().clone();
        let deadline = clock.after(RESERVE_TIMEOUT);
        let _at_the_front = queue.lock().await;
        loop {
            let mut settled = self.settled.subscribe();
            let status = match self.try_reserve(pending, call, price).await? {
                Attempt::Reserved(reserved) => return Ok(reserved),
                Attempt::MustWait(status) => status,
            };
            if clock.now() >= deadline {
                return Err(status.reserved_error());
            }
            _ = clock.timeout(POLL_INTERVAL, settled.changed()).await;
        }
    }

    async fn try_reserve(
        &self,
        pending: &PendingCharge,
        call: &PlannedCall<'_>,
        price: Price,
    ) -> AiResult<Attempt> {
        let mut tx = self.store.begin().await?;
        ledger::lock(&mut tx, call.org.id).await?;
        let statuses = pending.statuses(&mut tx).await?;

        let least = price.worst_cost(call.max_input, MIN_OUTPUT.min(call.max_output));
        if let Some(status) = statuses.iter().find(|status| status.unspent() < least) {
            let alerts = pending.alerts_for(call.org.id);
            alerts.send(&mut tx, status, AlertLevel::AtCap).await?;
            tx.commit().await?;
            return Err(status.spent_error());
        }

        // The answer is limited to what every cap can still pay for.
        let input_cost = price.worst_cost(call.max_input, 0);
        let mut max_output = call.max_output;
        for status in &statuses {
            max_output = max_output.min(price.affordable_output(status.unspent() - input_cost));
        }
        let worst = price.worst_cost(call.max_input, max_output);
        if let Some(status) = statuses.iter().find(|status| status.available() < worst) {
            return Ok(Attempt::MustWait(status.clone()));
        }

        let cost = Some(worst);
        let id = pending.reserve(tx, cost).await?;
        Ok(Attempt::Reserved(Reserved {
            id,
            cost,
            max_output,
        }))
    }
}

fn unknown_price(call: &PlannedCall<'_>) -> AiError {
    let target = call.target;
    let org = shell_word(&call.org.name);
    AiError::PriceUnknown(say::ai::price_unknown(target.model, target.provider_name(), &org).into())
}

// Settling runs as a task of its own, so that cancelling the caller then neither loses the charge
// nor doubles it.
impl Meter {
    /// Charges for `usage`. With `None`, which is for a call that the provider turned away and so
    /// did not bill, gives the reservation back.
    pub async fn settle(mut self, usage: Option<Usage>) {
        if let Some((pending, reserved)) = self.pending.take() {
            let charge = usage.map(|usage| Charge {
                usage,
                cost: pending.cost_of(usage),
            });
            _ = tokio::spawn(pending.settle(reserved, charge)).await;
        }
    }

    /// Charges what was reserved, for a call whose real cost will never be known.
    pub async fn charge_reserved(mut self) {
        if let Some((pending, reserved)) = self.pending.take() {
            _ = tokio::spawn(pending.charge_reserved(reserved)).await;
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if let Some((pending, reserved)) = self.pending.take()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(pending.charge_reserved(reserved));
        }
    }
}

impl PendingCharge {
    fn is_capped(&self) -> bool {
        self.org_cap.is_set() || self.provider_cap.is_set()
    }

    fn cost_of(&self, usage: Usage) -> Option<Usd> {
        self.price.map(|price| price.of(usage))
    }

    /// The usage of a call that read its input and wrote nothing.
    fn likely_usage(&self) -> Usage {
        Usage {
            input: self.likely_input,
            ..Usage::default()
        }
    }

    fn alerts_for(&self, org: OrgId) -> Alerts<'_> {
        Alerts {
            outbox: &self.budget.outbox,
            org,
            provider: &self.key.provider,
        }
    }

    /// The status of the org's limits and of the provider's.
    async fn statuses(&self, db: &mut impl Reader) -> Result<Vec<BudgetStatus>> {
        let provider_caps = [(self.key.provider.as_str(), self.provider_cap)];
        status::load(db, self.key.org, self.key.day, self.org_cap, &provider_caps).await
    }

    /// Commits `tx` with a reservation, and returns the reservation's id.
    async fn reserve(&self, mut tx: Tx, cost: Option<Usd>) -> Result<i64> {
        let held_until = tx.now() + RESERVATION_TTL;
        let key = &self.key;
        let reserved = key
            .reserve(&mut tx, self.likely_input, cost, held_until)
            .await?;
        tx.commit().await?;
        reserved.one()
    }

    async fn charge_reserved(self, reserved: Reserved) {
        let charge = Charge {
            usage: self.likely_usage(),
            cost: reserved.cost,
        };
        self.settle(reserved, Some(charge)).await;
    }

    async fn settle(self, reserved: Reserved, charge: Option<Charge>) {
        let outcome = async {
            self.replace_reservation(reserved, charge).await?;
            self.alert_on_instance_cap().await
        };
        if let Err(error) = outcome.await {
            tracing::error!(
                %error,
                org = %self.key.org,
                "a model call could not be settled; what it reserved stays charged"
            );
        }
        self.budget.settled.send_replace(());
    }

    async fn replace_reservation(&self, reserved: Reserved, charge: Option<Charge>) -> Result<()> {
        let key = &self.key;
        let mut tx = self.budget.store.begin().await?;
        if self.is_capped() {
            ledger::lock(&mut tx, key.org).await?;
        }
        key.release(&mut tx, reserved.id).await?;
        if let Some(charge) = charge {
            key.charge(&mut tx, charge.usage, charge.cost).await?;
        }
        if self.is_capped() {
            let statuses = self.statuses(&mut tx).await?;
            self.alerts_for(key.org)
                .send_due(&mut tx, &statuses)
                .await?;
        }
        tx.commit().await
    }

    async fn alert_on_instance_cap(&self) -> Result<()> {
        let Some(instance) = &self.instance_cap else {
            return Ok(());
        };
        let store = &self.budget.store;
        let alerts = self.alerts_for(instance.org_id);
        for status in instance.lines(store).await? {
            if let Some(level) = AlertLevel::of(&status) {
                let mut tx = store.begin().await?;
                alerts.send(&mut tx, &status, level).await?;
                tx.commit().await?;
            }
        }
        Ok(())
    }
}
