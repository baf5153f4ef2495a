//! Fetches the input files of a request, so that it can be submitted.

use std::{collections::BTreeMap, time::Duration};

use assent_base::{
    egress,
    error::{Error, Result},
};
use assent_core::{files, files::Access};
use url::Url;

use super::{
    Media, ResolvedRequest,
    request::{InputFile, MAX_INPUT_BYTES},
    submission::{InputData, Submission},
    vendors::{FileEncoding, MediaEndpoint},
};

const DOWNLOAD_TIMEOUT: Duration = Duration::from_mins(2);
/// A provider may fetch a linked file only once the job leaves its queue.
const LINK_LIFETIME: Duration = Duration::from_hours(24);

impl Media {
    pub(super) async fn submission<'a>(
        &self,
        endpoint: &'a MediaEndpoint,
        request: &'a ResolvedRequest,
        access: &Access,
        webhook: Option<Url>,
    ) -> Result<Submission<'a>> {
        let by_link = endpoint.files == FileEncoding::Link;
        let mut files = BTreeMap::new();
        for (field, input) in &request.files {
            let data = self.input_data(input, access, by_link).await?;
            files.insert(field.clone(), data);
        }
        Ok(Submission {
            endpoint,
            model: &request.model,
            input: &request.input,
            files,
            webhook,
        })
    }

    async fn input_data(
        &self,
        input: &InputFile,
        access: &Access,
        by_link: bool,
    ) -> Result<InputData> {
        match input {
            InputFile::Url(url) if by_link => Ok(InputData::Link(url.clone())),
            InputFile::Url(url) => {
                let download = async {
                    let response = egress::download(url, DOWNLOAD_TIMEOUT).await?;
                    egress::read_capped(response, MAX_INPUT_BYTES as usize).await
                };
                let bytes = download
                    .await
                    .map_err(|why| Error::invalid(format!("an input was not fetched: {why}")))?;
                let kind = infer::get(&bytes)
                    .ok_or_else(|| Error::invalid("an input's address holds no media"))?;
                Ok(InputData::Bytes {
                    media_type: kind.mime_type().to_owned(),
                    bytes,
                })
            }
            InputFile::Stored { id, .. } => {
                let file = files::find(&mut &self.store, access, &id.to_string()).await?;
                match self.files.link(&file, LINK_LIFETIME).filter(|_| by_link) {
                    Some(link) => Ok(InputData::Link(link)),
                    None => Ok(InputData::Bytes {
                        bytes: self.files.read(&file).await?,
                        media_type: file.media_type,
                    }),
                }
            }
        }
    }
}
