//! Gives the org a media provider.

use assent::app;
use assent_base::egress::GivenBy;
use assent_core::audit::Actor;
use assent_media::{Media, MediaVendor};
use assent_testkit::doubles::media::{KEY, MediaDouble};

use super::app::TestApp;

impl TestApp {
    pub fn media(&self) -> Media {
        app::media(&self.config, &self.store, &self.node().queue).unwrap()
    }

    /// As `assent media add` does.
    pub async fn add_media(&self, provider: &str) -> MediaDouble {
        let double = MediaDouble::serve().await;
        self.add_media_at(provider, &double.url).await;
        double
    }

    pub async fn add_media_at(&self, provider: &str, url: &str) {
        let vendor = MediaVendor::named(provider).unwrap();
        let given = [("api_key", KEY), ("base_url", url)].into();
        self.media()
            .add_provider(
                self.acme.id,
                Actor::Operator,
                vendor,
                given,
                GivenBy::Operator,
            )
            .await
            .unwrap();
    }
}
