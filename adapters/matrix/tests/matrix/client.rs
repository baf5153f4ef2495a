//! A person whose client encrypts.

use std::time::Duration;

use assent_adapter::{MessageId, Place};
use matrix_sdk::{
    Client, Room, SessionMeta, SessionTokens, authentication::matrix::MatrixSession,
    config::SyncSettings,
};
use serde_json::{Value, json};

use crate::{
    account::{Account, HTTP, plain},
    synapse::Synapse,
};

pub struct Chat {
    pub account: Account,
    pub client: Client,
    pub place: Place,
}

pub async fn client(synapse: &Synapse, account: &Account) -> Client {
    let client = Client::builder()
        .homeserver_url(&synapse.relay.url)
        .http_client(HTTP.clone())
        .build()
        .await
        .unwrap();
    let meta = SessionMeta {
        user_id: account.id.parse().unwrap(),
        device_id: account.device.as_str().into(),
    };
    let tokens = SessionTokens {
        access_token: account.token.clone(),
        refresh_token: None,
    };
    client
        .restore_session(MatrixSession { meta, tokens })
        .await
        .unwrap();
    sync(&client).await;
    client
}

async fn sync(client: &Client) {
    Box::pin(client.sync_once(SyncSettings::new().timeout(Duration::ZERO)))
        .await
        .unwrap();
}

impl Chat {
    /// A new person, in an encrypted room with the bot.
    pub async fn start(synapse: &Synapse) -> Self {
        let account = Account::register("ana").await;
        let encryption = json!({
            "type": "m.room.encryption",
            "content": { "algorithm": "m.megolm.v1.aes-sha2" },
        });
        let place = synapse
            .room_with_bot(&account, json!({ "initial_state": [encryption] }))
            .await;
        Self {
            client: Box::pin(client(synapse, &account)).await,
            account,
            place,
        }
    }

    pub async fn room(&self) -> Room {
        sync(&self.client).await;
        self.client
            .get_room(self.place.room.as_str().try_into().unwrap())
            .unwrap()
    }

    pub async fn send(&self, content: Value) -> MessageId {
        MessageId::new(
            self.room()
                .await
                .send_raw("m.room.message", content)
                .await
                .unwrap()
                .response
                .event_id,
        )
    }

    pub async fn say(&self, words: &str) -> MessageId {
        self.send(plain(words)).await
    }

    /// The content of an event, which must have been encrypted.
    pub async fn read(&self, id: &str) -> Value {
        let event = self
            .room()
            .await
            .event(id.try_into().unwrap(), None)
            .await
            .unwrap();
        assert!(
            event.encryption_info().is_some(),
            "not decrypted: {}",
            event.raw().json()
        );
        event.raw().get_field("content").unwrap().unwrap()
    }

    pub async fn read_last(&self) -> Value {
        self.read(
            self.account.events(&self.place).await.pop().unwrap()["event_id"]
                .as_str()
                .unwrap(),
        )
        .await
    }
}
