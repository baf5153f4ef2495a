//! From Markdown to a [`Document`], without recursion.

use linkify::{LinkFinder, LinkKind};
use pulldown_cmark::{
    CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd, TextMergeStream,
};
use url::Url;

use super::{
    dialect::Style,
    document::{Document, Kind, Span},
    table,
};

/// A longer address is shown as text: as a link it might not fit the smallest message.
const MAX_URL_BYTES: usize = 1500;
const MAX_LANGUAGE_CHARS: usize = 32;
/// One for each level of a list. Deeper levels look like the last.
const BULLETS: [&str; 4] = ["• ", "◦ ", "▪ ", "▫ "];

pub(super) fn parse(source: &str, keeps_tables: bool) -> Document {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut events = TextMergeStream::new(Parser::new_ext(
        source.trim_start_matches('\u{feff}'),
        options,
    ));
    let mut builder = Builder::default();
    while let Some(event) = events.next() {
        match event {
            Event::Start(Tag::Table(_)) if keeps_tables && builder.is_at_top_level() => {
                builder.table(table::with_tabs(&mut events));
            }
            Event::Start(Tag::Table(_)) => {
                for event in table::flatten(&mut events) {
                    builder.add_event(event);
                }
            }
            // CommonMark takes a line that starts like `<!channel>` for HTML, and would leave its
            // markup unread.
            Event::Html(line)
                if line
                    .strip_prefix("<!")
                    .is_some_and(|rest| rest.starts_with(char::is_alphabetic)) =>
            {
                TextMergeStream::new(Parser::new_ext(&format!("\\{line}"), options))
                    .for_each(|e| builder.add_event(e));
            }
            event => builder.add_event(event),
        }
    }
    builder.text.truncate(builder.text.trim_end().len());
    Document {
        text: builder.text,
        spans: builder.spans,
    }
}

#[derive(Default)]
struct Builder {
    text: String,
    spans: Vec<Span>,
    /// The spans not yet closed, outermost first.
    open: Vec<Span>,
    /// What to do at the end of each tag not yet closed.
    endings: Vec<Ending>,
    /// The next number of each open list that has numbers.
    lists: Vec<Option<u64>>,
    /// How many newlines must come before the next text.
    pending_newlines: usize,
    /// Where the text of the latest list item or quote starts.
    block_start: usize,
}

enum Ending {
    Nothing,
    CloseSpan,
    ShowUrl(String),
}

impl Builder {
    fn add_event(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => {
                let ending = self.start(tag);
                self.endings.push(ending);
            }
            Event::End(tag) => self.end(tag),
            Event::Text(text) => self.prose(&text),
            Event::Html(text) | Event::InlineHtml(text) => self.push(&text),
            Event::Code(code) => self.leaf(Kind::Code, &code),
            Event::SoftBreak | Event::HardBreak => self.push("\n"),
            Event::TaskListMarker(done) => self.push(if done { "☑ " } else { "☐ " }),
            Event::Rule => {
                self.paragraph_break();
                self.push("———");
                self.paragraph_break();
            }
            // Not enabled.
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => {}
        }
    }

    fn start(&mut self, tag: Tag<'_>) -> Ending {
        match tag {
            Tag::Strong => return self.open(Kind::Styled(Style::Bold)),
            Tag::Emphasis => return self.open(Kind::Styled(Style::Italic)),
            Tag::Strikethrough => return self.open(Kind::Styled(Style::Strike)),
            Tag::Link {
                link_type: LinkType::Email,
                dest_url,
                ..
            } => return self.link(&format!("mailto:{dest_url}")),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                return self.link(&dest_url);
            }
            Tag::Heading { .. } => {
                self.paragraph_break();
                return self.open(Kind::Styled(Style::Bold));
            }
            Tag::BlockQuote(_) => return self.block(Kind::Quote),
            Tag::CodeBlock(kind) => {
                return self.block(Kind::CodeBlock {
                    language: language(&kind),
                });
            }
            Tag::List(first) => {
                self.paragraph_break();
                self.lists.push(first);
            }
            Tag::Item => self.item(),
            _ => self.paragraph_break(),
        }
        Ending::Nothing
    }

    fn end(&mut self, tag: TagEnd) {
        match self.endings.pop() {
            Some(Ending::CloseSpan) => self.close(),
            Some(Ending::ShowUrl(url)) if !self.text.ends_with(&url) => {
                self.push(&format!(" {url}"))
            }
            _ => {}
        }
        match tag {
            TagEnd::Strong
            | TagEnd::Emphasis
            | TagEnd::Strikethrough
            | TagEnd::Link
            | TagEnd::Image => {}
            TagEnd::List(_) => {
                self.lists.pop();
                self.paragraph_break();
            }
            TagEnd::Item => self.pending_newlines = self.pending_newlines.max(1),
            _ => self.paragraph_break(),
        }
    }

    fn paragraph_break(&mut self) {
        if self.text.len() > self.block_start {
            self.pending_newlines =
                self.pending_newlines
                    .max(if self.lists.is_empty() { 2 } else { 1 });
        }
    }

    fn item(&mut self) {
        let level = self.lists.len().clamp(1, BULLETS.len()) - 1;
        let marker = match self.lists.last_mut() {
            Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
            _ => BULLETS[level].to_owned(),
        };
        self.pending_newlines = self.pending_newlines.max(1);
        self.push(&("  ".repeat(level) + &marker));
        self.block_start = self.text.len();
    }

    fn block(&mut self, kind: Kind) -> Ending {
        self.paragraph_break();
        self.pending_newlines = self.pending_newlines.max(1);
        let ending = self.open(kind);
        self.block_start = self.text.len();
        ending
    }

    fn is_at_top_level(&self) -> bool {
        self.open.is_empty() && self.lists.is_empty()
    }

    fn table(&mut self, events: Vec<Event<'_>>) {
        self.block(Kind::Table);
        for event in events {
            self.add_event(event);
        }
        self.close();
        self.paragraph_break();
    }

    fn link(&mut self, address: &str) -> Ending {
        match safe_url(address) {
            Some(url) if url.len() > MAX_URL_BYTES => Ending::ShowUrl(url),
            Some(url) => self.open(Kind::Link { url, bare: false }),
            None => Ending::Nothing,
        }
    }

    /// Text in which an address may stand bare. As a link, it is neither escaped nor split.
    fn prose(&mut self, text: &str) {
        for piece in LinkFinder::new().kinds(&[LinkKind::Url]).spans(text) {
            let url = piece.kind().and_then(|_| safe_url(piece.as_str()));
            match url.filter(|url| url == piece.as_str() && url.len() <= MAX_URL_BYTES) {
                Some(url) => self.leaf(Kind::Link { url, bare: true }, piece.as_str()),
                None => self.push(piece.as_str()),
            }
        }
    }

    fn leaf(&mut self, kind: Kind, text: &str) {
        let ending = self.open(kind);
        self.push(text);
        if matches!(ending, Ending::CloseSpan) {
            self.close();
        }
    }

    fn open(&mut self, kind: Kind) -> Ending {
        if self
            .open
            .iter()
            .any(|span| span.kind == kind || span.kind.is_leaf())
        {
            return Ending::Nothing;
        }
        self.write_pending_newlines();
        let at = self.text.len();
        self.open.push(Span {
            kind,
            range: at..at,
            children: Vec::new(),
        });
        Ending::CloseSpan
    }

    fn close(&mut self) {
        let Some(mut span) = self.open.pop() else {
            return;
        };
        let words = &self.text[span.range.start..];
        match &mut span.kind {
            Kind::Link { url, bare } if words.trim().is_empty() || words == url => {
                self.text.replace_range(span.range.start.., url);
                *bare = true;
            }
            Kind::CodeBlock { .. } => self
                .text
                .truncate(span.range.start + words.trim_end().len()),
            _ => {}
        }
        span.range.end = self.text.len();
        if !span.range.is_empty() {
            self.open
                .last_mut()
                .map_or(&mut self.spans, |parent| &mut parent.children)
                .push(span);
        }
    }

    fn push(&mut self, text: &str) {
        self.write_pending_newlines();
        match self.open.last().map(|span| &span.kind) {
            Some(Kind::Link { .. } | Kind::Code) => self.text += &text.replace(['\r', '\n'], " "),
            _ => self.text += text,
        }
    }

    fn write_pending_newlines(&mut self) {
        let pending_newlines = std::mem::take(&mut self.pending_newlines);
        if !self.text.is_empty() {
            let written = self
                .text
                .bytes()
                .rev()
                .take(pending_newlines)
                .take_while(|&byte| byte == b'\n')
                .count();
            self.text
                .extend(std::iter::repeat_n('\n', pending_newlines - written));
        }
    }
}

fn language(kind: &CodeBlockKind<'_>) -> String {
    let CodeBlockKind::Fenced(info) = kind else {
        return String::new();
    };
    info.chars()
        .take_while(|&c| c.is_ascii_alphanumeric() || "+#_-".contains(c))
        .take(MAX_LANGUAGE_CHARS)
        .collect()
}

/// The address with whatever could end a link in some dialect percent-encoded, if it is safe to
/// follow.
fn safe_url(address: &str) -> Option<String> {
    let mut url = String::with_capacity(address.len());
    for c in address.trim().chars() {
        if c.is_whitespace() || c.is_control() || "<>\"|\\`".contains(c) {
            url.extend(
                c.encode_utf8(&mut [0; 4])
                    .bytes()
                    .map(|byte| format!("%{byte:02X}")),
            );
        } else {
            url.push(c);
        }
    }
    matches!(Url::parse(&url).ok()?.scheme(), "http" | "https" | "mailto").then_some(url)
}
