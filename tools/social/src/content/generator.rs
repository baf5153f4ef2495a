//! `runGenerator`: a post or a thread from the org's own knowledge, hook first.

use std::{cmp::Reverse, ops::RangeInclusive};

use assent_ai::{CallScope, Request};
use assent_base::error::Result;
use assent_core::{catalogue::Phrase, files::FileId};
use assent_gate::{
    Caller, Done, Effect, Output, Permit, Prepare, Prepared, Preview, Read, RemoteWrite, Spec,
    Tool, ToolError, ToolResult, parse_args, typed,
};
use assent_knowledge::{SearchHit, ai_tool_error, brands, brands::Brand};
use assent_media::PictureEstimate;
use async_trait::async_trait;
use futures::future::join_all;
use jiff::Timestamp;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    ContentServices,
    writer::{Writer, WritingTask},
};
use crate::{
    channels, posts, say,
    tools::{names, results::OffsetTime},
};

const LEAST_RESEARCH_CHARS: usize = 10;
const SHORT_CHARS: usize = 200;
const MAX_ITEMS: usize = 10;

const HOOK: &str = "\
            Write the opening line of a social media post on `request`: fresh, specific, one \
    sentence, in the `person` given. Take facts from `research`. Answer with JSON alone: \
    {\"hook\": \"…\"}";
const BODY: &str = "\
            Write a social media post on `request` that opens with `hook`, in the `person` \
    given. Take facts from `research`. It has `items` items, which are read as a thread if there \
    are several, each of at most `maxCharacters` if that is given. Answer with JSON alone: \
    {\"content\": [\"the first item\"]}";
const PICTURES: &str = "\
            Add \"pictures\" to it: for each item, a description of a picture to go with it, \
    with no brand's name and no lettering.";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Args {
    /// What to write about
    research: String,
    format: Format,
    tone: Tone,
    /// Also make a picture for each item
    is_picture: Option<bool>,
    brand_id: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    OneShort,
    OneLong,
    ThreadShort,
    ThreadLong,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Tone {
    Personal,
    Company,
}

/// The result of `runGenerator`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GeneratedPost {
    /// The post, and then its follow-ups.
    pub content: Vec<String>,
    /// One for each item if pictures were asked for, with `None` where making it failed.
    pub picture_file_ids: Vec<Option<FileId>>,
    pub picture_errors: Vec<String>,
    /// The first free posting time of any channel.
    pub suggested_date: Option<OffsetTime>,
    pub sources: Vec<CitedSource>,
    /// What guardrails warned of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// A document or a post that the writer was shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CitedSource {
    pub source_type: String,
    pub source_id: String,
    pub title: String,
    pub url: Option<String>,
}

#[derive(Deserialize)]
struct Hook {
    hook: String,
}

#[derive(Deserialize)]
struct Body {
    content: Vec<String>,
    #[serde(default)]
    pictures: Vec<String>,
}

impl Args {
    fn parse(args: &Value) -> ToolResult<Self> {
        let args: Self = parse_args(args)?;
        if args.research.trim().chars().count() < LEAST_RESEARCH_CHARS {
            return Err(ToolError::invalid(format!(
                "research must have {LEAST_RESEARCH_CHARS} characters or more"
            )));
        }
        Ok(args)
    }

    fn wants_pictures(&self) -> bool {
        self.is_picture == Some(true)
    }
}

impl Format {
    fn headline(self) -> Phrase {
        match self {
            Self::OneShort => say::write_short_post(),
            Self::OneLong => say::write_long_post(),
            Self::ThreadShort => say::write_short_thread(),
            Self::ThreadLong => say::write_long_thread(),
        }
    }

    fn items(self) -> RangeInclusive<usize> {
        match self {
            Self::OneShort | Self::OneLong => 1..=1,
            Self::ThreadShort | Self::ThreadLong => 2..=MAX_ITEMS,
        }
    }

    fn items_in_words(self) -> String {
        match self.items().into_inner() {
            (_, 1) => "exactly 1".to_owned(),
            (least, most) => format!("{least} to {most}"),
        }
    }

    fn max_chars(self) -> Option<usize> {
        matches!(self, Self::OneShort | Self::ThreadShort).then_some(SHORT_CHARS)
    }

    fn check_length(self, what: &str, text: &str) -> Result<(), String> {
        match (text.trim().chars().count(), self.max_chars()) {
            (0, _) => Err(format!("{what} is empty")),
            (length, Some(limit)) if length > limit => {
                Err(format!("{what} has {length} characters, over {limit}"))
            }
            _ => Ok(()),
        }
    }

    fn check(self, body: &Body) -> Result<(), String> {
        if !self.items().contains(&body.content.len()) {
            return Err(format!(
                "its items number {}, and must be {}",
                body.content.len(),
                self.items_in_words()
            ));
        }
        (1..)
            .zip(&body.content)
            .try_for_each(|(n, item)| self.check_length(&format!("item {n}"), item))
    }
}

impl Tone {
    fn person(self) -> &'static str {
        match self {
            Self::Personal => "first person",
            Self::Company => "third person",
        }
    }
}

pub(super) fn tool(content: &ContentServices) -> Result<Tool> {
    let about = "Write a post or thread from the team's knowledge, with its sources and a free \
                 date. Only pictures need a YES.";
    let effect = Effect::Remote(Box::new(Generator(content.clone())));
    Tool::new(
        Spec::of::<Args>(names::RUN_GENERATOR, assent_knowledge::CONTENT, about),
        effect,
    )
}

struct Generator(ContentServices);

#[async_trait]
impl Prepare for Generator {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let Self(content) = self;
        let mut args = Args::parse(&args)?;
        // Fails now, and not after the YES, if AI is off.
        content
            .ai
            .capacity(&Request::new(
                &caller.member.org,
                None,
                CallScope::Generator,
                &[],
            ))
            .await
            .map_err(ai_tool_error)?;
        let mut preview =
            Preview::new(args.format.headline()).field(say::label_about(), &args.research);

        let most = *args.format.items().end();
        let PictureEstimate {
            provider,
            model,
            cost,
        } = content.media.estimate_pictures(caller, most as u32).await?;
        preview = preview.field(
            say::label_pictures(),
            say::pictures_up_to(most, &provider, &model),
        );
        preview = preview.field(say::label_their_cost(), say::cost_up_to(&cost));
        let version = Some(format!("{provider} {model} {cost}"));
        preview = preview.field(say::label_in_the(), args.tone.person());
        if let Some(brand) =
            brands::choose(&mut &content.store, caller.org(), args.brand_id.as_deref()).await?
        {
            args.brand_id = Some(brand.id.into());
            preview = preview.field(say::label_brand(), brand.name);
        }
        Ok(Prepared {
            args: json!(args),
            preview,
            version,
            undoable: false,
        })
    }
}

#[async_trait]
impl Read for Generator {
    fn is_model_written(&self) -> bool {
        true
    }

    async fn read(&self, caller: &Caller, args: Value, _: &Output) -> ToolResult<Value> {
        let post = self.generate(caller, &Args::parse(&args)?, None).await?;
        typed::to_json(&post)
    }
}

#[async_trait]
impl RemoteWrite for Generator {
    async fn run(&self, permit: Permit<'_>) -> ToolResult<Done> {
        let post = self
            .generate(permit.caller(), &permit.args()?, Some(&permit))
            .await?;
        let paragraphs = [&post.picture_errors[..], &post.content[..]].concat();
        Ok(Done::of(&post)?.with_note(paragraphs.join("\n\n")))
    }

    fn as_read(&self, args: &Value) -> Option<&dyn Read> {
        (args.is_object() && args["isPicture"] != true).then_some(self)
    }
}

impl Generator {
    /// Only pictures need the permit.
    async fn generate(
        &self,
        caller: &Caller,
        args: &Args,
        permit: Option<&Permit<'_>>,
    ) -> ToolResult<GeneratedPost> {
        let Self(content) = self;
        let member = &caller.member;
        let request = args.research.trim();
        let brand =
            brands::choose(&mut &content.store, caller.org(), args.brand_id.as_deref()).await?;
        let all_brands = brands::all(&mut &content.store, caller.org()).await?;
        let date = self
            .first_free_time(caller)
            .await?
            .map(|at| OffsetTime::new(at, member.zone()));
        let (examples, research) = tokio::join!(
            content.examples(member, request),
            content.search_passages(member, request, None)
        );
        let passages: Vec<_> = research.iter().map(|hit| &hit.text).collect();
        let material = json!({
            "request": request,
            "person": args.tone.person(),
            "brand": brand.as_ref().map(Brand::profile),
            "examples": examples,
            "research": passages,
            "maxCharacters": args.format.max_chars(),
        });
        let mut writer = content.writer(member);
        let body = write(&mut writer, args, material).await?;

        let mut picture_file_ids = Vec::new();
        let mut picture_errors = Vec::new();
        if let Some(permit) = permit {
            let scenes: Vec<_> = body
                .pictures
                .iter()
                .map(|scene| without_names(scene, &all_brands))
                .collect();
            let making = scenes
                .iter()
                .map(|scene| content.media.make_picture(permit, scene));
            for (number, made) in (1..).zip(join_all(making).await) {
                picture_file_ids.push(made.as_ref().ok().map(|file| file.id));
                if let Err(error) = made {
                    picture_errors.push(say::no_picture(number, &error).to_string());
                }
            }
        }
        Ok(GeneratedPost {
            content: body
                .content
                .iter()
                .map(|item| item.trim().to_owned())
                .collect(),
            picture_file_ids,
            picture_errors,
            suggested_date: date,
            sources: sources(&research),
            warnings: writer.into_warnings(),
        })
    }

    async fn first_free_time(&self, caller: &Caller) -> Result<Option<Timestamp>> {
        let mut store = &self.0.store;
        let mut times = Vec::new();
        for channel in channels::all(&mut store, caller.org()).await? {
            if !channel.disabled && !channel.posting_times.0.is_empty() {
                times.push(
                    posts::next_free_time(&mut store, &channel, &caller.member.org.timezone)
                        .await?,
                );
            }
        }
        Ok(times.into_iter().min())
    }
}

async fn write(writer: &mut Writer<'_>, args: &Args, mut material: Value) -> ToolResult<Body> {
    let format = args.format;
    let scope = CallScope::Generator;
    let task = WritingTask {
        role: "the hook's writer",
        scope,
        instructions: HOOK,
        material: &material,
    };
    let Hook { hook } = writer
        .json(task, |it: &Hook| format.check_length("the hook", &it.hook))
        .await?;
    material["hook"] = json!(hook);
    material["items"] = json!(format.items_in_words());

    let instructions = &if args.wants_pictures() {
        format!("{BODY}\n{PICTURES}")
    } else {
        BODY.to_owned()
    };
    let check = |body: &Body| {
        if args.wants_pictures() && body.pictures.len() != body.content.len() {
            return Err("`pictures` must have one entry for each item".to_owned());
        }
        format.check(body)
    };
    let task = WritingTask {
        role: "the post's writer",
        scope,
        instructions,
        material: &material,
    };
    let mut body = writer.json(task, check).await?;
    if !args.wants_pictures() {
        body.pictures.clear();
    }
    Ok(body)
}

/// Removes brands' names from a picture's description, since an image model would try to draw their
/// logos.
fn without_names(scene: &str, brands: &[Brand]) -> String {
    let mut names: Vec<_> = brands
        .iter()
        .map(|brand| regex::escape(&brand.name))
        .collect();
    names.sort_by_key(|name| Reverse(name.len()));
    let any = Regex::new(&format!(r"(?i)\b(?:{})\b(?:['’]s)? ?", names.join("|")))
        .ok()
        .filter(|_| !names.is_empty());
    any.map_or(scene.into(), |any| any.replace_all(scene, ""))
        .trim()
        .to_owned()
}

/// Each source that the writer was shown, once.
fn sources(research: &[SearchHit]) -> Vec<CitedSource> {
    let mut sources = Vec::new();
    for hit in research {
        let source = CitedSource {
            source_type: hit.source_type.to_string(),
            source_id: hit.source_id.clone(),
            title: hit.title.clone(),
            url: hit.url.clone(),
        };
        if !sources.contains(&source) {
            sources.push(source);
        }
    }
    sources
}
