//! Reserving a call's worst case, and settling on what it used.

use std::{collections::HashMap, sync::Arc, time::Duration};

use assent_base::{config::BudgetConfig, error::Result};
use assent_core::{
    delivery::Outbox,
    tenancy::{Member, Org, OrgId},
};
use assent_store::{Reader, Store, Tx};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::{BudgetStatus, Cap, InstanceCap, ledger::Account, standing::lines};
use crate::{
    AiError, AiResult, Price, Usage, Usd,
    error::quoted,
    resolve::{Setup, Target},
};

/// A shorter answer is not worth asking for.
const LEAST_OUTPUT: u32 = 256;
/// How long a call waits for others to give back what they reserved.
const PATIENCE: Duration = Duration::from_secs(10);
/// Other nodes settle unheard.
const LOOK_EVERY: Duration = Duration::from_millis(250);
/// A hold counts against the cap for good. After this it is no longer waited for.
const HELD_FOR: Duration = Duration::from_mins(10);

pub struct Budget {
    store: Store,
    outbox: Outbox,
    config: BudgetConfig,
    /// An org's calls reserve one at a time, so that those who wait hold no database connection.
    queues: Mutex<HashMap<OrgId, Arc<tokio::sync::Mutex<()>>>>,
    settled: watch::Sender<()>,
}

/// A call that is about to be made.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub setup: &'a Setup,
    pub target: &'a Target<'a>,
    pub org: &'a Org,
    pub member: Option<&'a Member>,
    pub scope: &'static str,
    pub likely_input: usize,
    pub most_input: usize,
    pub most_output: u32,
}

/// A call under way. Dropping it charges the call as one whose cost is not known.
pub struct Meter {
    /// The most that the call may write.
    pub max_output: u32,
    bill: Option<Bill>,
}

struct Bill {
    budget: Arc<Budget>,
    account: Account,
    /// `None`: it is not known.
    price: Option<Price>,
    likely_input: u32,
    /// Its row among the holds, and what that charges.
    hold: Option<(i64, Option<Usd>)>,
    org_cap: Cap,
    provider_cap: Cap,
    instance_cap: Option<InstanceCap>,
}

enum HoldOutcome {
    Made,
    /// It would fit, but for calls under way.
    Later(BudgetStatus),
}

impl Budget {
    pub fn new(store: &Store, outbox: &Outbox, config: BudgetConfig) -> Arc<Self> {
        let store = store.clone();
        let outbox = outbox.clone();
        Arc::new(Self {
            store,
            outbox,
            config,
            queues: Mutex::default(),
            settled: watch::Sender::new(()),
        })
    }

    pub async fn reserve(self: &Arc<Self>, order: &Order<'_>) -> AiResult<Meter> {
        let target = order.target;
        let tokens = |count: usize| count.try_into().unwrap_or(u32::MAX);
        let account = Account {
            org: order.org.id,
            day: order.org.today(self.store.clock().now()),
            member: order
                .member
                .map(|member| member.name.clone())
                .unwrap_or_default(),
            provider: target.provider().to_owned(),
            model: target.model.to_owned(),
            scope: order.scope,
        };
        let mut bill = Bill {
            budget: self.clone(),
            account,
            price: target.facts.price,
            likely_input: tokens(order.likely_input),
            hold: None,
            org_cap: order.setup.settings.cap,
            provider_cap: target.endpoint.provider.cap,
            instance_cap: order.setup.instance_cap.clone(),
        };
        let mut max_output = order.most_output;
        let is_held = self.config.enforce && bill.is_capped();
        if is_held && bill.price.ok_or_else(|| unpriced(order))?.at_worst(1, 1) > Usd::ZERO {
            Box::pin(self.hold(&mut bill, tokens(order.most_input), &mut max_output)).await?;
        }
        if bill.hold.is_none() {
            Box::pin(self.hold_likely_input(&mut bill)).await?;
        }
        Ok(Meter {
            max_output,
            bill: Some(bill),
        })
    }

    /// For a call that no cap can refuse, so that it is counted even if this node dies during it.
    async fn hold_likely_input(&self, bill: &mut Bill) -> Result<()> {
        let cost = bill.cost_of(bill.likely_usage());
        let mut tx = self.store.begin().await?;
        let held_until = tx.now() + HELD_FOR;
        let id = bill
            .account
            .hold(&mut tx, bill.likely_input, cost, held_until)
            .await?;
        tx.commit().await?;
        bill.hold = Some((id, cost));
        Ok(())
    }

    async fn hold(&self, bill: &mut Bill, input: u32, output: &mut u32) -> AiResult<()> {
        let clock = self.store.clock();
        let queue = self
            .queues
            .lock()
            .entry(bill.account.org)
            .or_default()
            .clone();
        let deadline = clock.after(PATIENCE);
        let _at_the_front = queue.lock().await;
        loop {
            let mut settled = self.settled.subscribe();
            match self.try_hold(bill, input, output).await? {
                HoldOutcome::Made => return Ok(()),
                HoldOutcome::Later(line) if clock.now() >= deadline => return Err(line.all_held()),
                HoldOutcome::Later(_) => _ = clock.timeout(LOOK_EVERY, settled.changed()).await,
            }
        }
    }

    async fn try_hold(
        &self,
        bill: &mut Bill,
        input: u32,
        output: &mut u32,
    ) -> AiResult<HoldOutcome> {
        let mut tx = self.store.begin().await?;
        bill.lock(&mut tx).await?;
        let lines = bill.lines(&mut tx).await?;
        let price = bill.price.unwrap_or_default();
        let least = price.at_worst(input, LEAST_OUTPUT.min(*output));
        if let Some(line) = lines.iter().find(|line| line.left() < least) {
            line.alert(
                &mut tx,
                &self.outbox,
                bill.account.org,
                &bill.account.provider,
                true,
            )
            .await?;
            tx.commit().await?;
            return Err(line.spent_out());
        }
        let affordable = lines
            .iter()
            .map(|line| price.output_for(line.left() - price.at_worst(input, 0)));
        let fitted = affordable.fold(*output, u32::min);
        let worst = price.at_worst(input, fitted);
        if let Some(line) = lines
            .into_iter()
            .find(|line| line.left() - line.held < worst)
        {
            return Ok(HoldOutcome::Later(line));
        }
        let held_until = tx.now() + HELD_FOR;
        let id = bill
            .account
            .hold(&mut tx, bill.likely_input, Some(worst), held_until)
            .await?;
        tx.commit().await?;
        bill.hold = Some((id, Some(worst)));
        *output = fitted;
        Ok(HoldOutcome::Made)
    }
}

fn unpriced(order: &Order<'_>) -> AiError {
    let provider = order.target.provider();
    let model = order.target.model;
    let org = quoted(&order.org.name);
    AiError::Unsuitable(format!(
        "There is an AI budget, and the price of {model} is not known, so it cannot be used. To \
         set it, in US dollars per million tokens, run `assent provider set {provider} --org \
         {org} --for {model} --input-price N --output-price N`."
    ))
}

impl Meter {
    /// `None` is for a call that the provider turned away, and so did not bill.
    pub async fn settle(mut self, usage: Option<Usage>) {
        if let Some(bill) = self.bill.take() {
            let charge = usage.map(|usage| (usage, bill.cost_of(usage)));
            // A task of its own, so that cancelling the turn now neither loses the charge nor
            // doubles it.
            _ = tokio::spawn(bill.settle(charge)).await;
        }
    }

    /// Charges a call whose cost is not known.
    pub async fn forfeit(mut self) {
        if let Some(bill) = self.bill.take() {
            _ = tokio::spawn(bill.forfeit()).await;
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if let Some((bill, runtime)) = self
            .bill
            .take()
            .zip(tokio::runtime::Handle::try_current().ok())
        {
            runtime.spawn(bill.forfeit());
        }
    }
}

impl Bill {
    fn is_capped(&self) -> bool {
        self.org_cap.is_set() || self.provider_cap.is_set()
    }

    async fn lock(&self, tx: &mut Tx) -> Result<()> {
        tx.lock(&format!("budget:{}", self.account.org)).await
    }

    async fn lines(&self, db: &mut impl Reader) -> Result<Vec<BudgetStatus>> {
        let Account {
            org, day, provider, ..
        } = &self.account;
        lines(
            db,
            *org,
            *day,
            self.org_cap,
            &[(provider, self.provider_cap)],
        )
        .await
    }

    fn cost_of(&self, usage: Usage) -> Option<Usd> {
        self.price.map(|price| price.of(usage))
    }

    /// The input, which the provider has surely read.
    fn likely_usage(&self) -> Usage {
        Usage {
            input: self.likely_input,
            ..Usage::default()
        }
    }

    /// Charges what was reserved.
    async fn forfeit(self) {
        let charge = self.hold.map(|(_, held)| (self.likely_usage(), held));
        self.settle(charge).await;
    }

    async fn settle(self, charge: Option<(Usage, Option<Usd>)>) {
        if let Err(error) = self.write(charge).await {
            tracing::error!(%error, org = %self.account.org, "a model call could not be settled; what it reserved stays charged");
        }
        self.budget.settled.send_replace(());
    }

    async fn write(&self, charge: Option<(Usage, Option<Usd>)>) -> Result<()> {
        let Budget { store, outbox, .. } = &*self.budget;
        let account = &self.account;
        let mut tx = store.begin().await?;
        if self.is_capped() {
            self.lock(&mut tx).await?;
        }
        if let Some((id, _)) = self.hold {
            account.release(&mut tx, id).await?;
        }
        if let Some((usage, cost)) = charge {
            account.charge(&mut tx, usage, cost).await?;
        }
        if self.is_capped() {
            for line in self
                .lines(&mut tx)
                .await?
                .iter()
                .filter(|line| line.is_alarming())
            {
                line.alert(
                    &mut tx,
                    outbox,
                    account.org,
                    &account.provider,
                    line.left() == Usd::ZERO,
                )
                .await?;
            }
        }
        tx.commit().await?;

        let Some(instance) = &self.instance_cap else {
            return Ok(());
        };
        for line in instance
            .lines(store)
            .await?
            .iter()
            .filter(|line| line.is_alarming())
        {
            let mut tx = store.begin().await?;
            line.alert(
                &mut tx,
                outbox,
                instance.org_id,
                &account.provider,
                line.left() == Usd::ZERO,
            )
            .await?;
            tx.commit().await?;
        }
        Ok(())
    }
}
