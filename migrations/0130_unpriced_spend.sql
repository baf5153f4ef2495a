-- How many of a row's calls were made at a price that was not known. They add nothing to its cost.
ALTER TABLE ai_spend ADD COLUMN unpriced_calls BIGINT NOT NULL DEFAULT 0;
ALTER TABLE ai_holds ADD COLUMN unpriced_calls BIGINT NOT NULL DEFAULT 0;
-- An estimate, which stays if the call never settles.
ALTER TABLE ai_holds ADD COLUMN input_tokens BIGINT NOT NULL DEFAULT 0;

-- Earlier rows do not say whether a cost of nothing was a price or the lack of one. Only Ollama is known to be free.
UPDATE ai_spend SET unpriced_calls = calls WHERE cost = 0 AND scope <> 'media' AND provider <> 'ollama';

DROP VIEW ai_charges;
CREATE VIEW ai_charges AS
SELECT org_id, day, member, provider, model, scope, calls, input_tokens, output_tokens, cost, unpriced_calls,
    0 AS held_until
FROM ai_spend
UNION ALL
SELECT org_id, day, member, provider, model, scope, 1, input_tokens, 0, cost, unpriced_calls, held_until FROM ai_holds;
