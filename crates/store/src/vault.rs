//! Encryption ("sealing") and keyed hashes for what is stored.
//!
//! - A sealed value is encrypted and authenticated with XChaCha20-Poly1305, under a fresh random
//!   nonce. If any byte of it is changed, it does not open.
//! - It is bound to its row by a name, such as `bot:<id>`. Copied to another row, it does not open.
//! - A log can be megabytes long, so it is encrypted in place, with AES-256-GCM under a key of its
//!   own.
//! - A keyed hash is the same each time, so it can be looked up. Without the key, nobody can make
//!   one or test a guess against it.
//! - Both keys derive from the stored [data key](super::keys). They are the same on every node,
//!   after a restart, and after the secret key is rotated.
//! - An error never quotes what was sealed.

use assent_base::{
    error::{Error, Result},
    json,
};
use aws_lc_rs::aead::{self, AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, UnboundKey};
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

stored_as! { Sealed, Vec<u8>, |sealed| sealed.0.clone(), |raw| Ok(Self(raw)) }

impl Sealed {
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

/// Seals, opens and hashes with this store's keys.
pub struct Vault {
    cipher: Cipher,
    hasher: Hmac<Sha256>,
}

impl Vault {
    pub(super) fn new(data_key: &[u8]) -> Result<Self> {
        let derive = |purpose: &str| -> Result<Key> {
            let mac = hmac(data_key)?.chain_update(purpose).finalize();
            Ok(mac.into_bytes().into())
        };
        Ok(Self {
            cipher: Cipher::new(&derive("seal")?),
            hasher: hmac(&derive("hash")?)?,
        })
    }

    /// Encrypts a value as JSON. `binding` names its row, and is needed to open it again.
    pub fn seal(&self, binding: &str, value: &impl Serialize) -> Result<Sealed> {
        let plain = serde_json::to_vec(value).map_err(Error::unreadable)?;
        self.cipher.seal(binding, &plain)
    }

    /// Decrypts a value that was sealed with the same `binding`.
    pub fn open<T: DeserializeOwned>(&self, binding: &str, sealed: &Sealed) -> Result<T> {
        let plain = self.cipher.open(binding, sealed)?;
        if let Ok(value) = serde_json::from_slice(&plain) {
            return Ok(value);
        }
        // An early version stored JSON of any depth, which may be too deep to parse as it is.
        // serde's own error is left out, because it could quote the secret.
        json::flatten(&plain)
            .and_then(|flat| serde_json::from_slice(&flat).ok())
            .ok_or_else(|| Error::unreadable(format!("{binding} has an unexpected shape")))
    }

    /// Encrypts a log in place. Returns what must be stored after it: the tag, and then the nonce.
    pub fn seal_log(&self, id: &str, bytes: &mut [u8]) -> Result<Vec<u8>> {
        let nonce: [u8; NONCE_LEN] = rand::random();
        let tag = self
            .log_key(id)?
            .seal_in_place_separate_tag(
                aead::Nonce::assume_unique_for_key(nonce),
                Aad::empty(),
                bytes,
            )
            .map_err(Error::unreadable)?;
        Ok([tag.as_ref(), &nonce].concat())
    }

    /// Decrypts a log that was sealed with the same `id`, from all that was stored of it.
    pub fn open_log(&self, id: &str, mut stored: Vec<u8>) -> Result<Vec<u8>> {
        let broken = || Error::not_found("that log is damaged");
        let (sealed, nonce) = stored.split_last_chunk_mut().ok_or_else(broken)?;
        let nonce = aead::Nonce::assume_unique_for_key(*nonce);
        let opened = self.log_key(id)?.open_in_place(nonce, Aad::empty(), sealed);
        let size = opened.map_err(|_| broken())?.len();
        stored.truncate(size);
        Ok(stored)
    }

    /// A keyed hash, in hex. `purpose` keeps the hashes of different kinds of thing apart.
    pub fn hash(&self, purpose: &str, message: impl AsRef<[u8]>) -> String {
        hex::encode(self.digest(purpose, message.as_ref()))
    }

    fn digest(&self, purpose: &str, message: &[u8]) -> Key {
        let hasher = self
            .hasher
            .clone()
            .chain_update(purpose)
            .chain_update([0])
            .chain_update(message);
        hasher.finalize().into_bytes().into()
    }

    fn log_key(&self, id: &str) -> Result<LessSafeKey> {
        let key = self.digest("log key", id.as_bytes());
        let key = UnboundKey::new(&AES_256_GCM, &key).map_err(Error::unreadable)?;
        Ok(LessSafeKey::new(key))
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

    /// The result is the nonce, and then the ciphertext.
    pub(super) fn seal(&self, binding: &str, plain: &[u8]) -> Result<Sealed> {
        let nonce: Nonce = rand::random();
        let payload = Payload {
            msg: plain,
            aad: binding.as_bytes(),
        };
        let ciphertext = self
            .0
            .encrypt(&nonce.into(), payload)
            .map_err(Error::unreadable)?;
        Ok(Sealed([&nonce[..], &ciphertext].concat()))
    }

    pub(super) fn open(&self, binding: &str, sealed: &Sealed) -> Result<Vec<u8>> {
        let broken = || Error::unreadable(format!("the seal on {binding} is broken"));
        let (nonce, ciphertext): (&Nonce, _) = sealed.0.split_first_chunk().ok_or_else(broken)?;
        let payload = Payload {
            msg: ciphertext,
            aad: binding.as_bytes(),
        };
        self.0.decrypt(nonce.into(), payload).map_err(|_| broken())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Made with OpenSSL, under the data key and the id below.
    const STORED_LOG: &str =
        "1b182216601eed40b7bc1bc83311bf193f6b32151cd9178591010101010101010101010101";

    #[test]
    fn a_stored_log_opens_only_under_its_own_id() {
        let vault = Vault::new(&[7; 32]).unwrap();
        let stored = hex::decode(STORED_LOG).unwrap();
        assert_eq!(vault.open_log("abc", stored.clone()).unwrap(), b"all green");
        assert!(vault.open_log("abd", stored).is_err());
    }
}
