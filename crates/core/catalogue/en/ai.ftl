## Why no model can be asked

off = AI is off: { $org } has no model provider. To turn it on, run `assent provider add openai --org { $org_argument }` (or anthropic, google, ollama and more).
provider_disabled = AI is off: the provider { $provider } is switched off. To turn it on, run `assent provider enable { $provider }`.
no_embedding_model = There is no embedding model. Name one in the AI settings, or with `assent provider set NAME --embedding-model MODEL`.
model_lacks_tools = The model { $model } cannot call tools, so it cannot run the agent.
too_long = This is too long for the model { $model }: about { $tokens } tokens, where it takes { $context } with its answer.

## A provider fails

breaker_open = The model provider { $provider } keeps failing, so it is being left alone. Try again in half a minute.
no_answer = The model provider { $provider } gave no answer: { $cause }.

## The causes that complete `no_answer`

cause_credentials_refused = it refused the credentials ({ $status }: { $detail })
cause_out_of_credit = its account has no credit left ({ $status }: { $detail })
cause_filtered = its filter stopped this request ({ $detail })
cause_declined = the model declined, or a filter stopped it ({ $reason })
cause_malformed_call = the model wrote a tool call that cannot be read
cause_http_status = it answered { $status }: { $detail }
cause_unreachable = it cannot be reached ({ $detail })
cause_connection_broke = the connection broke ({ $detail })
cause_broke_off = it broke off: { $detail }
cause_broke_off_unexplained = it broke off: no reason was given
cause_malformed = its answer is not in the form that this kind of provider uses
cause_unfinished = its answer ended unfinished
cause_too_large = its answer passed { $mebibytes } MiB
cause_silent = it said nothing for { $duration }
cause_wrong_vector_count = it gave { $vectors } vectors for { $texts } texts
cause_aws_cannot_sign = a request cannot be signed with these AWS keys
cause_google_sign_in = signing in to Google failed: { $cause }
cause_google_silent = it gave no answer
cause_google_no_token = it gave no token
cause_google_cannot_sign = its key cannot sign

## Budgets. A `$period` is `daily` or `monthly`

org_budget = { $period } AI budget
provider_budget = { $period } AI budget for { $provider }
instance_budget = { $period } AI budget for all orgs together
progress = { $spent } of { $limit }
progress_with_unpriced = { $spent }, out of { $limit }
unpriced_calls =
    { $calls ->
        [one] 1 call at an unknown price
       *[other] { $calls } calls at an unknown price
    }
cost_plus_unpriced = { $cost } plus { $unpriced }
daily_budget_spent = The { $budget } has too little left for this: { $progress } is spent. It starts again tomorrow; commands and approvals still work.
monthly_budget_spent = The { $budget } has too little left for this: { $progress } is spent. It starts again next month; commands and approvals still work.
budget_all_reserved = Requests under way have reserved what is left of the { $budget }. Try again shortly.
price_unknown = There is an AI budget, and the price of { $model } is not known, so it cannot be used. To set it, in US dollars per million tokens, run `assent provider set { $provider } --org { $org_argument } --for { $model } --input-price N --output-price N`.
alert_near_cap = The { $budget } has reached { $percent }%: { $progress } is spent.
alert_at_cap = The { $budget } has reached its cap: { $progress } is spent.
alert_latest_call = The latest call was to { $provider }.

## Guardrails

guardrail_blocked_message = A guardrail kept your message from the model: it seems to hold { $found }.
guardrail_blocked_answer = A guardrail stopped the answer: it seems to hold { $found }.
guardrail_blocked_action = A guardrail stopped this action: it seems to hold { $found }.
guardrail_warns_of_message = Your message seems to hold { $found }.
guardrail_warns_of_result = A tool's result seems to hold { $found }.
guardrail_warns_of_answer = A guardrail found what seems to be { $found } in the answer.
guardrail_warns_of_action = A guardrail found what seems to be { $found } in this action.

## What a guardrail can find

found_private_key = a private key
found_api_key = an API key
found_aws_key = an AWS key
found_chat_token = a chat token
found_signed_token = a signed token
found_password_in_address = a password in an address
found_password_or_token = a password or token
found_random_string = a long random string
found_card_number = a card number
found_bank_account = a bank account
found_social_security_number = a social security number
found_email_address = an email address
found_phone_number = a phone number
found_ip_address = an IP address
found_prompt_injection = a prompt injection
found_forbidden_by_org = something that the org forbids
