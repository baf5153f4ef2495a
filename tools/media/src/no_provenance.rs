//! Stands in for C2PA signing in a build without it, and refuses a certificate sooner than ignore
//! it.

use assent_base::{
    config::C2paConfig,
    error::{Error, Result},
};

use super::ResolvedRequest;

#[derive(Clone)]
pub enum Signer {}

impl Signer {
    pub fn load(_: &C2paConfig) -> Result<Self> {
        Err(Error::invalid(
            "c2pa is set, and this assent was built without the c2pa feature",
        ))
    }

    pub async fn sign(&self, _: Vec<u8>, _: &ResolvedRequest) -> Result<Vec<u8>> {
        match *self {}
    }
}
