### What a file that cannot be read is, and how to save it so that it can be. Each is a clause that
### its caller puts into a sentence.

is_old_word = it is an old Word document; save it as .docx or PDF
is_spreadsheet = it is a spreadsheet; save each sheet as “CSV UTF-8”, or export it as PDF
is_presentation = it is a presentation; export it as PDF
is_open_document = it is an OpenDocument text; save it as .docx or PDF
is_pages = it is a Pages document; export it as Word or PDF
is_rich_text = it is a rich text (RTF) document; save it as .docx, PDF or plain text
is_google_shortcut = it is only a shortcut to Google Drive; download the document as .docx, PDF or CSV
is_web_archive = it is a web archive; save the page as HTML only, or give its address
is_mail = it is an email; print it to PDF, or save it as plain text
is_book = it is an e-book; convert it to PDF or plain text
is_picture = it is a picture; have its text recognised (OCR), and save that as PDF or plain text
is_recording = it is a recording; save a transcript of it as plain text
is_archive = it is an archive; unpack it, and use the files in it
is_keynote = it is a Keynote presentation; export it as PDF
is_locked = it is locked with a password, or is in the old Word format; save it as .docx, with no password
is_old_office = it is in an old Microsoft Office format; save it as .docx or PDF
is_other_encoding = it is text, but not UTF-8; save it with the encoding UTF-8 (in Excel, as “CSV UTF-8”)
is_unknown = it is not text, nor a document of a known kind; export it as PDF, .docx or plain text
