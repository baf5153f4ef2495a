//! The org itself: which one a file is for, and its own settings.

use assent_base::{error::Error, language::Language};
use assent_core::tenancy::{Org, name_key, orgs, parse_zone};
use assent_store::Store;
use jiff::tz::TimeZone;

use super::context::{Context, unless_default};
use crate::{
    admin,
    settings_file::{
        fault::{At, Key, Result},
        format::Settings,
    },
};

const DEFAULT_ZONE: &str = "UTC";

/// The org that the file is for. `None` on a new installation, where it is to be created.
pub async fn find(mut store: &Store, name: &str, flag: Option<&str>) -> Result<Option<Org>> {
    let key = Key::of("org");
    if let Some(flag) = flag.filter(|flag| name_key(flag) != name_key(name)) {
        return Err(key.fault(format!(
            "this file is for {name}, and not for {flag}; to copy its settings, change this line"
        )));
    }
    match orgs::named(&mut store, name).await {
        Ok(org) => Ok(Some(org)),
        Err(Error::NotFound(_)) if orgs::all(&mut store).await?.is_empty() => Ok(None),
        Err(Error::NotFound(_)) => Err(key.fault(format!(
            "this file is for {name}, and there is no org of that name here; `assent org list` \
             shows them, and `assent org create` makes one"
        ))),
        Err(error) => Err(error.into()),
    }
}

pub fn zone_name(zone: &TimeZone) -> String {
    zone.iana_name().unwrap_or(DEFAULT_ZONE).to_owned()
}

pub fn language_tag(language: Language) -> String {
    language.tag().to_owned()
}

pub fn export(org: &Org) -> Settings {
    Settings {
        org: org.name.clone(),
        timezone: Some(zone_name(&org.timezone)).filter(|zone| zone != DEFAULT_ZONE),
        language: unless_default(org.language, Language::ENGLISH).map(language_tag),
        ..Settings::default()
    }
}

pub async fn apply(context: &mut Context<'_>, settings: &Settings) -> Result<()> {
    let org = context.admin.org().clone();
    let default = context.prunes.then_some(DEFAULT_ZONE);
    if let Some(typed) = settings.timezone.as_deref().or(default) {
        let zone = parse_zone(typed).at(&Key::of("timezone"))?;
        let old = zone_name(&org.timezone);
        let new = zone_name(&zone);
        if old != new {
            admin::orgs::set_timezone_in(&context.admin, &mut context.tx, zone).await?;
            context.log.record("timezone", "", Some(&old), Some(&new));
        }
    }
    let default = context.prunes.then(|| Language::ENGLISH.tag());
    if let Some(typed) = settings.language.as_deref().or(default) {
        let new = typed.parse::<Language>().at(&Key::of("language"))?;
        if new != org.language {
            admin::orgs::set_language_in(&context.admin, &mut context.tx, new).await?;
            let old = org.language;
            context.log.record("language", "", Some(&old), Some(&new));
        }
    }
    Ok(())
}
