//! `assent mcp login`: the person's part of an OAuth login, in whatever browser they have.

use std::{net::Ipv4Addr, time::Duration};

use anyhow::{Context, Result};
use assent_base::clock::{Clock, spell_duration};
use assent_mcp::{
    Catalog, ServerAddress,
    authorize::{Authorization, LoginOptions},
    login::Login,
};
use axum::{Router, extract::RawQuery, routing::get};
use tokio::{net::TcpListener, sync::mpsc};
use url::Url;

use crate::cli::flags::value_or_file;

const LOGIN_TIMEOUT: Duration = Duration::from_mins(15);

#[derive(clap::Args)]
pub struct Flags {
    /// Ask for this, in place of what the server suggests
    #[arg(long, value_delimiter = ',')]
    scope: Vec<String>,
    /// Of a client that you registered yourself, with the redirect http://127.0.0.1:PORT/callback
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// @FILE reads it from a file
    #[arg(long, value_name = "SECRET", requires = "client_id")]
    client_secret: Option<String>,
    /// Where the browser comes back to [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    /// A private address at which the server's sign-in may be
    #[arg(long, value_name = "URL")]
    trust: Vec<Url>,
}

impl Flags {
    pub async fn log_in(self, address: &ServerAddress, clock: &Clock) -> Result<(Login, Catalog)> {
        let Self {
            scope: scopes,
            client_id,
            client_secret,
            port,
            trust: trusted,
        } = self;
        let client_secret = client_secret
            .map(|secret| value_or_file("the client's secret", &secret))
            .transpose()?;
        let client_secret = client_secret.map(|secret| secret.trim().to_owned());
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0)))
            .await
            .context("cannot use that --port")?;
        let redirect: Url = format!("http://{}/callback", listener.local_addr()?).parse()?;

        let begun = Authorization::begin(
            address,
            &redirect,
            LoginOptions {
                client_id,
                client_secret,
                scopes,
                trusted,
            },
        )
        .await;
        let authorization = begun.with_context(|| {
            format!(
                "cannot start a login at {address} (--client-id names a registered client, \
                 --trust a private sign-in)"
            )
        })?;
        eprintln!(
            "Open this in a browser:\n\n{}\n\nOn another machine, the browser ends on a page that \
             doesn't load. Paste its address here.",
            authorization.url()
        );
        let sent_to = clock
            .timeout(LOGIN_TIMEOUT, hear_back(listener, redirect))
            .await
            .flatten();
        let sent_to = sent_to.with_context(|| {
            format!("nobody signed in within {}", spell_duration(LOGIN_TIMEOUT))
        })?;
        authorization
            .finish(sent_to.as_str(), address, clock)
            .await
            .with_context(|| format!("cannot log in at {address}"))
    }
}

/// The address that the browser was sent to: from the browser itself, or pasted, whichever comes
/// first.
async fn hear_back(listener: TcpListener, redirect: Url) -> Option<Url> {
    let (called, mut heard) = mpsc::unbounded_channel();
    let pasted = called.clone();
    // A thread, since the runtime would wait at exit for its own read of the terminal.
    std::thread::spawn(move || {
        for line in std::io::stdin()
            .lines()
            .map_while(Result::ok)
            .filter(|line| !line.trim().is_empty())
        {
            // Browsers hide the scheme, and some leave it out of what is copied.
            let line = line
                .trim()
                .trim_matches(['"', '\'', '<', '>'])
                .trim_start_matches("http://");
            match Url::parse(&format!("http://{line}"))
                .ok()
                .filter(is_an_answer)
            {
                Some(url) => return drop(pasted.send(url)),
                None => {
                    eprintln!("That is not it. Paste the whole address, which has ?code= in it.")
                }
            }
        }
    });
    let callback = get(move |RawQuery(query): RawQuery| {
        let mut url = redirect.clone();
        url.set_query(query.as_deref());
        if is_an_answer(&url) {
            let _ = called.send(url);
        }
        std::future::ready("You can close this page. The terminal says how it went.")
    });
    // It outlives this wait, so that the browser gets its page.
    tokio::spawn(axum::serve(listener, Router::new().route("/callback", callback)).into_future());
    heard.recv().await
}

fn is_an_answer(url: &Url) -> bool {
    url.query_pairs()
        .any(|(key, _)| key == "code" || key == "error")
}
