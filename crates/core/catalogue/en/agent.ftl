## Why the agent gave no answer, or only part of one

disabled = The agent is turned off on this gateway. Commands still work: try { $prefix }help.
step_limit = I stopped after { $steps } steps without finishing, and changed nothing. Try a smaller request.
deadline = I stopped after { $limit } without finishing, and changed nothing. Try again.
too_large = This does not fit the model's context of { $tokens } tokens. Ask for less at once, or use a larger model.
empty_answer = The model gave an empty answer. Try again.
no_access = I stopped, since { $reason }.
stopped = Stopped.
cut_off = _The model ran out of room, so this answer is cut short._
