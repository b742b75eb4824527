//! Files. A row's name, extension and media type agree.

use super::web::slug;
use crate::core::value::Value;
use crate::items::Suits::{Number, Text};
use crate::items::{Cue, Item, Maker};

/// Each as its extension and its media type.
const FORMATS: [(&str, &str); 8] = [
    ("jpg", "image/jpeg"),
    ("pdf", "application/pdf"),
    ("png", "image/png"),
    ("txt", "text/plain"),
    ("csv", "text/csv"),
    ("json", "application/json"),
    ("mp4", "video/mp4"),
    ("mp3", "audio/mpeg"),
];

#[rustfmt::skip]
pub static ITEMS: &[Item] = &[
    Item::new("path", "The path of a file or a folder", Text, |maker| Value::text(format!("/files/{}", slug(maker))))
        .called("path|directory|folder|dir|mailbox")
        .reads(&[Cue::Title]).personal(),
    Item::new("file_name", "The name of a file", Text, |maker| Value::text(format!("{}.{}", slug(maker), format(maker).0)))
        .called("file|filename|attachment, file|attachment|upload name")
        .reads(&[Cue::Title]).personal(),
    Item::new("image_file", "The name of a picture's file", Text, |maker| Value::text(format!("{}.{}", slug(maker), maker.stream.pick(&["jpg", "jpg", "png"]))))
        .called("image|photo|picture|avatar|logo|thumbnail|rendition file|filename|original, image|photo|picture|avatar|logo file name")
        .reads(&[Cue::Title]).personal(),
    Item::new("document_file", "The name of a document's file", Text, |maker| Value::text(format!("{}.pdf", slug(maker))))
        .called("document|invoice|contract|report|pdf file|filename, document|invoice|contract|report file name")
        .reads(&[Cue::Title]).personal(),
    Item::new("file_extension", "The end of a file's name", Text, |maker| Value::text(format(maker).0))
        .called("ext, file extension|suffix|format")
        .category(),
    Item::new("media_type", "A MIME type", Text, |maker| Value::text(format(maker).1))
        .called("mime|mimetype, mime|content|media|thumbnail type")
        .category(),
    Item::new("bytes", "A size in bytes", Number, |maker| maker.amount(200_000.0, 1.5, 0))
        .called("size|bytes|filesize|kb|mb, file size, content|media length"),
];

fn format(maker: &Maker) -> (&'static str, &'static str) {
    let drawn = *maker.row.named("format").stream().pick_skewed(&FORMATS);
    maker.serial.map_or(drawn, |serial| FORMATS[serial as usize % FORMATS.len()])
}
