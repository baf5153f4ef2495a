//! Gets the files that an order names.

use std::{collections::BTreeMap, time::Duration};

use assent_base::{
    egress,
    error::{Error, Result},
};
use assent_core::{files, files::Access};
use url::Url;

use super::{
    Media, ResolvedRequest,
    request::{MAX_INPUT_BYTES, Source},
    submission::{Given, Submission},
    vendors::{Endpoint, FileForm},
};

const DOWNLOAD_PATIENCE: Duration = Duration::from_mins(2);
/// A provider may fetch a file only when the job's turn comes.
const LINK_LIFETIME: Duration = Duration::from_hours(24);

impl Media {
    pub(super) async fn submission<'a>(
        &self,
        row: &'a Endpoint,
        order: &'a ResolvedRequest,
        access: &Access,
        webhook: Option<Url>,
    ) -> Result<Submission<'a>> {
        let mut files = BTreeMap::new();
        for (field, source) in &order.files {
            files.insert(
                field.clone(),
                self.give(source, access, row.files == FileForm::Link)
                    .await?,
            );
        }
        Ok(Submission {
            row,
            model: &order.model,
            input: &order.input,
            files,
            webhook,
        })
    }

    async fn give(&self, source: &Source, access: &Access, by_link: bool) -> Result<Given> {
        match source {
            Source::Address(url) if by_link => Ok(Given::Link(url.clone())),
            Source::Address(url) => {
                let download = async {
                    egress::read_capped(
                        egress::download(url, DOWNLOAD_PATIENCE).await?,
                        MAX_INPUT_BYTES as usize,
                    )
                    .await
                };
                let bytes = download
                    .await
                    .map_err(|why| Error::invalid(format!("an input was not fetched: {why}")))?;
                let kind = infer::get(&bytes)
                    .ok_or_else(|| Error::invalid("an input's address holds no media"))?;
                Ok(Given::Bytes {
                    media_type: kind.mime_type().to_owned(),
                    bytes,
                })
            }
            Source::Stored { id, .. } => {
                let file = files::find(&mut &self.store, access, &id.to_string()).await?;
                match self.files.link(&file, LINK_LIFETIME).filter(|_| by_link) {
                    Some(link) => Ok(Given::Link(link)),
                    None => Ok(Given::Bytes {
                        bytes: self.files.read(&file).await?,
                        media_type: file.media_type,
                    }),
                }
            }
        }
    }
}
