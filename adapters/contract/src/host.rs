//! The gateway's side of an adapter, as a recorder.

use std::collections::HashMap;

use assent_adapter::{
    AccountId, Content, Error, ErrorKind, Host, Inbound, Result, RoomId, Sharing,
};
use async_trait::async_trait;
use tokio::sync::watch;

use crate::wait::within;

/// A gateway that keeps every event it is handed, repeats included, and can be told to store none.
#[derive(Default)]
pub struct RecordingHost(watch::Sender<Record>);

#[derive(Default)]
struct Record {
    events: Vec<Inbound>,
    chatter: Vec<Inbound>,
    values: HashMap<String, String>,
    moves: Vec<(RoomId, RoomId)>,
    deactivated: Vec<AccountId>,
    sharing: HashMap<RoomId, Sharing>,
    refusing: bool,
    refusals: usize,
    connections: usize,
    revocations: Vec<String>,
}

impl RecordingHost {
    pub fn events(&self) -> Vec<Inbound> {
        self.0.borrow().events.clone()
    }

    /// What it was only told of, which is not among the [events](Self::events).
    pub fn chatter(&self) -> Vec<Inbound> {
        self.0.borrow().chatter.clone()
    }

    pub fn moves(&self) -> Vec<(RoomId, RoomId)> {
        self.0.borrow().moves.clone()
    }

    pub fn deactivated(&self) -> Vec<AccountId> {
        self.0.borrow().deactivated.clone()
    }

    /// What it was last told of a group.
    pub fn sharing(&self, room: &RoomId) -> Option<Sharing> {
        self.0.borrow().sharing.get(room).copied()
    }

    pub fn connections(&self) -> usize {
        self.0.borrow().connections
    }

    /// The cause of each report that the bot's credentials were withdrawn.
    pub fn revocations(&self) -> Vec<String> {
        self.0.borrow().revocations.clone()
    }

    /// While set, no event is stored.
    pub fn refuse(&self, refusing: bool) {
        self.0.send_modify(|record| record.refusing = refusing);
    }

    /// Waits for the first stored event that is `wanted`.
    pub async fn heard(&self, wanted: impl Fn(&Inbound) -> bool) -> Inbound {
        self.until("an event", |record| record.events.iter().any(&wanted))
            .await;
        self.events().into_iter().find(wanted).unwrap()
    }

    pub async fn until_refused(&self) {
        self.until("an event to be offered", |record| record.refusals > 0)
            .await;
    }

    /// Waits until the bot has connected this many times in all.
    pub async fn until_connected(&self, times: usize) {
        self.until("a connection", |record| record.connections >= times)
            .await;
    }

    /// Waits until a remembered value is `wanted`.
    pub async fn until_remembered(&self, key: &str, wanted: impl Fn(&str) -> bool) {
        self.until(key, |record| {
            record.values.get(key).is_some_and(|value| wanted(value))
        })
        .await;
    }

    async fn until(&self, what: &str, holds: impl FnMut(&Record) -> bool) {
        within(what, self.0.subscribe().wait_for(holds))
            .await
            .unwrap();
    }
}

#[async_trait]
impl Host for RecordingHost {
    async fn receive(&self, event: Inbound) -> Result<()> {
        if self.0.borrow().refusing {
            self.0.send_modify(|record| record.refusals += 1);
            return Err(Error::new(ErrorKind::NotStored, "the database is away"));
        }
        self.0.send_modify(|record| match event.content {
            Content::Chatter | Content::FromBot(_) => record.chatter.push(event),
            _ => record.events.push(event),
        });
        Ok(())
    }

    fn is_answer(&self, text: &str) -> bool {
        ["yes", "no", "stop"].contains(&text)
    }

    async fn recall(&self, key: &str) -> Result<Option<String>> {
        Ok(self.0.borrow().values.get(key).cloned())
    }

    async fn remember(&self, key: &str, value: &str) -> Result<()> {
        self.0
            .send_modify(|record| drop(record.values.insert(key.to_owned(), value.to_owned())));
        Ok(())
    }

    async fn room_moved(&self, from: RoomId, to: RoomId) -> Result<()> {
        self.0.send_modify(|record| record.moves.push((from, to)));
        Ok(())
    }

    async fn account_deactivated(&self, account: AccountId) -> Result<()> {
        self.0
            .send_modify(|record| record.deactivated.push(account));
        Ok(())
    }

    async fn room_sharing(&self, room: &RoomId, sharing: Sharing) -> Result<()> {
        self.0
            .send_modify(|record| _ = record.sharing.insert(room.clone(), sharing));
        Ok(())
    }

    fn connected(&self) {
        self.0.send_modify(|record| record.connections += 1);
    }

    fn credentials_revoked(&self, cause: String) {
        self.0.send_modify(|record| record.revocations.push(cause));
    }
}
