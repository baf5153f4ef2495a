//! Times as they are written in Japanese, and a language that is nothing but its file.

use std::time::Duration;

use assent_base::{
    error::Result,
    language::{Language, Messages},
};
use assent_core::{
    say, spell,
    time::{
        Vocabulary, recurrence,
        when::{self, When},
    },
};
use jiff::{Timestamp, tz::TimeZone};

/// Friday 1 January 2027, 10:00 in Tokyo.
fn friday() -> (Timestamp, TimeZone) {
    let zone = TimeZone::get("Asia/Tokyo").unwrap();
    ("2027-01-01T01:00:00Z".parse().unwrap(), zone)
}

/// Reads a line as `/remind` does, into its local time and its text.
fn reminder(line: &str) -> Result<String> {
    let (now, zone) = friday();
    let (time, text) = when::split(line, now, &zone).unwrap_or((line, ""));
    when::refuse_sequel(line, text)?;
    let at = When::future(time, now, &zone)?.instant(now);
    let local = zone.to_datetime(at);
    Ok(format!("{} {text}", local.strftime("%m-%d %H:%M")))
}

#[test]
fn a_japanese_time_is_read_and_parted_from_its_text() {
    let mut wrong = Vec::new();
    for (typed, meant) in [
        ("明日9時 会議", "01-02 09:00 会議"),
        ("明日9時会議", "01-02 09:00 会議"),
        ("明日の９時に日報を書く", "01-02 09:00 日報を書く"),
        ("明日　９：３０　会議", "01-02 09:30 会議"),
        ("明日九時半に電話", "01-02 09:30 電話"),
        ("10分後 お茶", "01-01 10:10 お茶"),
        ("１０分後にお茶", "01-01 10:10 お茶"),
        ("1時間半後 休憩", "01-01 11:30 休憩"),
        ("午後3時半 おやつ", "01-01 15:30 おやつ"),
        ("今夜8時に電話", "01-01 20:00 電話"),
        ("正午 昼食", "01-01 12:00 昼食"),
        ("1月5日 10:00 初出社", "01-05 10:00 初出社"),
        ("1月5日(火)10時15分初出社", "01-05 10:15 初出社"),
        ("あさって朝7時 ごみ出し", "01-03 07:00 ごみ出し"),
        ("来週月曜 10時 定例", "01-04 10:00 定例"),
        ("次の金曜 15時 定例", "01-08 15:00 定例"),
        ("明日9時 3件の確認", "01-02 09:00 3件の確認"),
        ("明日9時に日曜の予定を聞く", "01-02 09:00 日曜の予定を聞く"),
        ("tomorrow 9am 会議", "01-02 09:00 会議"),
    ] {
        let read = reminder(typed).unwrap_or_else(|error| error.to_string());
        if read != meant {
            wrong.push(format!("{typed}: {read}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_doubtful_japanese_time_is_refused_with_its_cause() {
    let japanese: Language = "ja".parse().unwrap();
    let mut wrong = Vec::new();
    for (typed, cause) in [
        ("3時 会議", "03:00と15:00のどちら"),
        ("明日9時半額セール", "額"),
        ("明日9時前に電話", "前に"),
        ("昨日9時 会議", "過"),
        ("明日 会議", "時"),
        ("1月5日(月) 10:00 会議", "火"),
        ("2月30日 10:00 会議", "ありません"),
    ] {
        let said = reminder(typed).map_err(|error| japanese.show(error));
        if !said.as_ref().is_err_and(|said| said.contains(cause)) {
            wrong.push(format!("{typed}: {said:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_japanese_schedule_is_due_when_its_english_is() {
    let (now, zone) = friday();
    let times = |typed: &str| -> Vec<_> {
        let schedule = recurrence::parse(typed, now, &zone);
        let schedule = schedule.unwrap_or_else(|error| panic!("{typed}: {error}"));
        schedule.upcoming(now, &zone).take(8).collect()
    };
    for (japanese, english) in [
        ("毎週月曜 9:00", "monday 9am"),
        ("毎週月曜日の９時", "monday 9am"),
        ("平日 9時", "weekday 9am"),
        ("毎朝7時半", "day 7:30am"),
        ("毎週月・水・金 18時", "mon wed fri 6pm"),
        ("30分ごと", "30 minutes"),
        ("毎時30分", "30 * * * *"),
        ("毎月1日 10時", "month on the 1st 10am"),
    ] {
        assert_eq!(times(japanese), times(english), "{japanese}");
        let line = format!("{japanese}に報告して");
        let parts = recurrence::split(&line, now);
        assert_eq!(parts, Some((japanese, "報告して")));
    }
}

#[test]
fn a_date_is_written_as_its_languages_file_says() {
    let japanese: Language = "ja".parse().unwrap();
    let (now, zone) = friday();
    let date = japanese.show(spell::instant(now, &zone));
    assert_eq!(date, "2027年1月1日(金) 10:00（Asia/Tokyo）");
}

static GERMAN: Messages = Messages::new(
    "de",
    "\
language-name = Deutsch
language-english_name = German
words-times =
    morgen = tomorrow
    um =
    <hour> uhr = <hour>:00
    <n> minuten = <n> minutes
core-gate-question = Antworte mit JA oder NEIN.
core-time-instant_format = %a, %-d.%-m.%Y, %H:%M
",
);

#[test]
fn a_third_language_needs_only_its_file() {
    let german = Language::of(&GERMAN);
    let (now, zone) = friday();
    assert_eq!(german.name(), "Deutsch");
    assert_eq!(
        german.show(say::gate::question()),
        "Antworte mit JA oder NEIN."
    );
    // A date is written in the languages of `languages/`, and this one is not there.
    let date_format = german.show(say::time::instant_format());
    assert_eq!(date_format, "%a, %-d.%-m.%Y, %H:%M");
    let untranslated = spell::duration(Duration::from_mins(15));
    assert_eq!(german.show(untranslated), "15 minutes");

    let vocabulary = Vocabulary::of(german);
    let english = vocabulary.to_english("Morgen um 9 Uhr").unwrap();
    let time = When::future(&english, now, &zone).unwrap();
    assert_eq!(time.exact(&zone), "2027-01-02T09:00:00+09:00");
    assert_eq!(
        vocabulary.duration("30 Minuten"),
        Some(Duration::from_mins(30))
    );
}
