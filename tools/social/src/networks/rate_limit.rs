//! Reads how long a network asks to be left alone. Each says it in its own header.

use std::time::Duration;

use assent_base::clock::Clock;
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use reqwest::{StatusCode, header::HeaderMap};

/// `None` if the answer names no pause, or one that is already over.
pub fn pause_asked_by(headers: &HeaderMap, status: StatusCode) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    if let Some(seconds) = header("retry-after").and_then(|it| it.parse().ok()) {
        return Some(Duration::from_secs(seconds));
    }
    let of_mastodon = || header("x-ratelimit-reset")?.parse().ok();
    let of_bluesky = || Timestamp::from_second(header("ratelimit-reset")?.parse().ok()?).ok();
    let end = match header("retry-after").and_then(http_date) {
        Some(end) => end,
        // The other two come with every answer, whether or not the limit is reached.
        None if status == StatusCode::TOO_MANY_REQUESTS => of_mastodon().or_else(of_bluesky)?,
        None => return None,
    };
    // The end is by the server's clock, which may differ from ours.
    let now = header("date").and_then(http_date);
    let now = now.unwrap_or_else(|| Clock::system().now());
    let pause = Duration::try_from(now.duration_until(end)).ok()?;
    (!pause.is_zero()).then_some(pause)
}

fn http_date(text: &str) -> Option<Timestamp> {
    DateTimeParser::new().parse_timestamp(text).ok()
}

#[test]
fn each_way_to_name_the_end_of_a_limit_is_read() {
    for (status, name, value, seconds) in [
        (429, "retry-after", "90", Some(90)),
        (
            503,
            "retry-after",
            "Thu, 31 Dec 2026 12:01:00 GMT",
            Some(60),
        ),
        (
            429,
            "x-ratelimit-reset",
            "2026-12-31T12:05:00.123456Z",
            Some(300),
        ),
        (429, "ratelimit-reset", "1798718430", Some(30)),
        (
            503,
            "x-ratelimit-reset",
            "2026-12-31T12:05:00.123456Z",
            None,
        ),
        (429, "x-ratelimit-reset", "2026-12-31T11:00:00Z", None),
        (429, "x-ratelimit-reset", "soon", None),
    ] {
        let mut headers = HeaderMap::new();
        headers.insert("date", "Thu, 31 Dec 2026 12:00:00 GMT".parse().unwrap());
        headers.insert(name, value.parse().unwrap());
        let pause = pause_asked_by(&headers, StatusCode::from_u16(status).unwrap());
        assert_eq!(pause.map(|it| it.as_secs()), seconds, "{name}: {value}");
    }
}
