//! The media pack's part of `assent doctor`.

use assent_base::config::Config;
use assent_core::{files::Files, jobs::Queue};
use assent_media::{Media, config::C2paConfig};
use assent_store::Store;

use super::Finding;

/// Checks the C2PA certificate, if one is set.
pub(super) fn signer(store: &Store, config: &Config) -> Option<Finding> {
    config.sections.get::<C2paConfig>()?;
    let (queue, _) = Queue::new(store);
    let files = Files::new(store, config);
    Some(match Media::new(store, &queue, &files, config) {
        Ok(_) => Finding::passed("c2pa", "the certificate can sign"),
        Err(error) => Finding::failed("c2pa", error, "Check the ASSENT_C2PA__ settings."),
    })
}
