//! The designer, judged by the pixels that it draws. With `DESIGNS=folder` they are also written
//! there, to look at.

use assent_core::{files::Origin, tenancy::Role};
use assent_testkit::{
    doubles::media::png,
    world::{Person, QUESTION, assert_says},
};
use resvg::tiny_skia::{Color, Paint, Pixmap, Rect, Transform};
use serde_json::{Value, json};

use crate::support::TestApp;

const WHITE: [u8; 3] = [255; 3];

impl TestApp {
    /// Returns the design's id, and the drawing that came to the chat.
    async fn design(&self, person: &Person, args: Value) -> (String, Pixmap) {
        assert_says(
            &self.say_yes_to(person, "designerDesign", args).await,
            &["Done:"],
        );
        let sent = self.chat.state().files.pop().unwrap();
        if let Some(folder) = std::env::var_os("DESIGNS") {
            std::fs::write(std::path::Path::new(&folder).join(&sent.name), &sent.bytes).unwrap();
        }
        let Some(Origin::Designed { design_id }) = self.stored_file(&sent.name).await.0.origin.0
        else {
            panic!()
        };
        (design_id, Pixmap::decode_png(&sent.bytes).unwrap())
    }
}

fn at(drawing: &Pixmap, x: u32, y: u32) -> [u8; 3] {
    let pixel = drawing.pixel(x, y).unwrap();
    [pixel.red(), pixel.green(), pixel.blue()]
}

/// Left, top, right and bottom of all that has `colour`.
fn bounds(drawing: &Pixmap, colour: [u8; 3]) -> [u32; 4] {
    let places = (0..drawing.height()).flat_map(|y| (0..drawing.width()).map(move |x| (x, y)));
    let inked = places.filter(|(x, y)| at(drawing, *x, *y) == colour);
    inked.fold([u32::MAX, u32::MAX, 0, 0], |[l, t, r, b], (x, y)| {
        [l.min(x), t.min(y), r.max(x), b.max(y)]
    })
}

/// Blue above, and yellow below.
fn beach() -> Vec<u8> {
    let mut picture = Pixmap::new(60, 40).unwrap();
    let mut sand = Paint::default();
    picture.fill(Color::from_rgba8(90, 160, 220, 255));
    sand.set_color_rgba8(230, 200, 120, 255);
    picture.fill_rect(
        Rect::from_xywh(0.0, 26.0, 60.0, 14.0).unwrap(),
        &sand,
        Transform::identity(),
        None,
    );
    picture.encode_png().unwrap()
}

#[tokio::test]
async fn text_pictures_and_shapes_are_drawn_in_their_boxes() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.store_file("dot.png", &png()).await;
    let text = "</text><rect width=\"999\"/> & many more words than fit\r\nat this size";
    let elements = json!([
        { "type": "rect", "x": 0, "y": 0, "width": 100, "height": 100, "color": "#00F" },
        { "type": "ellipse", "x": 0, "y": 100, "width": 100, "height": 100, "color": " 00FF00" },
        { "type": "image", "x": 50, "y": 50, "width": 80, "height": 40, "file": "Dot.png" },
        {
            "type": "text",
            "x": 150,
            "y": 20,
            "width": 230,
            "height": 160,
            "text": text,
            "size": 90,
            "color": "#000",
        },
    ]);
    let (id, drawing) = world
        .design(
            &ana,
            json!({ "doc": { "width": 400, "height": 200, "elements": elements } }),
        )
        .await;
    assert_eq!(
        [
            at(&drawing, 10, 10),
            at(&drawing, 50, 150),
            at(&drawing, 2, 198)
        ],
        [[0, 0, 255], [0, 255, 0], WHITE]
    );
    assert_eq!(bounds(&drawing, [255, 0, 0]), [50, 50, 129, 89]);
    let [left, top, right, bottom] = bounds(&drawing, [0; 3]);
    assert!(
        left >= 150 && top >= 20 && (330..380).contains(&right) && (120..180).contains(&bottom),
        "{right} {bottom}"
    );

    let (same, changed) = world
        .design(
            &ana,
            json!({ "designId": id, "doc": { "background": "#ff0" } }),
        )
        .await;
    assert_eq!(
        (same, at(&changed, 2, 198), at(&changed, 10, 10)),
        (id, [255, 255, 0], [0, 0, 255])
    );
}

#[tokio::test]
async fn each_template_is_drawn_at_each_size_and_keeps_its_fields() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.store_file("beach.png", &beach()).await;
    for (template, title, subtitle, ink) in [
        (
            "announcement",
            "Version 2 is out, and it is twice as fast",
            "Upgrade today. Nothing else changes.",
            WHITE,
        ),
        (
            "quote",
            "Nothing runs until someone says yes, and that is why we let it near production.",
            "A customer",
            [29, 35, 32],
        ),
        (
            "photo",
            "Summer hours start on Monday",
            "“We’re here until four” — Привет, Γεια, €5",
            WHITE,
        ),
    ] {
        let image = (template == "photo").then_some("beach.png");
        let fields =
            json!({ "title": title, "subtitle": subtitle, "label": "example.org", "image": image });
        let mut args = json!({
            "templateId": template,
            "fields": fields,
            "name": format!("{template} square"),
        });
        for (size, next) in [
            ((1080, 1080), "portrait"),
            ((1080, 1350), "story"),
            ((1080, 1920), "landscape"),
            ((1200, 630), ""),
        ] {
            let (id, drawing) = world.design(&ana, args).await;
            let [left, top, right, bottom] = bounds(&drawing, ink);
            assert_eq!((drawing.width(), drawing.height()), size);
            assert!(
                left >= 86
                    && top >= 50
                    && (500..size.0 - 86).contains(&right)
                    && bottom < size.1 - 30,
                "{template} {size:?}"
            );
            args = json!({
                "designId": id,
                "fields": { "format": next },
                "name": format!("{template} {next}"),
            });
        }
    }
}

#[tokio::test]
async fn what_cannot_be_drawn_is_refused_before_the_prompt() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let mut huge = png();
    huge[16..24].copy_from_slice(&[0, 0, 0x80, 0, 0, 0, 0x80, 0]);
    world.store_file("huge.png", &huge).await;
    world.store_file("logo.svg", b"<svg/>").await;
    let one = |change: Value| {
        let mut element = json!({ "type": "text", "x": 0, "y": 0, "width": 200, "height": 60 });
        element
            .as_object_mut()
            .unwrap()
            .extend(change.as_object().cloned().unwrap());
        json!({ "doc": { "elements": [element] } })
    };
    for (args, refusal) in [
        (json!({}), "1 to 60 elements"),
        (json!({ "designId": "a2bcdefghj" }), "there is no design"),
        (
            json!({ "templateId": "photo", "fields": { "title": "x" } }),
            "needs fields.image",
        ),
        (
            json!({ "templateId": "quote", "fields": { "title": "x" }, "doc": { "width": 90000 } }),
            "16 to 4096",
        ),
        (one(json!({ "text": "Hello 世界" })), "has no 世"),
        (one(json!({ "text": "a\u{1}" })), "has no ⟨U+0001⟩"),
        (one(json!({ "text": "word ".repeat(300) })), "does not fit"),
        (
            one(json!({ "text": "x", "color": "red\"/><image" })),
            "not a colour",
        ),
        (one(json!({ "text": "x", "size": 1e30 })), "sizes are from"),
        (one(json!({ "type": "image" })), "needs `file`"),
        (
            one(json!({ "type": "image", "file": "huge.png" })),
            "over 40 million pixels",
        ),
        (
            one(json!({ "type": "image", "file": "logo.svg" })),
            "no PNG, JPEG or WebP",
        ),
    ] {
        let answer = world
            .say(&ana, &format!("/run designerDesign {args}"))
            .await;
        assert!(
            answer.contains(refusal) && !answer.contains(QUESTION),
            "{args}: {answer}"
        );
    }
}

#[tokio::test]
async fn a_photo_that_was_taken_sideways_is_drawn_upright() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    // An eXIf chunk with orientation 6: turn it clockwise.
    let tags =
        hex::decode("0000001a655849664d4d002a00000008000101120003000000010006000000000000d6674b69")
            .unwrap();
    let photo = beach();
    world
        .store_file("beach.png", &[&photo[..33], &tags, &photo[33..]].concat())
        .await;
    let elements = json!([{
        "type": "image",
        "x": 0,
        "y": 0,
        "width": 80,
        "height": 120,
        "file": "beach.png",
    }]);
    let (_, drawing) = world
        .design(
            &ana,
            json!({ "doc": { "width": 120, "height": 120, "elements": elements } }),
        )
        .await;
    assert_eq!(
        [
            at(&drawing, 5, 10),
            at(&drawing, 70, 110),
            at(&drawing, 90, 60)
        ],
        [[230, 200, 120], [90, 160, 220], WHITE]
    );
}

#[tokio::test]
async fn what_a_doc_changed_over_a_template_outlasts_a_change_of_its_words() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let doc = json!({ "width": 1100, "background": "#102030" });
    let args = json!({
        "templateId": "announcement",
        "fields": { "title": "One" },
        "doc": doc,
        "name": "first",
    });
    let (id, _) = world.design(&ana, args).await;

    let (_, reworded) = world
        .design(
            &ana,
            json!({ "designId": id, "fields": { "title": "Two" }, "name": "second" }),
        )
        .await;
    assert_eq!(
        (reworded.width(), at(&reworded, 2, 1000)),
        (1100, [0x10, 0x20, 0x30])
    );
    let fields = json!({ "color": "#405060", "format": "square" });
    let (_, restyled) = world
        .design(
            &ana,
            json!({ "designId": id, "fields": fields, "name": "third" }),
        )
        .await;
    assert_eq!(
        (restyled.width(), at(&restyled, 2, 1000)),
        (1080, [0x40, 0x50, 0x60])
    );
}
