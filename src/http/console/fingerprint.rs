//! A short digest by which a form says what it showed.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::Serialize;
use sha2::{Digest, Sha256};

/// The field that holds the fingerprint of what a form showed.
pub const SHOWN: &str = "shown";

/// `state` must hold no secret, and must serialise the same way each time, as a `HashMap` does not.
/// A value and `Some` of it have the same fingerprint.
pub fn fingerprint(state: &impl Serialize) -> String {
    let json = serde_json::to_vec(state).expect("what a form shows can be written as JSON");
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(json))
}
