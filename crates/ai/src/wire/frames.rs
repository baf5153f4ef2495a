//! Cuts the bytes of a streamed response into events.

use aws_smithy_eventstream::{
    frame::{DecodedFrame, MessageFrameDecoder},
    smithy::parse_response_headers,
};

use crate::{endpoint::ProviderError, vendors::Wire};

/// A decoder for one response.
pub struct Frames {
    framing: Framing,
    /// The bytes of an event whose end has not come yet.
    unfinished: Vec<u8>,
}

enum Framing {
    /// Each line with this prefix holds one JSON value. That covers server-sent events as providers
    /// write them and, with an empty prefix, plain lines of JSON.
    Lines(&'static [u8]),
    /// Amazon's binary event stream.
    Aws(MessageFrameDecoder),
}

impl Frames {
    pub fn new(wire: Wire) -> Self {
        let framing = match wire {
            Wire::Converse => Framing::Aws(MessageFrameDecoder::new()),
            Wire::Ollama => Framing::Lines(b""),
            Wire::Chat | Wire::Responses | Wire::Messages | Wire::Gemini => {
                Framing::Lines(b"data:")
            }
        };
        Self {
            framing,
            unfinished: Vec::new(),
        }
    }

    /// Calls `each` with the name and the data of every event that `chunk` completes. Only Amazon's
    /// events have names. A `chunk` of `None` marks the end of the stream.
    pub fn feed(
        &mut self,
        chunk: Option<&[u8]>,
        mut each: impl FnMut(&str, &[u8]) -> Result<(), ProviderError>,
    ) -> Result<(), ProviderError> {
        match &mut self.framing {
            Framing::Lines(prefix) => {
                // A newline at the end of the stream completes a last line that has none.
                let chunk = chunk.unwrap_or(b"\n");
                for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
                    self.unfinished.extend_from_slice(piece);
                    if !piece.ends_with(b"\n") {
                        continue;
                    }
                    let data = self.unfinished.strip_prefix(*prefix).unwrap_or_default();
                    let data = data.trim_ascii();
                    if !data.is_empty() && data != b"[DONE]" {
                        each("", data)?;
                    }
                    self.unfinished.clear();
                }
            }
            Framing::Aws(decoder) => {
                self.unfinished.extend_from_slice(chunk.unwrap_or_default());
                let mut rest = self.unfinished.as_slice();
                while let DecodedFrame::Complete(message) = decoder
                    .decode_frame(&mut rest)
                    .map_err(ProviderError::broken)?
                {
                    let headers =
                        parse_response_headers(&message).map_err(ProviderError::broken)?;
                    each(headers.smithy_type.as_str(), message.payload())?;
                }
                let decoded = self.unfinished.len() - rest.len();
                self.unfinished.drain(..decoded);
            }
        }
        Ok(())
    }
}
