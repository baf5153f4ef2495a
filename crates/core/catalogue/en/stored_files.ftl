### Why a file cannot be stored or read. Each is a clause that its caller puts into a sentence.

empty = the file is empty
too_large = a file may have at most { $limit }
details_too_long = a file's folder, tags, description and alt text have { $max } characters each at most
chats_are_full = this org's chats already hold { $limit } of files; older ones expire
no_such_file = there is no file { $name }
removed = { $name } has been removed
not_in_bucket = { $name } is not in this gateway's bucket
not_in_folder = { $name } is not in this gateway's files folder
