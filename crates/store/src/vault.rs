//! Sealing and keyed hashes. Both derive from the stored [data key](super::keys).

use assent_base::{
    error::{Error, Result},
    json,
};
use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305,
    aead::{Aead, Payload},
};
use hmac::{Hmac, Mac};
use serde::{Serialize, de::DeserializeOwned};
use sha2::Sha256;

use super::value::stored_as;

pub(super) type Key = [u8; 32];
type Nonce = [u8; 24];

/// Bytes that only [`Vault::open`] can read, and only with the binding they were sealed with.
#[derive(Clone, Debug, PartialEq)]
pub struct Sealed(Vec<u8>);

stored_as!(Sealed, Vec<u8>, |sealed| sealed.0.clone(), |raw| Ok(Self(
    raw
)));

impl Sealed {
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

pub struct Vault {
    cipher: Cipher,
    hasher: Hmac<Sha256>,
}

impl Vault {
    pub(super) fn new(data_key: &[u8]) -> Result<Self> {
        let derive = |purpose: &str| -> Result<Key> {
            Ok(hmac(data_key)?
                .chain_update(purpose)
                .finalize()
                .into_bytes()
                .into())
        };
        Ok(Self {
            cipher: Cipher::new(&derive("seal")?),
            hasher: hmac(&derive("hash")?)?,
        })
    }

    /// `binding` names the row, such as `bot:<id>`, so that a sealed value cannot be moved to
    /// another.
    pub fn seal(&self, binding: &str, value: &impl Serialize) -> Result<Sealed> {
        self.cipher.seal(
            binding,
            &serde_json::to_vec(value).map_err(Error::unreadable)?,
        )
    }

    pub fn open<T: DeserializeOwned>(&self, binding: &str, sealed: &Sealed) -> Result<T> {
        let plain = self.cipher.open(binding, sealed)?;
        serde_json::from_slice(&plain)
            // A row from before outside JSON had a limit on its depth may be too deep to parse as
            // it is.
            .or_else(|cause| {
                json::flatten(&plain).map_or(Err(cause), |flat| serde_json::from_slice(&flat))
            })
            // serde's own message could quote the secret.
            .map_err(|_| Error::unreadable(format!("{binding} has an unexpected shape")))
    }

    /// A keyed hash, in hex. `purpose` keeps the hashes of different kinds of thing apart.
    pub fn hash(&self, purpose: &str, message: impl AsRef<[u8]>) -> String {
        let hasher = self
            .hasher
            .clone()
            .chain_update(purpose)
            .chain_update([0])
            .chain_update(message);
        hex::encode(hasher.finalize().into_bytes())
    }
}

fn hmac(key: &[u8]) -> Result<Hmac<Sha256>> {
    Mac::new_from_slice(key).map_err(Error::unreadable)
}

pub(super) struct Cipher(XChaCha20Poly1305);

impl Cipher {
    pub(super) fn new(key: &Key) -> Self {
        Self(XChaCha20Poly1305::new(key.into()))
    }

    pub(super) fn seal(&self, binding: &str, plain: &[u8]) -> Result<Sealed> {
        let nonce: Nonce = rand::random();
        let sealed = self.0.encrypt(
            &nonce.into(),
            Payload {
                msg: plain,
                aad: binding.as_bytes(),
            },
        );
        Ok(Sealed(
            [&nonce[..], &sealed.map_err(Error::unreadable)?].concat(),
        ))
    }

    pub(super) fn open(&self, binding: &str, sealed: &Sealed) -> Result<Vec<u8>> {
        let opened = sealed
            .0
            .split_first_chunk()
            .and_then(|(nonce, msg): (&Nonce, _)| {
                self.0
                    .decrypt(
                        nonce.into(),
                        Payload {
                            msg,
                            aad: binding.as_bytes(),
                        },
                    )
                    .ok()
            });
        opened.ok_or_else(|| Error::unreadable(format!("the seal on {binding} is broken")))
    }
}
