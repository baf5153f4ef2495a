//! Reads settings as operators write them. Each function is for `#[serde(deserialize_with)]`.

use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
    time::Duration,
};

use secrecy::SecretString;
use serde::{Deserialize, Deserializer, de::Error as _};
use url::Url;

use super::in_home;
use crate::clock::parse_duration;

/// A length of time, such as `15m`.
pub fn duration<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    parse_duration(&String::deserialize(from)?).map_err(D::Error::custom)
}

/// A length of time of a day or more. `3M` is three minutes, and would delete what was meant to be
/// kept for three months.
pub(super) fn retention<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    let kept = duration(from)?;
    if kept < Duration::from_hours(24) {
        return Err(D::Error::custom(
            "things are kept for a day at least; write it in days, like 90d",
        ));
    }
    Ok(kept)
}

pub(super) fn socket<'de, D: Deserializer<'de>>(from: D) -> Result<SocketAddr, D::Error> {
    let text = String::deserialize(from)?;
    let wrong = |_| {
        D::Error::custom(format!(
            "{text:?} is not an address and port like 127.0.0.1:8080"
        ))
    };
    text.trim()
        .to_lowercase()
        .replace("localhost", "127.0.0.1")
        .parse()
        .map_err(wrong)
}

pub(super) fn path<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
    let typed = String::deserialize(from)?;
    if typed.trim().is_empty() {
        return Err(D::Error::custom("the path is empty"));
    }
    Ok(in_home(Path::new(&typed)))
}

/// An optional credential, without the spaces around it.
pub fn secret<'de, D: Deserializer<'de>>(from: D) -> Result<Option<SecretString>, D::Error> {
    required_secret(from).map(Some)
}

pub(super) fn required_secret<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<SecretString, D::Error> {
    Ok(String::deserialize(from)?.trim().into())
}

/// An optional `http` or `https` address. It gets a closing slash, so that `Url::join` keeps its
/// path.
pub fn web_address<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Url>, D::Error> {
    let text = String::deserialize(from)?;
    match Url::parse(&format!("{}/", text.trim().trim_end_matches('/'))) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Some(url)),
        _ => Err(D::Error::custom(
            "expected an address such as https://assent.example.org",
        )),
    }
}
