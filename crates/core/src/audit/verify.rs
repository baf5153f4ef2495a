use std::{fmt, str::FromStr};

use assent_base::error::{Error, Result};
use assent_store::Store;

use super::stored_page;
use crate::tenancy::OrgId;

const PAGE: u32 = 500;

/// The end of a chain at some moment, written `<number>:<hash>`. Kept elsewhere, it proves that the
/// chain was once at least this long.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Head {
    pub seq: i64,
    pub hash: String,
}

impl fmt::Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.seq, self.hash)
    }
}

impl FromStr for Head {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text
            .trim()
            .split_once(':')
            .and_then(|(seq, hash)| Some((seq.parse().ok()?, hash.to_lowercase())));
        parts
            .map(|(seq, hash)| Self { seq, hash })
            .ok_or("a head is NUMBER:HASH, as `assent audit verify` prints it")
    }
}

/// Walks an org's chain and returns its head, or an error that names the first altered or missing
/// entry.
pub async fn verify(store: &Store, org: OrgId, earlier: Option<&Head>) -> Result<Head> {
    let mut head = Head::default();
    loop {
        let page = stored_page(store, org, head.seq, PAGE).await?;
        if page.is_empty() {
            break;
        }
        for entry in page {
            let seq = head.seq + 1;
            if entry.seq != seq {
                return Err(Error::invalid(format!("audit entry {seq} is missing")));
            }
            if entry.hash != entry.expected_hash(store.vault(), org, &head.hash) {
                return Err(Error::invalid(format!("audit entry {seq} was altered")));
            }
            head = Head {
                seq,
                hash: entry.hash,
            };
            if earlier.is_some_and(|earlier| earlier.seq == seq && *earlier != head) {
                return Err(Error::invalid(format!(
                    "audit entry {seq} is not the one that the earlier head names"
                )));
            }
        }
    }
    match earlier {
        Some(earlier) if earlier.seq > head.seq => Err(Error::invalid(format!(
            "audit entry {} is missing: the log once reached {}",
            head.seq + 1,
            earlier.seq
        ))),
        _ => Ok(head),
    }
}
