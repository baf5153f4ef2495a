//! The voices that an org writes in.

use assent_knowledge::{
    brands,
    brands::{Brand, BrandEdit},
};

use super::{context::Admin, error::AdminResult};

/// An org's first brand becomes its default.
pub async fn add(admin: &Admin<'_>, name: &str, edit: BrandEdit) -> AdminResult<Brand> {
    let by = admin.authorize()?;
    let mut tx = admin.store.begin().await?;
    let brand = brands::add(&mut tx, admin.org.id, by, name, edit).await?;
    tx.commit().await?;
    Ok(brand)
}

pub async fn edit(admin: &Admin<'_>, name_or_id: &str, edit: BrandEdit) -> AdminResult<Brand> {
    let by = admin.authorize()?;
    let mut tx = admin.store.begin().await?;
    let brand = brands::change(&mut tx, admin.org.id, by, name_or_id, edit).await?;
    tx.commit().await?;
    Ok(brand)
}

/// The brand's posts stay, with no brand.
pub async fn remove(admin: &Admin<'_>, name_or_id: &str) -> AdminResult<Brand> {
    let by = admin.authorize()?;
    let mut tx = admin.store.begin().await?;
    let brand = brands::remove(&mut tx, admin.org.id, by, name_or_id).await?;
    tx.commit().await?;
    Ok(brand)
}

/// The name under which a brand's voice for one social platform is stored.
#[cfg(feature = "social")]
pub fn platform_name(typed: &str) -> assent_base::error::Result<String> {
    Ok(assent_social::content::platforms::TargetPlatform::named(typed)?.name)
}

/// Fails, since this build knows no social platform.
#[cfg(not(feature = "social"))]
pub fn platform_name(_: &str) -> assent_base::error::Result<String> {
    Err(assent_base::error::Error::invalid(
        "a voice for one platform needs a build with the feature social",
    ))
}
