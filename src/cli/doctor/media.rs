//! The media pack's part of `assent doctor`.

use assent_base::config::Config;
use assent_core::{files::Files, jobs::Queue, tenancy::Org};
use assent_media::{Media, MediaSettings, config::C2paConfig};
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

/// A failure for each provider or model that an org has chosen and that is no longer served.
pub(super) async fn ended_choices(mut store: &Store, orgs: &[Org]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for org in orgs {
        let check = format!("media of {}", org.name);
        let lines = match MediaSettings::load(&mut store, org.id).await {
            Ok(settings) => settings.ended,
            Err(error) => vec![error.to_string()],
        };
        let mend = format!("Change it with `assent media --org {}`.", org.name);
        findings.extend(
            lines
                .iter()
                .map(|line| Finding::failed(&check, line, &mend)),
        );
    }
    findings
}
