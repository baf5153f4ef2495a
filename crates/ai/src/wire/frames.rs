//! Cuts a stream of bytes into events.

use aws_smithy_eventstream::{
    frame::{DecodedFrame, MessageFrameDecoder},
    smithy::parse_response_headers,
};

use super::Wire;
use crate::endpoint::ProviderError;

pub struct Frames {
    framing: Framing,
    unfinished: Vec<u8>,
}

enum Framing {
    /// One JSON value on each line that starts with this: server-sent events as providers write
    /// them, or bare lines.
    Lines(&'static [u8]),
    Aws(MessageFrameDecoder),
}

impl Frames {
    pub fn new(wire: Wire) -> Self {
        let framing = match wire {
            Wire::Converse => Framing::Aws(MessageFrameDecoder::new()),
            Wire::Ollama => Framing::Lines(b""),
            Wire::Chat | Wire::Messages | Wire::Gemini => Framing::Lines(b"data:"),
        };
        Self {
            framing,
            unfinished: Vec::new(),
        }
    }

    /// Hands `each` the name, where the framing has one, and the data of every event that `chunk`
    /// completes. `None` is the end of the stream.
    pub fn feed(
        &mut self,
        chunk: Option<&[u8]>,
        mut each: impl FnMut(&str, &[u8]) -> Result<(), ProviderError>,
    ) -> Result<(), ProviderError> {
        let Self {
            framing,
            unfinished,
        } = self;
        match framing {
            Framing::Lines(prefix) => {
                for piece in chunk
                    .unwrap_or(b"\n")
                    .split_inclusive(|byte| *byte == b'\n')
                {
                    unfinished.extend_from_slice(piece);
                    if piece.ends_with(b"\n") {
                        let data = unfinished.strip_prefix(*prefix).map(<[u8]>::trim_ascii);
                        if let Some(data) =
                            data.filter(|data| !data.is_empty() && *data != b"[DONE]")
                        {
                            each("", data)?;
                        }
                        unfinished.clear();
                    }
                }
            }
            Framing::Aws(decoder) => {
                unfinished.extend_from_slice(chunk.unwrap_or_default());
                let mut rest = unfinished.as_slice();
                while let DecodedFrame::Complete(message) = decoder
                    .decode_frame(&mut rest)
                    .map_err(ProviderError::broken)?
                {
                    let headers =
                        parse_response_headers(&message).map_err(ProviderError::broken)?;
                    each(headers.smithy_type.as_str(), message.payload())?;
                }
                let decoded = unfinished.len() - rest.len();
                unfinished.drain(..decoded);
            }
        }
        Ok(())
    }
}
