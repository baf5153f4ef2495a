//! Removing one of the social pack's channels.

use assent_base::error::{Error, Result};
use assent_core::audit::Actor;
use assent_gate::pack::Removable;
use assent_social::{channels, channels::Channel, manage, say};

use super::{removals::Removals, report::listed};

impl Removals {
    /// Its posts go with it, so a channel that has any is removed only `with_posts`.
    pub async fn channel(
        &self,
        by: Actor<'_>,
        channel: &Channel,
        with_posts: bool,
    ) -> Result<Vec<String>> {
        let thing = Removable::OfPack(channel.id.to_string());
        let cause = say::channel_was_removed(&channel.name);
        let mut removal = self
            .begin(by, &[channel.org_id], thing.clone(), cause)
            .await?;
        let posts = channels::post_count(&mut removal.tx, channel).await?;
        if posts > 0 && !with_posts {
            let waiting = listed("This waits on it:", &removal.work.waiting_on(thing));
            return Err(Error::invalid(format!(
                "{} has posts ({posts}), so disable it or have them forgotten too (on the \
                 command line: --with-posts){waiting}",
                channel.name
            )));
        }
        manage::remove(&mut removal.tx, by, channel).await?;
        self.finish(removal).await
    }
}
