//! Ids that are short enough to type, and tokens that are too long to guess.

use std::{fmt, str::FromStr};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use rand::Rng;

const LETTERS: &[u8] = b"abcdefghjkmnpqrstuvwxyz";
const DIGITS: &[u8] = b"23456789";
const BOTH: &[u8] = b"abcdefghjkmnpqrstuvwxyz23456789";
/// The symbols allowed at each position. A letter and then a digit come first, so that no word and
/// no number is ever read as an id.
const SHAPE: [&[u8]; 10] = [
    LETTERS, DIGITS, BOTH, BOTH, BOTH, BOTH, BOTH, BOTH, BOTH, BOTH,
];

/// Ten random symbols, with none that look alike. Each type that [`id!`](crate::id) declares wraps
/// one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RandomId([u8; SHAPE.len()]);

impl RandomId {
    pub fn generate() -> Self {
        let mut rng = rand::rng();
        Self(SHAPE.map(|symbols| symbols[rng.random_range(..symbols.len())]))
    }
}

impl FromStr for RandomId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const NOT_AN_ID: &str = "not an id";
        let text = text.trim().to_ascii_lowercase();
        let bytes: [u8; SHAPE.len()] = text.as_bytes().try_into().map_err(|_| NOT_AN_ID)?;
        let fits = bytes
            .iter()
            .zip(SHAPE)
            .all(|(byte, symbols)| symbols.contains(byte));
        if fits {
            Ok(Self(bytes))
        } else {
            Err(NOT_AN_ID)
        }
    }
}

impl fmt::Display for RandomId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}

impl fmt::Debug for RandomId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Declares an id type, stored as `TEXT`. Only the declaring module can make a new one, with
/// `generate`.
#[macro_export]
macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(into = "String", try_from = "String")]
        pub struct $name($crate::RandomId);

        impl $name {
            fn generate() -> Self {
                Self($crate::RandomId::generate())
            }
        }

        impl std::str::FromStr for $name {
            type Err = &'static str;
            fn from_str(text: &str) -> std::result::Result<Self, &'static str> {
                text.parse().map(Self)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(&self.0, f)
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> Self {
                id.to_string()
            }
        }

        impl TryFrom<String> for $name {
            type Error = &'static str;
            fn try_from(text: String) -> std::result::Result<Self, &'static str> {
                text.parse()
            }
        }

        $crate::stored_as_text!($name);
    };
}

/// Returns 192 random bits, as text that is safe in a URL.
pub fn random_token() -> String {
    BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 24]>())
}
