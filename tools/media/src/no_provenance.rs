//! Takes the place of C2PA signing in a build without that feature. A configured certificate is
//! refused, so that it is never silently ignored.

use assent_base::error::{Error, Result};

use super::ResolvedRequest;
use crate::config::C2paConfig;

#[derive(Clone)]
pub enum C2paSigner {}

impl C2paSigner {
    pub fn load(_: &C2paConfig) -> Result<Self> {
        Err(Error::invalid(
            "c2pa is set, and this assent was built without the c2pa feature",
        ))
    }

    pub async fn sign(&self, _: Vec<u8>, _: &ResolvedRequest) -> Result<Vec<u8>> {
        match *self {}
    }
}
