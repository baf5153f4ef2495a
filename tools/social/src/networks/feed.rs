//! The org's own Atom feed and page. They are drawn from the published posts, so there is nothing
//! to send.

use assent_adapter::Result;
use assent_store::random_token;
use async_trait::async_trait;

use super::{About, Account, Applicant, Network, Part, Sent, Session};
use crate::feed;

static ABOUT: About = About {
    idempotent: true,
    retracts: true,
    ..About::basic(feed::KIND, "Feed", 20_000)
};

pub struct Feed;

#[async_trait]
impl Network for Feed {
    fn about(&self) -> &About {
        &ABOUT
    }

    async fn check(&self, _: Applicant<'_>) -> Result<Account> {
        Ok(Account {
            id: random_token(),
            ..Account::default()
        })
    }

    async fn publish(&self, session: &Session<'_>, part: &Part<'_>) -> Result<Sent> {
        let url = Some(format!("{}/{}", feed::path(session.channel), part.post));
        Ok(Sent {
            id: part.post.to_string(),
            detail: None,
            url,
        })
    }
}
