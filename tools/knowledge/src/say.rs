//! What the knowledge pack says in chat. The words are in `catalogue/en/knowledge.ftl`.

use std::fmt::Display;

assent_core::messages! {
    from "knowledge.ftl";

    fn add_text(org: &str);
    fn add_web_page(org: &str);
    fn add_file(org: &str);
    fn label_title();
    fn label_text();
    fn label_address();
    fn label_file();
    fn label_opening();
    fn label_replaces();
    fn document_saved(id: &dyn Display);
    fn document_unchanged();
}
