//! What a file that cannot be read is, and how to save it so that it can be.

crate::messages! {
    from "file_kinds.ftl";
    fn is_old_word();
    fn is_spreadsheet();
    fn is_presentation();
    fn is_open_document();
    fn is_pages();
    fn is_rich_text();
    fn is_google_shortcut();
    fn is_web_archive();
    fn is_mail();
    fn is_book();
    fn is_picture();
    fn is_recording();
    fn is_archive();
    fn is_keynote();
    fn is_locked();
    fn is_old_office();
    fn is_other_encoding();
    fn is_unknown();
}
