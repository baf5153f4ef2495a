//! How an org's providers stand, in the terms that the command line, the console and the API all
//! show.

use std::collections::BTreeSet;

use assent_base::error::Result;

use super::{AiSettings, Outage, Provider, Vendor};

impl AiSettings {
    /// `active`, `fallback`, and `CATEGORY: MODEL` for each category that it was chosen for.
    pub fn uses_of(&self, provider: &Provider) -> Vec<String> {
        let duties = [("active", &self.active), ("fallback", &self.fallback)];
        let duties = duties
            .into_iter()
            .filter(|(_, holder)| holder.as_ref() == Some(&provider.name));
        let chosen = self
            .defaults
            .iter()
            .filter(|(_, choice)| choice.provider == provider.name);
        let chosen = chosen.map(|(category, choice)| format!("{category}: {}", choice.model));
        duties
            .map(|(duty, _)| duty.to_owned())
            .chain(chosen)
            .collect()
    }

    /// The models that it answers with whose price is not known. A cap refuses each.
    pub fn unpriced<'a>(&'a self, provider: &'a Provider) -> Result<BTreeSet<&'a str>> {
        let vendor = Vendor::named(&provider.vendor)?;
        let chosen = self
            .defaults
            .values()
            .filter(|choice| choice.provider == provider.name);
        let models = [&provider.model, &provider.reasoning_model]
            .into_iter()
            .chain(chosen.map(|choice| &choice.model));
        Ok(models
            .map(String::as_str)
            .filter(|model| provider.facts(vendor, model).price.is_none())
            .collect())
    }

    /// Each provider and model that a cap now refuses for want of a price.
    pub fn refused_by_caps(&self) -> Result<Vec<(&str, &str)>> {
        let mut refused = Vec::new();
        for provider in self
            .providers
            .iter()
            .filter(|provider| self.cap.is_set() || provider.cap.is_set())
        {
            refused.extend(
                self.unpriced(provider)?
                    .into_iter()
                    .map(|model| (provider.name.as_str(), model)),
            );
        }
        Ok(refused)
    }
}

impl Provider {
    /// `on`, `off`, or `failing since …` with the cause.
    pub fn state(&self, outages: &[Outage]) -> String {
        match outages.iter().find(|outage| outage.provider == self.name) {
            _ if !self.enabled => "off".to_owned(),
            Some(Outage { since, cause, .. }) => format!("failing since {since:.0} ({cause})"),
            None => "on".to_owned(),
        }
    }
}
