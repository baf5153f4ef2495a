//! An org's providers of pictures, video, speech and stock.

use assent_adapter::Settings;
use assent_media::{Media, MediaVendor, MonthlyCaps, Operation, Preference};

use super::{context::Admin, error::AdminResult};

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

/// Forgets a provider's credentials. Its open jobs fail.
pub async fn remove_provider(admin: &Admin<'_>, media: &Media, provider: &str) -> AdminResult<()> {
    Ok(media
        .remove_provider(admin.org.id, admin.authorize()?, provider)
        .await?)
}
