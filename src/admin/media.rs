//! An org's providers of pictures, video, speech and stock.

use assent_adapter::Settings;
use assent_media::{Media, MediaVendor, MonthlyCaps, Operation, Preference, jobs};

use super::{context::Admin, error::AdminResult};

/// The settings of the vendor's account that [`add_provider`] would replace.
pub async fn stored_credentials(
    admin: &Admin<'_>,
    media: &Media,
    vendor: &MediaVendor,
) -> AdminResult<Option<Settings>> {
    let settings = media.settings(admin.org.id).await?;
    let provider = settings.find(&vendor.id).ok();
    Ok(provider.and_then(|it| it.own_credentials().cloned()))
}

/// Adds a provider, or gives one new credentials. Its first job is what tries them.
pub async fn add_provider(
    admin: &Admin<'_>,
    media: &Media,
    vendor: &'static MediaVendor,
    credentials: Settings,
) -> AdminResult<()> {
    let by = admin.authorize()?;
    Ok(media
        .add_provider(admin.org.id, by, vendor, credentials, admin.given_by())
        .await?)
}

/// Changes the model, inputs or price of one operation at a provider. With `as_default`, the
/// provider also becomes the org's usual one for that operation.
pub async fn set_preference(
    admin: &Admin<'_>,
    media: &Media,
    provider: &str,
    operation: Operation,
    preference: Preference,
    as_default: bool,
) -> AdminResult<()> {
    let by = admin.authorize()?;
    Ok(media
        .prefer(
            admin.org.id,
            by,
            (provider, operation),
            preference,
            as_default,
        )
        .await?)
}

/// Has an operation priced by its model's listed price again.
pub async fn clear_price(
    admin: &Admin<'_>,
    media: &Media,
    provider: &str,
    operation: Operation,
) -> AdminResult<()> {
    let by = admin.authorize()?;
    let target = (provider, operation);
    Ok(media.clear_price(admin.org.id, by, target).await?)
}

/// Sets how many pictures and videos the org may make in a month.
pub async fn set_caps(admin: &Admin<'_>, media: &Media, caps: MonthlyCaps) -> AdminResult<()> {
    Ok(media
        .set_caps(admin.org.id, admin.authorize()?, caps)
        .await?)
}

pub async fn set_enabled(
    admin: &Admin<'_>,
    media: &Media,
    provider: &str,
    enabled: bool,
) -> AdminResult<()> {
    Ok(media
        .set_enabled(admin.org.id, admin.authorize()?, provider, enabled)
        .await?)
}

/// A line for each of a provider's newest jobs that is still open.
pub async fn open_jobs(admin: &Admin<'_>, provider: &str) -> AdminResult<Vec<String>> {
    let mut store = admin.store;
    let mut jobs = jobs::recent(&mut store, admin.org.id, Some(provider)).await?;
    jobs.retain(|job| job.is_open());
    let lines = jobs.iter().map(|job| {
        let operation = job.summary().operation;
        format!("the {operation} job {} of {}", job.id, job.member)
    });
    Ok(lines.collect())
}

/// Forgets a provider's credentials. Returns a line for each open job that will now fail.
pub async fn remove_provider(
    admin: &Admin<'_>,
    media: &Media,
    provider: &str,
) -> AdminResult<Vec<String>> {
    let by = admin.authorize()?;
    let org = admin.org.id;
    media.remove_provider(org, by, provider).await?;
    // Its jobs go on if it has a model provider's key to fall back on.
    let remains = media.settings(org).await?.find(provider).is_ok();
    match MediaVendor::named(provider) {
        Ok(vendor) if !remains => open_jobs(admin, &vendor.id).await,
        _ => Ok(Vec::new()),
    }
}
