//! Tells a field that is `null` from one that is left out.

use serde::{Deserialize, Deserializer};

/// For `deserialize_with`, on an `Option` that has a default: it is `Some` whenever the field is
/// there, so that `null` can clear a setting.
pub fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}
