//! Calls to the Bot API. The token is part of every URL, so no error leaves here before it is
//! cleaned.

use std::{marker::PhantomData, sync::Arc, time::Duration};

use assent_adapter::{Error, ErrorKind, Network, Result, Settings, read_limited};
use bytes::Bytes;
use futures::TryStreamExt;
use reqwest::{
    RequestBuilder,
    dns::{Addrs, Name, Resolve, Resolving},
    header::CONTENT_TYPE,
};
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use teloxide_core::{
    ApiError, RequestError,
    net::{Download, default_reqwest_settings},
    payloads::GetFile,
    requests::{MultipartPayload, MultipartRequest, Payload},
    types::{AllowedUpdate, FileId, InputFile, ResponseParameters},
};

use crate::{
    errors::{self, CallError},
    wire,
};

pub const CALL_TIMEOUT: Duration = Duration::from_secs(20);
const FILE_TIMEOUT: Duration = Duration::from_secs(300);

/// These are always named, since Telegram otherwise keeps the list that the token was last used
/// with.
pub const ALLOWED_UPDATES: [AllowedUpdate; 3] = [
    AllowedUpdate::Message,
    AllowedUpdate::EditedMessage,
    AllowedUpdate::CallbackQuery,
];

/// A client for one bot. File transfers have a client of their own, with a longer time limit.
#[derive(Clone)]
pub struct Api {
    calls: teloxide_core::Bot,
    files: teloxide_core::Bot,
}

impl Api {
    pub fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            calls: client(settings, CALL_TIMEOUT)?,
            files: client(settings, FILE_TIMEOUT)?,
        })
    }

    /// Calls a method. This bypasses teloxide's client, which hides the HTTP status and sleeps for
    /// ten seconds after a 5xx.
    pub async fn call<T: DeserializeOwned>(
        &self,
        payload: impl Payload + Serialize + Send,
    ) -> Result<T, CallError> {
        let request = self.request(payload)?;
        let response = request
            .send()
            .await
            .map_err(|error| self.failure(error.into()))?;
        if response.status().is_server_error() {
            return Err(CallError::Other(errors::server_error(response.status())));
        }
        let body = response
            .bytes()
            .await
            .map_err(|error| self.failure(error.into()))?;
        let answer: ApiResponse<T> =
            serde_json::from_slice(&body).map_err(|_| CallError::Other(errors::unreadable()))?;
        answer.into_result().map_err(|error| self.failure(error))
    }

    fn request<P: Payload + Serialize>(&self, payload: P) -> Result<RequestBuilder, CallError> {
        let body = serde_json::to_vec(&payload)
            .map_err(|cause| CallError::Other(Error::new(ErrorKind::Refused, cause)))?;
        let mut url = self.calls.api_url();
        if let Ok(mut path) = url.path_segments_mut() {
            path.push(&format!("bot{}", self.calls.token()))
                .push(P::NAME);
        }
        Ok(self
            .calls
            .client()
            .post(url)
            .header(CONTENT_TYPE, "application/json")
            .body(body))
    }

    /// Makes a call whose result is of no interest.
    pub async fn execute(
        &self,
        payload: impl Payload + Serialize + Send + 'static,
    ) -> Result<(), CallError> {
        self.call::<IgnoredAny>(payload).await.map(drop)
    }

    pub async fn upload(
        &self,
        payload: impl MultipartPayload + Serialize + Send + 'static,
    ) -> Result<(), CallError> {
        let request = MultipartRequest::new(
            self.files.clone(),
            Expecting(payload, PhantomData::<IgnoredAny>),
        );
        request.await.map(drop).map_err(|error| self.failure(error))
    }

    pub async fn download(&self, file_id: &str, limit: u64) -> Result<Bytes> {
        let file: wire::StoredFile = self.call(GetFile::new(FileId(file_id.to_owned()))).await?;
        let chunks = self
            .files
            .download_file_stream(&file.file_path)
            .map_err(|error| match error.status() {
                Some(status) => {
                    let kind = if status.is_server_error() {
                        ErrorKind::TryLater(None)
                    } else {
                        ErrorKind::Refused
                    };
                    Error::new(
                        kind,
                        format!("Telegram did not hand over the file: {status}"),
                    )
                }
                None => self.failure(error.into()).into(),
            });
        read_limited(chunks, file.file_size, limit).await
    }

    fn failure(&self, error: RequestError) -> CallError {
        CallError::new(error, self.calls.token())
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum ApiResponse<T> {
    Done {
        result: T,
    },
    Refused {
        description: ApiError,
        parameters: Option<ResponseParameters>,
    },
}

impl<T> ApiResponse<T> {
    fn into_result(self) -> Result<T, RequestError> {
        match self {
            Self::Done { result } => Ok(result),
            Self::Refused {
                description,
                parameters,
            } => Err(match parameters {
                Some(ResponseParameters::RetryAfter(wait)) => RequestError::RetryAfter(wait),
                Some(ResponseParameters::MigrateToChatId(chat)) => {
                    RequestError::MigrateToChatId(chat)
                }
                None => RequestError::Api(description),
            }),
        }
    }
}

fn client(settings: &Settings, timeout: Duration) -> Result<teloxide_core::Bot> {
    let token = settings.require("token")?;
    let network = settings.network;
    let proxy = reqwest::Proxy::custom(move |target| network.proxy_address(target));
    let http = default_reqwest_settings()
        .timeout(timeout)
        // A redirect could lead to an address that the gateway never allowed.
        .redirect(reqwest::redirect::Policy::none())
        .proxy(proxy)
        .dns_resolver(Arc::new(Resolver(network)))
        .build()
        .map_err(|error| Error::new(ErrorKind::TryLater(None), error))?;
    let bot = teloxide_core::Bot::with_client(token, http);
    let Some(mut url) = settings.url("api_url")? else {
        return Ok(bot);
    };
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty();
    }
    Ok(bot.set_api_url(url))
}

/// Resolves names for teloxide's client, which uses an older reqwest than [`Network::http`] does.
struct Resolver(Network);

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let network = self.0;
        Box::pin(async move {
            let found = network.resolve_name(name.as_str()).await?;
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

/// One of teloxide's requests, with the result read as `T`. See [`wire`] for why.
#[derive(Serialize)]
#[serde(transparent)]
struct Expecting<P, T>(P, #[serde(skip)] PhantomData<T>);

impl<P: Payload, T> Payload for Expecting<P, T> {
    type Output = T;
    const NAME: &'static str = P::NAME;
}

impl<P: MultipartPayload, T> MultipartPayload for Expecting<P, T> {
    fn copy_files(&self, into: &mut dyn FnMut(InputFile)) {
        self.0.copy_files(into);
    }

    fn move_files(&mut self, into: &mut dyn FnMut(InputFile)) {
        self.0.move_files(into);
    }
}
