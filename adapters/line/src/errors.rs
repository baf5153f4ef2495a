//! What each of LINE's errors means for a retry.

use assent_adapter::{Error, ErrorKind};
use reqwest::StatusCode;
use serde::Deserialize;

/// The body of an error. Its `details` are left out, as they can quote what was sent.
#[derive(Default, Deserialize)]
pub struct ErrorBody {
    message: String,
}

impl ErrorBody {
    pub fn into_error(self, status: StatusCode) -> Error {
        let kind = match status {
            StatusCode::UNAUTHORIZED => {
                let cause = "LINE does not know this access_token: issue one in the LINE \
                             Developers Console";
                return Error::new(ErrorKind::BadSettings, cause);
            }
            StatusCode::TOO_MANY_REQUESTS if self.message.contains("monthly limit") => {
                let cause =
                    "this month's LINE push messages are used up, so only free replies arrive";
                return Error::new(ErrorKind::QuotaSpent, cause);
            }
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                ErrorKind::TryLater(None)
            }
            _ if status.is_server_error() => ErrorKind::ServerError,
            _ => ErrorKind::Refused,
        };
        Error::new(
            kind,
            format!("LINE answered {status}. {}", self.message).trim_end(),
        )
    }
}

pub fn network(error: reqwest::Error) -> Error {
    Error::network("LINE", !error.is_connect(), &error.without_url())
}
