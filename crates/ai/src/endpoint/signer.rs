//! Authentication that has to be computed for each request.

use assent_adapter::Settings;
use assent_base::{clock::Clock, egress::GivenBy, error::Result};
use http::header;

use super::{aws, error::ProviderError, google};
use crate::vendors::Auth;

/// Authenticates requests to the vendors for which a fixed header is not enough.
pub enum Signer {
    Google(google::ServiceAccount),
    Aws(aws::Keys),
}

impl Signer {
    /// Returns `None` where a fixed header is enough.
    pub fn new(auth: &Auth, given: &Settings, given_by: GivenBy) -> Result<Option<Self>> {
        Ok(match auth {
            Auth::Google => Some(Self::Google(google::ServiceAccount::new(given, given_by)?)),
            Auth::Aws if given.get("api_key").is_none() => Some(Self::Aws(aws::Keys::new(given)?)),
            _ => None,
        })
    }

    /// The access token that it has obtained, if any. That is a secret too, though it is not among
    /// the stored credentials.
    pub fn minted(&self) -> Option<String> {
        match self {
            Self::Google(account) => account.token(),
            Self::Aws(_) => None,
        }
    }

    /// Adds the headers that authenticate `request`, whose address and body must be final.
    pub async fn sign(
        &self,
        request: &mut reqwest::Request,
        clock: &Clock,
    ) -> Result<(), ProviderError> {
        match self {
            Self::Aws(keys) => keys.sign(request, clock.now())?,
            Self::Google(account) => {
                let bearer = Box::pin(account.bearer(clock)).await?;
                request.headers_mut().insert(header::AUTHORIZATION, bearer);
            }
        }
        Ok(())
    }
}
