//! A picture's size and orientation, read from its header.

use std::io::Cursor;

/// The EXIF orientation, from 1 to 8, in which a camera notes how it was held.
pub fn orientation(picture: &[u8]) -> Option<u32> {
    let tags = exif::Reader::new()
        .read_from_container(&mut Cursor::new(picture))
        .ok()?;
    let field = tags.get_field(exif::Tag::Orientation, exif::In::PRIMARY)?;
    field.value.get_uint(0)
}

/// The width and height in pixels once it is turned upright. Neither is 0.
pub fn shown_size(picture: &[u8]) -> Option<(usize, usize)> {
    let size = imagesize::blob_size(picture).ok()?;
    if size.width == 0 || size.height == 0 {
        return None;
    }
    Some(match orientation(picture) {
        Some(5..=8) => (size.height, size.width),
        _ => (size.width, size.height),
    })
}
