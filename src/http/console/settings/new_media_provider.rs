//! Adding a media provider, or giving one new credentials.

use assent_gate::ToolResult;
use assent_media::MediaVendor;

use super::{
    chosen_kind,
    credentials::Stored,
    kind_choices,
    media::{HERE, NEW, path},
    page,
};
use crate::{
    admin,
    http::console::{
        form::Field,
        parts::*,
        request::{PageRequest, PageResult},
    },
};

/// The vendor that the request names, with its settings if the org has an account of its own there.
async fn existing(request: &PageRequest) -> ToolResult<(&'static MediaVendor, Option<Stored>)> {
    let vendor = MediaVendor::named(request.input.need("kind")?)?;
    let media = &request.console.media;
    let settings = admin::media::stored_credentials(&request.admin(), media, vendor).await?;
    let stored = settings.map(|settings| Stored::new(&vendor.name, &settings, vendor.fields()));
    Ok((vendor, stored))
}

pub async fn new(request: &PageRequest) -> PageResult {
    if request.input.has("name")
        && let (vendor, Some(stored)) = existing(request).await?
    {
        let about = "The new key is not tried until its next job.";
        return stored.show(request, "Media", (HERE, &vendor.id), about);
    }
    let inside = match request
        .input
        .get("kind")
        .map(MediaVendor::named)
        .transpose()?
    {
        None => kind_choices(
            NEW,
            MediaVendor::all()
                .iter()
                .map(|vendor| (&*vendor.id, vendor.name.clone(), "")),
        ),
        Some(vendor) => {
            let (needed, more): (Vec<_>, Vec<_>) = vendor
                .fields()
                .partition(|it| vendor.needs.iter().any(|key| key == it.key));
            let form = request
                .form(HERE)
                .hidden("kind", &vendor.id)
                .about(chosen_kind(
                    NEW,
                    &vendor.name,
                    &vendor.capabilities().join(", "),
                ));
            let form = form.fields(needed.into_iter().map(|it| Field::setting(it).required()));
            form.more(more.into_iter().map(Field::setting))
                .inline("Add")
        }
    };
    request.show(
        page(
            "Media",
            "Add a media provider",
            "Its key is stored sealed. Its first job tries it.",
        ),
        card(inside),
    )
}

pub async fn add(request: &PageRequest) -> PageResult {
    let (vendor, stored) = existing(request).await?;
    let mut credentials = request.input.settings();
    let mut done = "Added";
    if let Some(stored) = stored {
        let question = format!(
            "{} is set up already, and an org has one account there. This would replace its key \
             with one that is not tried until its next job.",
            vendor.name
        );
        if let Some(objection) = stored.objection(request, &question) {
            return objection;
        }
        credentials = stored.changes(request);
        done = "Replaced the credentials of";
    }
    let media = &request.console.media;
    admin::media::add_provider(&request.admin(), media, vendor, credentials).await?;
    let mut notice = format!("{done} {}.", vendor.name);
    let settings = media.settings(request.org().id).await?;
    if !settings.find(&vendor.id)?.enabled {
        notice += " It is still off.";
    }
    request.redirect(&path(vendor), notice)
}
