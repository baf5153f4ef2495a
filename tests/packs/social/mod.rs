//! Social media, through chat: against doubles here, and against real servers in `real`.

mod analytics;
mod campaigns;
mod comments;
mod digest;
mod drafts;
mod networks;
mod posts;
mod publisher;
mod real;
mod states;
mod tenancy;

use std::time::Duration;

pub const MINUTE: Duration = Duration::from_mins(1);
pub const HOUR: Duration = Duration::from_hours(1);
