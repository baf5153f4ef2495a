//! What is said when a model cannot be asked, a provider fails, a budget runs low, or a guardrail
//! finds something.

use std::fmt::Display;

use crate::catalogue::{Phrase, Words};

crate::messages! {
    from "ai.ftl";

    fn off(org: &str, org_argument: &str);
    fn provider_disabled(provider: &str);
    fn no_embedding_model();
    fn model_lacks_tools(model: &str);
    fn too_long(model: &str, tokens: usize, context: u32);

    fn breaker_open(provider: &str);
    fn no_answer(provider: &str, cause: &str);

    fn cause_credentials_refused(status: u32, detail: &str);
    fn cause_out_of_credit(status: u32, detail: &str);
    fn cause_filtered(detail: &str);
    fn cause_declined(reason: &str);
    fn cause_malformed_call();
    fn cause_http_status(status: u32, detail: &str);
    fn cause_unreachable(detail: &dyn Display);
    fn cause_connection_broke(detail: &dyn Display);
    fn cause_broke_off(detail: &str);
    fn cause_broke_off_unexplained();
    fn cause_malformed();
    fn cause_unfinished();
    fn cause_too_large(mebibytes: usize);
    fn cause_silent(duration: &dyn Display);
    fn cause_wrong_vector_count(vectors: usize, texts: usize);
    fn cause_aws_cannot_sign();
    fn cause_google_sign_in(cause: impl Words);
    fn cause_google_silent();
    fn cause_google_no_token();
    fn cause_google_cannot_sign();

    fn org_budget(period: &dyn Display);
    fn provider_budget(period: &dyn Display, provider: &str);
    fn instance_budget(period: &dyn Display);
    fn progress(spent: &dyn Display, limit: &dyn Display);
    fn progress_with_unpriced(spent: &dyn Display, limit: &dyn Display);
    fn unpriced_calls(calls: i64);
    fn cost_plus_unpriced(cost: &dyn Display, unpriced: Phrase);
    fn daily_budget_spent(budget: &str, progress: &str);
    fn monthly_budget_spent(budget: &str, progress: &str);
    fn budget_all_reserved(budget: &str);
    fn price_unknown(model: &str, provider: &str, org_argument: &str);
    fn alert_near_cap(budget: &str, percent: u32, progress: &str);
    fn alert_at_cap(budget: &str, progress: &str);
    fn alert_latest_call(provider: &str);

    fn guardrail_blocked_message(found: impl Words);
    fn guardrail_blocked_answer(found: impl Words);
    fn guardrail_blocked_action(found: impl Words);
    fn guardrail_warns_of_message(found: impl Words);
    fn guardrail_warns_of_result(found: impl Words);
    fn guardrail_warns_of_answer(found: impl Words);
    fn guardrail_warns_of_action(found: impl Words);

    fn found_private_key();
    fn found_api_key();
    fn found_aws_key();
    fn found_chat_token();
    fn found_signed_token();
    fn found_password_in_address();
    fn found_password_or_token();
    fn found_random_string();
    fn found_card_number();
    fn found_bank_account();
    fn found_social_security_number();
    fn found_email_address();
    fn found_phone_number();
    fn found_ip_address();
    fn found_prompt_injection();
    fn found_forbidden_by_org();
}
