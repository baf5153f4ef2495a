## The prompt for adding a document

add_text = Add a text to { $org }'s knowledge, for every member to find
add_web_page = Add a web page to { $org }'s knowledge, for every member to find
add_file = Add a file to { $org }'s knowledge, for every member to find
label_title = Title
label_text = Text
label_address = Address
label_file = File
label_opening = It starts
label_replaces = It replaces

## Its receipt

document_saved = Document { $id }
document_unchanged = It has not changed since it was added
