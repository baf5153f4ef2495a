//! Checking that an org's log is whole.

use std::{fmt, str::FromStr};

use assent_base::error::{Error, Result};
use assent_store::{Store, record};

use super::stored_page;
use crate::tenancy::OrgId;

const PAGE: u32 = 500;

record! {
    /// The end of a chain at some moment, written `<number>:<hash>`. Kept elsewhere, it proves that
    /// the chain was once at least this long.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Head {
        pub seq: i64,
        pub hash: String,
    }
}

impl fmt::Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.seq, self.hash)
    }
}

impl FromStr for Head {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "a head is NUMBER:HASH, as `assent audit verify` prints it";
        let (seq, hash) = text.trim().split_once(':').ok_or(EXPECTED)?;
        Ok(Self {
            seq: seq.parse().map_err(|_| EXPECTED)?,
            hash: hash.to_lowercase(),
        })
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
