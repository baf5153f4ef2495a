//! Signs requests with AWS Signature Version 4, using the org's own keys and never the host's.

use std::time::{Duration, UNIX_EPOCH};

use assent_adapter::Settings;
use assent_base::error::{Error, Result};
use assent_core::say;
use aws_credential_types::Credentials;
use aws_sigv4::{
    http_request::{SignableBody, SignableRequest, SigningSettings, sign},
    sign::v4::SigningParams,
};
use http::HeaderName;
use jiff::Timestamp;

use super::{cause::ProviderErrorKind, error::ProviderError, request::secret_header};

/// An org's AWS keys, and the region that they are used in.
pub struct Keys {
    credentials: Credentials,
    region: String,
}

impl Keys {
    pub fn new(given: &Settings) -> Result<Self> {
        let [Some(id), Some(secret), Some(region)] =
            ["access_key_id", "secret_access_key", "region"].map(|key| given.get(key))
        else {
            return Err(Error::invalid(
                "Bedrock needs --set access_key_id=… and --set secret_access_key=…, or --set \
                 api_key=…",
            ));
        };
        let credentials = Credentials::new(
            id,
            secret,
            given.get("session_token").map(str::to_owned),
            None,
            "assent",
        );
        Ok(Self {
            credentials,
            region: region.to_lowercase(),
        })
    }

    pub fn sign(
        &self,
        request: &mut reqwest::Request,
        now: Timestamp,
    ) -> Result<(), ProviderError> {
        let unsigned =
            || ProviderError::new(ProviderErrorKind::Denied, say::ai::cause_aws_cannot_sign());
        let now = UNIX_EPOCH + Duration::from_secs(now.as_second().unsigned_abs());
        let identity = self.credentials.clone().into();
        let params = SigningParams::builder()
            .identity(&identity)
            .region(&self.region)
            .name("bedrock")
            .time(now);
        let params = params
            .settings(SigningSettings::default())
            .build()
            .map_err(|_| unsigned())?
            .into();
        let method = request.method().as_str();
        let url = request.url().as_str();
        let body = request
            .body()
            .and_then(reqwest::Body::as_bytes)
            .unwrap_or_default();
        let signable =
            SignableRequest::new(method, url, std::iter::empty(), SignableBody::Bytes(body));
        let (signature, _) = signable
            .and_then(|signable| sign(signable, &params))
            .map_err(|_| unsigned())?
            .into_parts();
        for (name, value) in signature.headers() {
            let name = HeaderName::try_from(name).map_err(|_| unsigned())?;
            let value = secret_header(value).ok_or_else(unsigned)?;
            request.headers_mut().insert(name, value);
        }
        Ok(())
    }
}
