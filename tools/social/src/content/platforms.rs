//! The platforms that copy is written for, whether or not assent publishes there.

use assent_base::error::{Error, Result};
use assent_core::tenancy::{OrgId, name_key};
use assent_store::Store;
use serde_json::{Value, json};

use crate::{
    channels, networks,
    networks::{SocialNetwork, manual},
};

/// A platform to write for, with its limit on length.
pub struct TargetPlatform {
    pub name: String,
    pub limit: u32,
    network: &'static dyn SocialNetwork,
}

impl TargetPlatform {
    /// Finds a platform by name, with its usual limit.
    pub fn named(typed: &str) -> Result<Self> {
        if let Some((name, limit)) = manual::limit(typed, false) {
            return Ok(Self {
                name: name.to_owned(),
                limit,
                network: networks::named(manual::KIND)?,
            });
        }
        let network = networks::named(typed)?;
        Ok(Self {
            name: network.info().kind.to_owned(),
            limit: network.info().max_length,
            network,
        })
    }

    /// The platforms that are named, or else those of the org's channels. Each gets the lowest
    /// limit of the org's channels there.
    pub(super) async fn choose(
        mut store: &Store,
        org: OrgId,
        typed: &[String],
    ) -> Result<Vec<Self>> {
        let mut channels = channels::all(&mut store, org).await?;
        channels.retain(|channel| !channel.disabled);
        let names: Vec<_> = match typed {
            [] => channels
                .iter()
                .map(|channel| channel.platform.clone())
                .collect(),
            typed => typed.iter().map(|name| name_key(name)).collect(),
        };
        let mut chosen: Vec<Self> = Vec::new();
        for name in names {
            let usual = Self::named(&name)?;
            let own = channels
                .iter()
                .filter(|channel| channel.platform == name)
                .map(|channel| channel.max_length)
                .min();
            if !chosen.iter().any(|earlier| earlier.name == usual.name) {
                chosen.push(Self {
                    limit: own.unwrap_or(usual.limit),
                    ..usual
                });
            }
        }
        if chosen.is_empty() {
            return Err(Error::invalid(
                "the org has no channel yet, so say which platforms to write for",
            ));
        }
        Ok(chosen)
    }

    pub(super) fn to_json(&self) -> Value {
        json!({ "platform": self.name, "maxCharacters": self.limit })
    }

    /// Says what keeps a copy from being posted here, if anything does.
    pub(super) fn fault(&self, copy: Option<&str>) -> Option<String> {
        let Self {
            name,
            limit,
            network,
        } = self;
        let Some(copy) = copy else {
            return Some(format!("There is no copy for {name}."));
        };
        let length = network.length(name, copy);
        (length > *limit as usize).then(|| {
            format!(
                "The copy for {name} is {length} characters as it counts them, and its limit is \
                 {limit}."
            )
        })
    }
}
