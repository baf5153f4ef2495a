//! The property check of rendering and splitting, for any dialect.

use assent_adapter::{OUTPUT_GUTTER, Part, Text};
use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngAlgorithm, TestCaseResult, TestRng, TestRunner},
};

use crate::double::Shown;

/// Characters of several code points, or of two UTF-16 units.
const CLUSTERS: [&str; 4] = ["👩‍👩‍👧‍👦", "🇯🇵", "e\u{301}", "𠮷"];
/// What some dialect takes for markup.
const TRAPS: [&str; 26] = [
    "*a*",
    "**",
    "_b_",
    "__",
    "~c~",
    "~~",
    "`d`",
    "```",
    "||",
    "\\",
    "\\n",
    "<b>",
    "</b>",
    "&amp;",
    "a<b && c>d",
    "\n# ",
    "\n> ",
    "\n- ",
    "\n1. ",
    "[e](f)",
    "<@1>",
    ":tada:",
    "{g}",
    "\"",
    "\n",
    "https://example.com/a_b_c?d=1&e=*",
];

/// Puts generated texts, the same on every run, through `render`, and has `read` look at each part
/// as the platform would. Every part must be accepted; no word may be lost or moved; no character,
/// link or line of code may be cut; code must stay code; and plain text must be shown as it is.
pub fn check_rendering(
    render: impl Fn(&Text) -> Vec<Part>,
    read: impl Fn(&Part) -> Result<Shown, String>,
) {
    let show = |text: Text| -> Result<Vec<Shown>, TestCaseError> {
        let parts = render(&text);
        prop_assert!(
            parts.len() > 3 || parts == render(&text),
            "the same text gave other parts"
        );
        let refused =
            |part: &Part, why| TestCaseError::fail(format!("refused ({why}): {:?}", part.markup));
        parts
            .iter()
            .map(|part| read(part).map_err(|why| refused(part, why)))
            .collect()
    };
    run(vec(block(), 1..6), |blocks| {
        let document = Document::of(&blocks);
        document.check(&show(Text::Markdown(document.source.clone()))?)
    });
    let token = prop_oneof![
        select(&TRAPS[..]),
        select(&CLUSTERS[..]),
        Just(" "),
        Just("word")
    ];
    run(
        (vec(token.clone(), 0..40), prop_oneof![Just(1), 1..60_usize]),
        |(tokens, times)| {
            let printed = format!("w1x {} w2x", tokens.concat().repeat(times));
            let lines = printed.replace('\n', &format!("\n{OUTPUT_GUTTER}"));
            let source = format!("Done: w0x\n{OUTPUT_GUTTER}{lines}\nThe log is w3x.");
            check_output(&show(Text::WithOutput(source))?)
        },
    );
    run(
        (
            vec(token, 0..40),
            prop_oneof![3 => Just(1), 1 => 1..400_usize],
        ),
        |(tokens, times)| {
            let source = format!("start {} end", tokens.concat().repeat(times));
            check_plain(&source, &show(Text::Plain(source.clone()))?)
        },
    );
}

fn run<S: Strategy>(inputs: S, property: impl Fn(S::Value) -> TestCaseResult) {
    let config = Config {
        cases: 32,
        max_shrink_iters: 200,
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    if let Err(failure) = runner.run(&inputs, property) {
        panic!("{failure}");
    }
}

/// Whatever was printed, its first and last words are in the block, and the words around it are
/// not. With no blocks, each line of it keeps its gutter.
fn check_output(shown: &[Shown]) -> TestCaseResult {
    let text: String = shown.iter().map(|part| part.text.as_str()).collect();
    prop_assert_eq!(numbered_words(&text), [0, 1, 2, 3]);
    let code: Option<String> = shown.iter().map(|part| part.code.as_deref()).collect();
    match code {
        Some(code) => prop_assert_eq!(numbered_words(&code), [1, 2]),
        None => {
            let first_line = format!("\n{OUTPUT_GUTTER}w1x");
            prop_assert!(shown.len() > 1 || text.contains(&first_line));
        }
    }
    Ok(())
}

/// Only the white space at a split may go.
fn check_plain(source: &str, shown: &[Shown]) -> TestCaseResult {
    let mut rest = source;
    for part in shown {
        let after = rest.trim_start().strip_prefix(part.text.trim());
        rest = after.ok_or_else(|| {
            TestCaseError::fail(format!("plain text was shown as {:?}", part.text))
        })?;
        prop_assert!(
            part.links.iter().all(|link| part.text.contains(link)),
            "plain text hides a link"
        );
    }
    prop_assert_eq!(rest, "", "the end was lost");
    check_clusters(source, shown)
}

fn check_clusters(source: &str, shown: &[Shown]) -> TestCaseResult {
    for cluster in CLUSTERS {
        let whole: usize = shown
            .iter()
            .map(|part| part.text.matches(cluster).count())
            .sum();
        prop_assert_eq!(
            whole,
            source.matches(cluster).count(),
            "{} was cut or lost",
            cluster
        );
    }
    Ok(())
}

/// Every `w12x` in a text, in order.
pub(crate) fn numbered_words(text: &str) -> Vec<usize> {
    text.split('w')
        .skip(1)
        .filter_map(|rest| rest.split_once('x')?.0.parse().ok())
        .collect()
}

#[derive(Clone, Debug)]
enum Block {
    /// These spans, this many times over.
    Paragraph(Vec<Span>, usize),
    Heading(Vec<Span>),
    Quote(Vec<Span>, usize),
    List {
        marker: &'static str,
        item: Vec<Span>,
        items: usize,
    },
    Code {
        lines: usize,
    },
    Table {
        rows: usize,
    },
    /// One character many times, with no space to split at.
    Run(&'static str, usize),
}

#[derive(Clone, Debug)]
enum Span {
    /// A word between these marks.
    Word(&'static str),
    Literal(&'static str),
    Link,
    Address,
}

fn block() -> impl Strategy<Value = Block> {
    let spans = || {
        let span = prop_oneof![
            4 => select(&["", "", "**", "*", "~~", "`", "***"][..]).prop_map(Span::Word),
            1 => select(&CLUSTERS[..])
                .prop_map(Span::Literal),
            1 => select(&["a < b", "R&D", "2 * 3", "snake_case", "<kit@example.org>"][..])
                .prop_map(Span::Literal),
            1 => Just(Span::Link),
            1 => Just(Span::Address),
        ];
        vec(span, 1..8)
    };
    let size = || prop_oneof![4 => 1..4_usize, 3 => 1..150_usize, 1 => 500..1200_usize];
    prop_oneof![
        3 => (spans(), size()).prop_map(|(spans, times)| Block::Paragraph(spans, times)),
        1 => spans().prop_map(Block::Heading),
        1 => (spans(), size()).prop_map(|(spans, times)| Block::Quote(spans, times)),
        1 => (select(&["-", "1."][..]), spans(), size())
            .prop_map(|(marker, item, items)| Block::List { marker, item, items }),
        2 => size().prop_map(|lines| Block::Code { lines }),
        1 => size().prop_map(|rows| Block::Table { rows }),
        1 => (select(&CLUSTERS[..]), size())
            .prop_map(|(cluster, times)| Block::Run(cluster, times * 4)),
    ]
}

/// Markdown, and what must survive of it.
#[derive(Default)]
struct Document {
    source: String,
    words: usize,
    links: Vec<String>,
    code: Vec<String>,
}

impl Document {
    fn of(blocks: &[Block]) -> Self {
        let mut document = Self::default();
        for block in blocks {
            let written = document.block(block);
            document.source += &format!("{}\n\n", written.trim_end());
        }
        document
    }

    fn block(&mut self, block: &Block) -> String {
        match block {
            Block::Paragraph(spans, times) => self.spans(spans, *times),
            Block::Heading(spans) => format!("## {}", self.spans(spans, 1)),
            Block::Quote(spans, times) => format!("> {}", self.spans(spans, *times)),
            Block::List {
                marker,
                item,
                items,
            } => (0..*items)
                .map(|_| format!("{marker} {}\n", self.spans(item, 1)))
                .collect(),
            Block::Code { lines } => {
                let lines: Vec<_> = (0..*lines)
                    .map(|_| format!("if (a < {} && *b) {{ c_d_e(); }}", self.word()))
                    .collect();
                self.code.extend_from_slice(&lines);
                format!("```js\n{}\n```", lines.join("\n"))
            }
            Block::Table { rows } => {
                let rows: String = (0..*rows)
                    .map(|_| format!("| {} | {} |\n", self.word(), self.word()))
                    .collect();
                format!("| Service | State |\n|---|---|\n{rows}")
            }
            Block::Run(cluster, times) => cluster.repeat(*times),
        }
    }

    fn spans(&mut self, spans: &[Span], times: usize) -> String {
        let written = spans
            .iter()
            .cycle()
            .take(spans.len() * times)
            .map(|span| match span {
                Span::Word(mark) => format!("{mark}{}{mark} ", self.word()),
                Span::Literal(literal) => format!("{literal} "),
                Span::Link => format!("[{} {}]({}) ", self.word(), self.word(), self.link()),
                Span::Address => format!("{} ", self.link()),
            });
        written.collect()
    }

    fn word(&mut self) -> String {
        self.words += 1;
        format!("w{}x", self.words)
    }

    fn link(&mut self) -> String {
        let link = format!("https://example.com/run_book/{}?a=1&b=2", self.links.len());
        self.links.push(link.clone());
        link
    }

    fn check(&self, shown: &[Shown]) -> TestCaseResult {
        let words: Vec<_> = shown
            .iter()
            .flat_map(|part| numbered_words(&part.text))
            .collect();
        let astray = (1..=self.words).find(|word| words.get(word - 1) != Some(word));
        prop_assert_eq!(astray, None, "this word was lost, cut or moved");
        prop_assert_eq!(words.len(), self.words, "words were repeated");

        let all = |of: fn(&Shown) -> String| shown.iter().map(of).collect::<Vec<_>>().join("\n");
        let text = all(|part| part.text.clone());
        let targets = all(|part| part.links.join("\n"));
        let mut text_left = text.as_str();
        let mut targets_left = targets.as_str();
        for link in &self.links {
            let whole = skip_past(&mut targets_left, link) || skip_past(&mut text_left, link);
            prop_assert!(whole, "the link {link} was cut or lost");
        }

        let code = all(|part| part.code.clone().unwrap_or_else(|| part.text.clone()));
        let mut code_left = code.as_str();
        for line in &self.code {
            prop_assert!(
                skip_past(&mut code_left, line),
                "the line {line:?} was cut, or left its code block"
            );
        }
        check_clusters(&self.source, shown)
    }
}

fn skip_past(text: &mut &str, wanted: &str) -> bool {
    text.split_once(wanted)
        .map(|(_, rest)| *text = rest)
        .is_some()
}
