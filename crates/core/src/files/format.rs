//! Files' types, extensions and sizes.

/// Tells a file's type from its first bytes. Text is tried first, since some binary formats have a
/// signature of only two letters. Markup counts as plain text, so that it is never served as a
/// page.
pub fn detect_media_type(head: &[u8]) -> &'static str {
    let is_utf8 = match std::str::from_utf8(head) {
        Ok(_) => true,
        // The last character may have been cut off.
        Err(error) => error.error_len().is_none(),
    };
    if is_utf8 && !head.contains(&0) && !infer::archive::is_pdf(head) {
        return "text/plain; charset=utf-8";
    }
    if is_utf16_text(head) {
        return "text/plain; charset=utf-16";
    }
    // MP3 at the low sample rates of speech, which `infer` does not know.
    if matches!(head, [0xFF, 0xF2 | 0xF3, ..]) {
        return "audio/mpeg";
    }
    let binary = infer::get(head).filter(|kind| kind.matcher_type() != infer::MatcherType::Text);
    match binary {
        Some(kind) => kind.mime_type(),
        None if is_irregular_text(head) => "text/plain",
        None => "application/octet-stream",
    }
}

/// Windows starts such a text with a byte-order mark.
fn is_utf16_text(head: &[u8]) -> bool {
    let has_mark = matches!(head, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
    has_mark && head.chunks(2).all(|unit| unit != [0, 0])
}

/// Text in an older encoding, or with the few NUL bytes that some exports leave.
fn is_irregular_text(head: &[u8]) -> bool {
    const ESCAPE: u8 = 0x1B;
    let is_in_text = |byte: &u8| {
        !byte.is_ascii_control() || byte.is_ascii_whitespace() || matches!(*byte, 0 | ESCAPE)
    };
    let nuls = head.iter().filter(|byte| **byte == 0).count();
    nuls * 10 <= head.len() && head.iter().all(is_in_text)
}

/// The usual extension of a file of this type, without the dot.
pub fn extension(media_type: &str) -> &str {
    let subtype = media_type.split([';', '/']).nth(1).unwrap_or_default();
    match subtype.trim_start_matches("x-") {
        "jpeg" => "jpg",
        "mpeg" if media_type.starts_with("audio/") => "mp3",
        "opus" => "ogg",
        "quicktime" => "mov",
        "plain" => "txt",
        "octet-stream" => "bin",
        other => other,
    }
}

/// Writes a size for people: `900 bytes`, `12 KiB`, `3.5 MiB`.
pub fn spell_size(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("{bytes} bytes"),
        1024..0x10_0000 => format!("{} KiB", bytes >> 10),
        _ => format!(
            "{} MiB",
            (bytes as f64 * 10.0 / f64::from(1 << 20)).round() / 10.0
        ),
    }
}
