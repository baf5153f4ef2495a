//! The page of brands: the voices that an org writes in.

use assent_base::text::clip;
use assent_gate::ToolResult;
use assent_knowledge::{
    brands,
    brands::{Brand, BrandEdit, Voice},
};
use serde::Serialize;

use super::knowledge;
use crate::{
    admin,
    http::console::{
        form::{Field, capital},
        input::Input,
        parts::*,
        request::{PageRequest, PageResult},
    },
};

const HERE: &str = "/knowledge/brands";
const QUOTED_CHARS: usize = 200;

pub async fn list(request: &PageRequest) -> PageResult {
    let all = brands::all(&mut request.store(), request.org().id).await?;
    let cards: Html = all.iter().map(|brand| brand_card(request, brand)).collect();
    let nothing = empty(
        "No brands yet",
        "An admin adds one, and says how it writes. The agent then writes that way.",
    );
    let add = request
        .form(HERE)
        .primary()
        .fields([Field::text("name", "Name").required()]);
    let add = request.is_admin().then(|| {
        add.fields(voice_fields(&Voice::default()))
            .dialog("Add a brand", "Add")
    });
    let body = if all.is_empty() {
        card(nothing)
    } else {
        block("grid", cards)
    };
    request.show(knowledge::page("Brands").buttons(add), body)
}

fn brand_card(request: &PageRequest, brand: &Brand) -> Html {
    let Voice {
        instructions,
        language,
        platform_instructions,
    } = &brand.voice.0;
    let usual = [
        ("Voice".to_owned(), instructions.as_ref().map(prose).into()),
        ("Language".into(), language.as_ref().into()),
    ];
    let by_platform = platform_instructions
        .iter()
        .map(|(platform, text)| (capital(platform), prose(text)));
    let path = format!("{HERE}/{}", brand.id);
    let edit = request.form(&path).showing(&editable(brand));
    let edit = edit.fields(voice_fields(&brand.voice.0));
    let edit = edit.fields([Field::checkbox("enabled", "It can be used", brand.enabled)]);
    let edit = edit.fields(
        (!brand.is_default).then(|| Field::checkbox("default", "Make it the default", false)),
    );
    let on_platform = request.form(format!("{path}/platform")).fields([
        Field::text("platform", "Platform")
            .required()
            .hint("Such as linkedin or x."),
        Field::area("voice", "How it writes there")
            .hint("Left empty, it writes there as anywhere."),
    ]);
    let mut consequence = format!("{}'s posts stay, with no brand.", brand.name);
    if brand.is_default {
        consequence.push_str(" The agent writes in no brand's voice until another is the default.");
    }
    let buttons = html![
        edit.dialog("Edit", "Save"),
        on_platform.dialog("On one platform", "Save"),
        request
            .form(format!("{path}/remove"))
            .confirm("Remove", consequence),
    ];
    let badges = html![
        brand.is_default.then(|| badge(Tone::Good, "Default")),
        (!brand.enabled).then(|| badge(Tone::Plain, "Disabled"))
    ];
    let inside = html![
        facts(usual.into_iter().chain(by_platform)),
        request.is_admin().then(|| block("row", buttons))
    ];
    section(&brand.name, "", badges, inside)
}

/// What the Edit form puts back.
fn editable(brand: &Brand) -> impl Serialize {
    let voice = &brand.voice.0;
    (&voice.instructions, &voice.language, brand.enabled)
}

async fn find(request: &PageRequest) -> ToolResult<Brand> {
    Ok(brands::find(&mut request.store(), request.org().id, &request.id).await?)
}

fn voice_fields(voice: &Voice) -> [Field; 2] {
    [
        Field::area("voice", "How it writes")
            .maybe(voice.instructions.as_ref())
            .hint("Such as: Plain and dry."),
        Field::text("language", "Language").maybe(voice.language.as_ref()),
    ]
}

fn voice(input: &Input) -> Voice {
    Voice {
        instructions: Some(input.prose("voice")),
        language: Some(input.prose("language")),
        ..Voice::default()
    }
}

pub async fn add(request: &PageRequest) -> PageResult {
    let edit = BrandEdit {
        voice: voice(&request.input),
        ..BrandEdit::default()
    };
    let brand = admin::brands::add(&request.admin(), request.input.need("name")?, edit).await?;
    request.redirect(HERE, format!("Added {}.", brand.name))
}

pub async fn edit(request: &PageRequest) -> PageResult {
    let brand = find(request).await?;
    request.require_unchanged(&editable(&brand))?;
    let input = &request.input;
    let edit = BrandEdit {
        voice: voice(input),
        enabled: Some(input.has("enabled")),
        make_default: input.has("default"),
    };
    change(request, edit).await
}

pub async fn set_platform(request: &PageRequest) -> PageResult {
    let brand = find(request).await?;
    let platform = admin::brands::platform_name(request.input.need("platform")?)?;
    let text = request.input.prose("voice");
    if let Some(older) = brand.voice.0.platform_instructions.get(&platform)
        && *older != text
    {
        let (button, fate) = if text.is_empty() {
            ("Remove", "removed")
        } else {
            ("Replace", "replaced")
        };
        let words = format!(
            "{} has a voice on {platform}: “{}”. It would be {fate}.",
            brand.name,
            clip(older, QUOTED_CHARS)
        );
        if let Some(question) = request.ask_first(button, &words) {
            return question;
        }
    }
    let voice = Voice {
        platform_instructions: [(platform, text)].into(),
        ..Voice::default()
    };
    let edit = BrandEdit {
        voice,
        ..BrandEdit::default()
    };
    change(request, edit).await
}

async fn change(request: &PageRequest, edit: BrandEdit) -> PageResult {
    let brand = admin::brands::edit(&request.admin(), &request.id, edit).await?;
    request.redirect(HERE, format!("Saved {}.", brand.name))
}

pub async fn remove(request: &PageRequest) -> PageResult {
    let brand = admin::brands::remove(&request.admin(), &request.id).await?;
    request.redirect(HERE, format!("Removed {}.", brand.name))
}
