//! Tests of how typed times are read.

use super::*;

/// Monday 1 March 2027, 09:00 in Berlin.
fn monday() -> (Timestamp, TimeZone) {
    (
        "2027-03-01T08:00:00.25Z".parse().unwrap(),
        TimeZone::get("Europe/Berlin").unwrap(),
    )
}

#[test]
fn times_are_read_as_typed_and_their_exact_form_reads_back() {
    let (now, zone) = monday();
    for (typed, meant) in [
        ("NOW", "now"),
        ("tomorrow 9am", "2027-03-02T09:00:00+01:00"),
        ("  Tomorrow   at 9 A.M. ", "2027-03-02T09:00:00+01:00"),
        ("9:15pm tomorrow", "2027-03-02T21:15:00+01:00"),
        ("fri 17:30", "2027-03-05T17:30:00+01:00"),
        ("on Thurs at noon", "2027-03-04T12:00:00+01:00"),
        ("monday 10:00", "2027-03-01T10:00:00+01:00"),
        ("monday 8am", "2027-03-08T08:00:00+01:00"),
        ("next mon 12am", "2027-03-08T00:00:00+01:00"),
        ("tonight 8pm", "2027-03-01T20:00:00+01:00"),
        ("in an hour", "2027-03-01T10:00:00+01:00"),
        ("5th of March 9am", "2027-03-05T09:00:00+01:00"),
        ("2027/03/05 09:00", "2027-03-05T09:00:00+01:00"),
        ("12pm", "2027-03-01T12:00:00+01:00"),
        ("05:30", "2027-03-02T05:30:00+01:00"),
        ("in 90 minutes", "2027-03-01T10:30:00+01:00"),
        ("April 3rd, 8.30am", "2027-04-03T08:30:00+02:00"),
        ("Tue 2 Mar 2027, 09:00", "2027-03-02T09:00:00+01:00"),
        ("2027-07-01 09:00", "2027-07-01T09:00:00+02:00"),
        ("2027-07-01T09:00", "2027-07-01T09:00:00+02:00"),
        ("2027-07-01 9am", "2027-07-01T09:00:00+02:00"),
        ("2027-07-01T09:00:00.5Z", "2027-07-01T11:00:00+02:00"),
        ("2027-10-31T02:30+01:00", "2027-10-31T02:30:00+01:00"),
    ] {
        let when =
            When::future(typed, now, &zone).unwrap_or_else(|error| panic!("{typed}: {error}"));
        assert_eq!(when.exact(&zone), meant, "{typed}");
        assert_eq!(
            When::future(meant, now, &TimeZone::UTC).unwrap(),
            when,
            "{typed}"
        );
    }
}

#[test]
fn a_date_long_gone_means_next_year() {
    let december = "2027-12-20T08:00:00Z".parse().unwrap();
    let when = When::future("5 jan 9am", december, &TimeZone::UTC).unwrap();
    assert_eq!(when.exact(&TimeZone::UTC), "2028-01-05T09:00:00+00:00");
}

#[test]
fn a_doubtful_or_impossible_time_is_explained() {
    let (now, zone) = monday();
    for (typed, said) in [
        (
            "yesterday 9am",
            "Sun 28 Feb 2027, 09:00 (Europe/Berlin) is in the past",
        ),
        ("today 8am", "is in the past"),
        ("27 feb 9am", "is in the past"),
        ("2027-03-28 02:30", "the clocks skip it"),
        (
            "31 oct 02:30",
            "2027-10-31T02:30:00+02:00 for the first or 2027-10-31T02:30:00+01:00 for the second",
        ),
        ("tomorrow", "what time"),
        ("2027-03-05", "what time"),
        ("tomorrow 9", "09:00 or 21:00"),
        ("fri 5:30", "05:30 or 17:30"),
        ("next friday 9am", "5 Mar or 12 Mar"),
        ("3/4 9am", "which is the month"),
        ("wed 2 mar 9am", "2 Mar 2027 is a Tuesday"),
        ("30 feb 9am", "there is no day 30 feb"),
        ("tomorrow 25:00", "there is no time of day 25:00"),
        ("13pm", "there is no time of day"),
        ("2999-01-01 09:00", "more than five years"),
        ("soon", "can't read"),
        ("", "can't read"),
    ] {
        let error = When::future(typed, now, &zone).unwrap_err().to_string();
        assert!(error.contains(said), "{typed}: {error}");
    }
}

#[test]
fn a_time_is_split_from_the_text_after_it() {
    let (now, zone) = monday();
    for (typed, parts) in [
        (
            "tomorrow 9am Hello world",
            Some(("tomorrow 9am", "Hello world")),
        ),
        ("now  Hello\n\nworld", Some(("now", "Hello\n\nworld"))),
        ("fri 17:30\r\n5 things", Some(("fri 17:30", "5 things"))),
        (
            "tomorrow 9am at the office",
            Some(("tomorrow 9am", "at the office")),
        ),
        (
            "tomorrow 9am Friday deals",
            Some(("tomorrow 9am", "Friday deals")),
        ),
        ("in 2 hours 3 tips", Some(("in 2 hours", "3 tips"))),
        ("now\u{3000}こんにちは", Some(("now", "こんにちは"))),
        ("5 tips for you", None),
        ("Hello world", None),
    ] {
        assert_eq!(split(typed, now, &zone), parts, "{typed}");
    }
}

#[test]
fn the_end_of_a_time_is_not_taken_for_text() {
    let (now, zone) = monday();
    let is_refused = |typed| refuse_sequel(typed, split(typed, now, &zone).unwrap().1).is_err();
    for typed in [
        "tomorrow 9am EST Hello",
        "tomorrow 9am America/New_York Hello",
        "tomorrow 9am +02:00 Hello",
        "5pm in 2 days Hello",
        "in 2 days at 9am Hello",
        "in 2 hours and 30 minutes Hello",
        "9am next week Hello",
    ] {
        assert!(is_refused(typed), "{typed}");
    }
    for typed in [
        "tomorrow 9am\nIn 2 days we open",
        "now Estonia is open",
        "now ETA is noon",
        "9am at 5 stores",
    ] {
        assert!(!is_refused(typed), "{typed}");
    }
}
