//! What the media pack says in chat. The words are in `catalogue/en/media.ftl`.

use std::fmt::Display;

use assent_core::catalogue::Words;

assent_core::messages! {
    from "media.ftl";

    fn generate_picture();
    fn generate_video();
    fn generate_video_from_picture();
    fn generate_audio();
    fn generate_avatar();
    fn speak_text();
    fn transcribe_recording();
    fn upscale_picture();
    fn remove_background();
    fn repaint_picture();
    fn label_prompt();
    fn label_provider();
    fn label_cost();
    fn label_folder();
    fn estimated_cost(cost: &dyn Display);
    fn picture_cap_reached(org: &str, cap: u32, made: u32);
    fn video_cap_reached(org: &str, cap: u32, made: u32);
    fn file_with_id(file: &dyn Display, id: &dyn Display);
    fn files_made(file: &dyn Display, id: &dyn Display, more: usize);
    fn job_under_way_in_chat(job: &dyn Display);
    fn job_under_way(job: &dyn Display);
    fn picture_late(job: &dyn Display);
    fn work_under_way(job: &dyn Display);
    fn work_ready(job: &dyn Display);
    fn work_failed(job: &dyn Display, cause: &str);
    fn job_ready(job: &dyn Display, files: impl Words);
    fn job_failed(job: &dyn Display, request: impl Words, cause: impl Words);
    fn no_result(provider: &str, cause: &str);
    fn no_result_maybe_billed(provider: &str, cause: &str);
    fn import_file();
    fn label_from();
    fn label_credit();
    fn stock_credit(author: &str, library: &str);
    fn import_failed(cause: &str);
    fn draw_design();
    fn change_design();
    fn label_name();
    fn label_canvas();
    fn label_text();
    fn label_picture();
    fn canvas(width: u32, height: u32, background: &str, elements: usize);
    fn picture_joins_library(file: &dyn Display);
    fn design_drawn(file: &dyn Display, id: &dyn Display, design: &dyn Display);
    fn design_changed_meanwhile();
}
