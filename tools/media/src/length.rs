//! Works out how long a request's result or recording is, which decides what it costs.

use std::{io::Cursor, time::Duration};

use assent_base::error::{Error, Result};
use assent_core::{
    files,
    files::{Access, File, FileKind},
};
use bytes::Bytes;
use lofty::{config::ParseOptions, file::AudioFile, probe::Probe};

use super::{
    Media, Operation,
    parameters::plain_name,
    request::{InputFile, MAX_INPUT_BYTES, ResolvedRequest},
    template::{self, Values},
    vendors::MediaEndpoint,
};

/// The names under which providers take a length, in lower case and without `_`.
const IN_SECONDS: [&str; 8] = [
    "duration",
    "durationseconds",
    "seconds",
    "secondstotal",
    "length",
    "videolength",
    "audiolength",
    "maxduration",
];
const IN_MILLISECONDS: [&str; 3] = ["durationms", "lengthms", "musiclengthms"];
const IN_FRAMES: [&str; 3] = ["numframes", "frames", "framenum"];
const FRAME_RATES: [&str; 3] = ["fps", "framespersecond", "framerate"];
/// The lowest frame rate in common use, so that an unknown rate never underprices a video.
const USUAL_FRAME_RATE: f64 = 16.0;
const MAX_SECONDS: f64 = 86_400.0;
/// How fast an avatar is taken to speak its script.
const SPOKEN_CHARS_PER_SECOND: f64 = 15.0;
/// A voice note's 32 kbit/s, assumed for a recording whose format does not state its length.
const RECORDED_BYTES_PER_SECOND: f64 = 4_000.0;

impl Media {
    /// The length of each result, in the operation's [unit](Operation::priced_length). It is 0 if
    /// the request names no length.
    pub(super) async fn result_length(
        &self,
        request: &ResolvedRequest,
        endpoint: &MediaEndpoint,
        access: &Access,
    ) -> Result<f64> {
        let script_chars = request.prompt().unwrap_or_default().chars().count() as f64;
        Ok(match request.operation {
            Operation::Image | Operation::Upscale | Operation::BgRemove | Operation::Inpaint => 0.0,
            Operation::Tts => script_chars,
            Operation::Stt => self
                .recorded_seconds(request, access)
                .await?
                .unwrap_or_default(),
            Operation::Video | Operation::ImageToVideo | Operation::Audio => {
                asked_seconds(endpoint, &request.input)?
            }
            Operation::Avatar => {
                let spoken = self.recorded_seconds(request, access).await?;
                spoken
                    .unwrap_or(script_chars / SPOKEN_CHARS_PER_SECOND)
                    .max(asked_seconds(endpoint, &request.input)?)
            }
        })
    }

    /// The length of the longest recording among the request's files, if it has one.
    async fn recorded_seconds(
        &self,
        request: &ResolvedRequest,
        access: &Access,
    ) -> Result<Option<f64>> {
        let mut lengths = Vec::new();
        for (field, input) in &request.files {
            match input {
                InputFile::Stored { id, .. } => {
                    let file = files::find(&mut &self.store, access, &id.to_string()).await?;
                    if field.contains("audio")
                        || matches!(file.kind(), FileKind::Audio | FileKind::Video)
                    {
                        lengths.push(self.seconds_of(&file).await?);
                    }
                }
                // An address is not fetched before the YES, since it could itself carry data out.
                InputFile::Url(_) if field.contains("audio") => {
                    return Err(Error::invalid(format!(
                        "the length of {field} decides the price, so it must be a file and not an \
                         address; send it in chat, or add it to the library"
                    )));
                }
                InputFile::Url(_) => {}
            }
        }
        Ok(lengths.into_iter().reduce(f64::max))
    }

    async fn seconds_of(&self, file: &File) -> Result<f64> {
        let mut stated = None;
        if file.size <= MAX_INPUT_BYTES {
            let bytes = self.files.read(file).await?;
            stated = tokio::task::spawn_blocking(move || stated_length(bytes))
                .await
                .ok()
                .flatten();
        }
        Ok(match stated {
            Some(length) => length.as_secs_f64(),
            None => f64::from(file.size) / RECORDED_BYTES_PER_SECOND,
        })
    }
}

fn stated_length(recording: Bytes) -> Option<Duration> {
    let options = ParseOptions::new().read_tags(false).read_cover_art(false);
    let file = Probe::new(Cursor::new(recording))
        .options(options)
        .guess_file_type()
        .ok()?
        .read()
        .ok()?;
    Some(file.properties().duration()).filter(|length| !length.is_zero())
}

/// The longest length that the request asks for as it will be sent, which is the endpoint's body
/// and defaults with the inputs put over them.
fn asked_seconds(endpoint: &MediaEndpoint, input: &Values) -> Result<f64> {
    let mut sent = Values::new();
    collect_fields(endpoint.body.as_object().into_iter().flatten(), &mut sent);
    collect_fields(endpoint.defaults.iter(), &mut sent);
    collect_fields(input.iter(), &mut sent);

    let rate = FRAME_RATES
        .iter()
        .find_map(|name| positive_number(sent.get(*name)?))
        .unwrap_or(USUAL_FRAME_RATE);
    let mut longest = 0.0_f64;
    // Every input counts, since two of them may share a plain name, and either may be the one that
    // is read.
    for (name, value) in input.iter().chain(&sent) {
        let per_second = match plain_name(name).as_str() {
            plain if IN_SECONDS.contains(&plain) => 1.0,
            plain if IN_MILLISECONDS.contains(&plain) => 1000.0,
            plain if IN_FRAMES.contains(&plain) => rate,
            _ => continue,
        };
        let seconds = positive_number(value)
            .map(|count| count / per_second)
            .filter(|seconds| *seconds <= MAX_SECONDS);
        let unpriced = || {
            Error::invalid(format!(
                "{name} decides the price, so it must be a number, of a day at most"
            ))
        };
        longest = longest.max(seconds.ok_or_else(unpriced)?);
    }
    Ok(longest)
}

/// Adds each value under its [plain name](plain_name), however deeply it is nested.
fn collect_fields<'a>(
    fields: impl Iterator<Item = (&'a String, &'a serde_json::Value)>,
    found: &mut Values,
) {
    for (name, value) in fields {
        match value.as_object() {
            Some(nested) => collect_fields(nested.iter(), found),
            None => _ = found.insert(plain_name(name), value.clone()),
        }
    }
}

/// A positive number, which may be written as `8`, `"8"` or `"8s"`.
fn positive_number(value: &serde_json::Value) -> Option<f64> {
    template::text(value)?
        .trim()
        .trim_end_matches('s')
        .parse()
        .ok()
        .filter(|number| *number > 0.0)
}
