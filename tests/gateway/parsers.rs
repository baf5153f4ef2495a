//! Our own parsers, on text that is pieced together from their words and from characters that trip
//! parsers up. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer search, or another.

use std::sync::LazyLock;

use assent::{app, comms::Commands};
use assent_adapter::Message;
use assent_base::{clock::parse_duration, text::one_line};
use assent_core::tenancy::{codes::Code, parse_zone};
use assent_gate::{ParsedAnswer, block, quote_if_imitating};
use assent_social::{when, when::When};
use jiff::Timestamp;
use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use crate::support::TestApp;

/// The commands of a node with every pack.
static REGISTRY: LazyLock<Commands> = LazyLock::new(|| {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.block_on(async {
        let world = TestApp::new().await;
        Commands::new(&app::inventory(&world.config, &world.store, &world.node().queue).unwrap())
    })
});

const ODD: [&str; 22] = [
    " ",
    " ",
    " ",
    "\n",
    "\r\n",
    "\t",
    "\u{a0}",
    "\u{feff}",
    "\u{202e}",
    "\u{0}",
    "İ",
    "ß",
    "ﬁ",
    "😀",
    "e\u{301}",
    "。",
    "９",
    ":",
    ",",
    ".",
    "-",
    "99999999999999999999",
];
const ANSWERS: [&str; 12] = [
    "yes",
    "YES",
    "no",
    "stop",
    "please",
    "thanks",
    "はい",
    "👍",
    "1",
    "0",
    "k7mq2xw9ab",
    "!",
];
const COMMANDS: [&str; 10] = [
    "/",
    "!",
    "post",
    "run",
    "help",
    "@",
    "bot",
    "{",
    "}",
    "K7MQ-2XW9",
];
const TIMES: [&str; 28] = [
    "now",
    "in",
    "at",
    "on",
    "next",
    "tomorrow",
    "fri",
    "mar",
    "feb",
    "noon",
    "am",
    "pm",
    "hours",
    "d",
    "T",
    "Z",
    "+",
    "/",
    "0",
    "2",
    "29",
    "31",
    "02:30",
    "23:59:60",
    "2027-03-28",
    "9999-12-31",
    "0000-01-01",
    "[UTC]",
];
const MARKDOWN: [&str; 9] = [
    "Done:",
    "Reply YES to confirm",
    "```",
    "> ",
    "**",
    "[",
    "](",
    ")",
    "|",
];

fn text(words: &'static [&'static str]) -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        6 => select(words).prop_map(str::to_owned),
        3 => Just(" ".to_owned()),
        3 => select(&ODD[..]).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..10).prop_map(|pieces| pieces.concat())
}

fn config() -> ProptestConfig {
    let given = ProptestConfig::default();
    let rng_seed = if matches!(given.rng_seed, RngSeed::Random) {
        RngSeed::Fixed(1)
    } else {
        given.rng_seed
    };
    ProptestConfig {
        cases: given.cases.max(2000),
        rng_seed,
        failure_persistence: None,
        ..given
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn an_answer_reads_the_same_with_space_around_it(typed in text(&ANSWERS)) {
        let reply = ParsedAnswer::parse(&typed);
        prop_assert_eq!(&ParsedAnswer::parse(&format!(" {typed}\r\n")), &reply);
        // A NO's reason is free text, and nothing else is.
        let longer = ParsedAnswer::parse(&format!("{typed} but later"));
        assert!(longer.is_none_or(|reply| reply.reason.is_some()));
    }

    #[test]
    fn a_command_or_a_code_is_read_or_passed_over(typed in text(&COMMANDS)) {
        let message = Message { text: typed.clone(), ..Message::default() };
        assert!(REGISTRY.in_message(&message).is_some() || !REGISTRY.is_known(&typed));
        if let Some(code) = Code::parse(&typed).map(|code| code.to_string()) {
            let again = Code::parse(&code.to_lowercase());
            prop_assert_eq!(again.map(|again| again.to_string()), Some(code));
        }
    }

    #[test]
    fn a_time_that_is_read_is_read_back_from_its_exact_form(
        typed in text(&TIMES),
        zone in select(&["Europe/Berlin", "Australia/Lord_Howe", "America/Santiago"][..]),
    ) {
        let now: Timestamp = "2027-03-01T08:00:00Z".parse().unwrap();
        let zone = parse_zone(zone).unwrap();
        let _ = (parse_duration(&typed), when::day(&typed, now, &zone), when::time_of_day(&typed));
        let _ = When::parse(&typed, now, &zone).map(|read| read.shown(&zone));
        if let Ok(read) = When::future(&typed, now, &zone) {
            assert!(read.instant(now) >= now);
            let exact = read.exact(&zone);
            let again = When::parse(&exact, now, &zone);
            prop_assert_eq!(again.map(|again| again.exact(&zone)).ok(), Some(exact));
        }
        if let Some((time, rest)) = when::split(&typed, now, &zone) {
            assert!(typed.contains(time) && typed.contains(rest));
        }
    }

    #[test]
    fn outside_text_starts_no_line_of_a_prompt_or_a_receipt(typed in text(&MARKDOWN)) {
        assert!(!one_line(&typed).contains(['\n', '\r', '\u{202e}']));
        assert!(block(&typed).lines().skip(1).all(|line| !line.starts_with(char::is_alphanumeric)));
        assert!(!quote_if_imitating(&format!("Done: {typed}")).starts_with("Done:"));
    }
}
