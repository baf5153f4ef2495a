### A tool's preview, which runs before its prompt.

label = Preview
too_long = the preview printed over { $limit } KB, which is more than a prompt can show
failed =
    the preview of { $tool } failed: { $cause }
    { $output }
