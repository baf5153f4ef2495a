## The prompt for a paid request

generate_picture = Generate a picture
generate_video = Generate a video
generate_video_from_picture = Generate a video from a picture
generate_audio = Generate audio
generate_avatar = Generate an avatar video
speak_text = Speak a text
transcribe_recording = Transcribe a recording
upscale_picture = Upscale a picture
remove_background = Remove a picture's background
repaint_picture = Repaint part of a picture
label_prompt = Prompt
label_provider = With
label_cost = Cost
label_folder = Folder
estimated_cost = about { $cost }
picture_cap_reached = { $org } has a budget of { $cap } pictures a month, and has made { $made } in this one
video_cap_reached = { $org } has a budget of { $cap } videos a month, and has made { $made } in this one

## Receipts

file_with_id = { $file }, id { $id }
files_made =
    { $more ->
        [0] { $file }, id { $id }
       *[other] { $file }, id { $id }, and { $more } more
    }
job_under_way_in_chat = Media job { $job } is under way. The result will arrive here.
job_under_way = Media job { $job } is under way. mediaJobStatus follows it.
picture_late = media job { $job } is still under way; its picture will arrive later
work_under_way = Media job { $job } is under way.
work_ready = Media job { $job } is ready, and its result is among the files.
work_failed = Media job { $job } failed: { $cause }
job_ready = Ready, from media job { $job }: { $files }.
job_failed =
    Failed: media job { $job }, { $request }
    Cause: { $cause }
no_result = { $provider } gave no result: { $cause }.
no_result_maybe_billed = { $provider } gave no result: { $cause }. It may have billed for the job.

## Importing a file

import_file = Copy a file into the library
label_from = From
label_credit = Credit
stock_credit = { $author }, on { $library }
import_failed = it was not copied: { $cause }

## The designer

draw_design = Draw a design
change_design = Change a design
label_name = Name
label_canvas = Canvas
label_text = Text
label_picture = Picture
canvas = { $width } × { $height } on { $background }, { $elements } elements
picture_joins_library = { $file }, which joins the library
design_drawn = { $file }, id { $id }, of design { $design }
design_changed_meanwhile = someone else changed the design meanwhile
