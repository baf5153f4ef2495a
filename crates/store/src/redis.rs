//! The optional connection to Redis. Every command has a time limit.

use std::{sync::Arc, time::Duration};

use assent_base::error::{Error, Result};
use parking_lot::Mutex;
use redis::{
    Client, Cmd, FromRedisValue,
    aio::{ConnectionManager, ConnectionManagerConfig},
};
use secrecy::{ExposeSecret, SecretString};

const TIMEOUT: Duration = Duration::from_secs(2);

/// A connection that is made on first use, and again after it drops or hangs.
#[derive(Clone)]
pub struct Redis {
    client: Client,
    connection: Arc<Mutex<ConnectionManager>>,
}

impl Redis {
    pub(super) fn connect(url: &SecretString) -> Result<Self> {
        let client = Client::open(url.expose_secret());
        let client =
            client.map_err(|_| Error::invalid("redis_url must look like redis://host:6379"))?;
        Ok(Self {
            connection: Arc::new(Mutex::new(lazy_connection(&client)?)),
            client,
        })
    }

    /// Runs a command that is safe to repeat. The second try is for a connection that had dropped
    /// unnoticed.
    pub async fn run<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        let mut connection = self.connection.lock().clone();
        let error = match command.query_async(&mut connection).await {
            Ok(answer) => return Ok(answer),
            Err(error) => error,
        };
        if error.is_timeout() {
            // The manager replaces a connection that closes, but would keep a silent one for ever.
            *self.connection.lock() = lazy_connection(&self.client)?;
        } else if error.is_io_error() {
            return Ok(command.query_async(&mut connection).await?);
        }
        Err(error.into())
    }
}

fn lazy_connection(client: &Client) -> Result<ConnectionManager> {
    let config = ConnectionManagerConfig::new().set_number_of_retries(0);
    let config = config
        .set_connection_timeout(Some(TIMEOUT))
        .set_response_timeout(Some(TIMEOUT));
    Ok(ConnectionManager::new_lazy_with_config(
        client.clone(),
        config,
    )?)
}
