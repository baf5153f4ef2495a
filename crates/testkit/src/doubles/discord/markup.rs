//! Reads a message's content as Discord's clients do.

use assent_contract::Shown;

/// What a reader sees of a message's content, or why Discord refuses it.
pub fn read(source: &str) -> Result<Shown, String> {
    if source.trim().is_empty() || source.chars().count() > 2000 {
        return Err("content must be between 1 and 2000 in length".into());
    }
    let mut shown = Shown {
        code: Some(String::new()),
        ..Shown::default()
    };
    scan(source, &mut shown);
    Ok(shown)
}

fn scan(mut rest: &str, shown: &mut Shown) {
    while !rest.is_empty() {
        let at_line_start = shown.text.is_empty() || shown.text.ends_with('\n');
        let marker = ["> ", "# ", "## ", "- ", "1. "]
            .iter()
            .find_map(|marker| rest.strip_prefix(marker));
        rest = marker
            .filter(|_| at_line_start)
            .or_else(|| token(rest, shown))
            .unwrap_or_else(|| {
                let mut chars = rest.chars();
                shown.text.extend(chars.next());
                chars.as_str()
            });
    }
}

/// Shows the markup that `source` starts with, if any, and returns what follows it.
fn token<'a>(source: &'a str, shown: &mut Shown) -> Option<&'a str> {
    let between = |open: &str, close: &str| source.strip_prefix(open)?.split_once(close);
    if let Some(escaped) = source
        .strip_prefix('\\')
        .filter(|rest| rest.starts_with(|c: char| c.is_ascii_punctuation()))
    {
        shown.text += &escaped[..1];
        return Some(&escaped[1..]);
    }
    if let Some((block, rest)) = between("```", "```") {
        let code = block
            .split_once('\n')
            .map_or(block, |(_language, code)| code);
        shown.code.as_mut()?.push_str(code);
        shown.text += code;
        return Some(rest);
    }
    if let Some((code, rest)) = between("`` ", " ``").or(between("`", "`")) {
        shown.text += code;
        return Some(rest);
    }
    if let Some((target, rest)) =
        between("<", ">").filter(|(target, _)| target.starts_with(['h', '@']))
    {
        shown.text += target;
        return Some(rest);
    }
    // Backslashes in a bare address are shown.
    if source.starts_with("https://") {
        let (address, rest) =
            source.split_at(source.find([' ', '\n', '<']).unwrap_or(source.len()));
        shown.text += address;
        return Some(rest);
    }
    if let Some((label, (target, rest))) =
        between("[", "](").and_then(|(label, rest)| Some((label, rest.split_once(')')?)))
    {
        scan(label, shown);
        shown.links.push(target.trim_matches(['<', '>']).to_owned());
        return Some(rest);
    }
    if let Some(rest) = source.strip_prefix(":tada:") {
        shown.text.push('🎉');
        return Some(rest);
    }
    let marks = ["***", "**", "__", "~~", "||", "*", "_"];
    let (inner, rest) = marks
        .iter()
        .find_map(|mark| between(mark, mark).filter(|(inner, _)| !inner.is_empty()))?;
    scan(inner, shown);
    Some(rest)
}
