import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';

import { API_KEY, BOT_TOKEN } from './doubles.mjs';
import { ANA, examine, fill, start } from './harness.mjs';

/** Stands before the doubles. It notes each key, takes any, and answers with `status` while that is set. */
async function startRelay(t, doubles) {
  const relay = { url: '', status: 0, lastKey: '' };
  const server = createServer(async (request, response) => {
    const body = (await text(request)) || undefined;
    relay.lastKey = request.headers.authorization;
    if (relay.status) return void response.writeHead(relay.status).end();
    const answer = await fetch(doubles.url + request.url, { method: request.method, body, headers: { authorization: `Bearer ${API_KEY}` } });
    response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') }).end(await answer.text());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  relay.url = `http://127.0.0.1:${server.address().port}`;
  return relay;
}

test('the settings', async (t) => {
  const { doubles, errors, assent, set, link, open, signIn } = await start(t);
  const relay = await startRelay(t, doubles);
  await link(ANA);
  await assent('provider', 'add', 'openai-compatible', ...set({ base_url: `${relay.url}/v1`, api_key: 'first' }));
  // She is an admin, and not the operator.
  const page = await signIn(ANA);
  const operator = await open((await assent('login', 'ana', '--operator')).url);

  const button = (name, within = page) => within.getByRole('button', { name, exact: true });
  const row = (words, on = page) => on.getByRole('row').filter({ hasText: words }).first();
  const notice = (words, on = page) => on.locator('span.notice').filter({ hasText: words }).waitFor();
  /** Waits for a form's refusal or question, which the browser also logs. */
  const objection = async (words, on = page) => {
    const alert = on.getByRole('alert').filter({ hasText: /\w/ });
    assert.match(await alert.innerText(), words);
    assert.match(errors.pop(), /status of 4(09|22)/);
    return alert;
  };
  const agree = async (words, on = page) => button('Replace', await objection(words, on)).click();
  const inDialog = async (path, opener, fields, submit, within = page) => {
    await page.goto(path);
    await button(opener, within).click();
    await fill(page, fields, submit);
  };
  const provider = async () => (await assent('provider', 'list'))[0];
  const PROVIDER = '/settings/ai/providers/openai-compatible';

  await t.test('an admin replaces the key of a provider on a private address, and cannot move it', async () => {
    await page.goto(PROVIDER);
    await page.getByRole('link', { name: 'Replace credentials' }).click();
    assert.equal(await page.getByLabel('Base URL').inputValue(), `${relay.url}/v1`);
    await examine(page, 'replace-credentials');
    await fill(page, { 'Base URL': `${doubles.url}/v1`, 'API key': API_KEY }, 'Replace');
    await objection(/not a public address/);
    await fill(page, { 'Base URL': `${relay.url}/v1`, 'API key': 'second' }, 'Replace');
    await notice('Replaced the credentials of openai-compatible');
    assert.equal(relay.lastKey, 'Bearer second');

    await assent('provider', 'add', 'ollama', '--model', 'small', '--no-check', ...set({ base_url: relay.url }));
    await page.goto('/settings/ai/new?kind=ollama&name=ollama');
    assert.ok(await page.getByLabel('Base URL').isVisible());
    assert.equal(await page.getByLabel('Base URL').inputValue(), relay.url);
    await assent('provider', 'remove', 'ollama');
  });

  await t.test('a second provider of a kind asks before it replaces the first, and Enter does not answer', async () => {
    await page.goto('/settings/ai/new?kind=openai-compatible');
    await fill(page, { 'Base URL': `${relay.url}/v1`, 'API key': 'third' }, 'Check and add');
    await objection(/A provider named openai-compatible exists/);
    await examine(page, 'question');
    await Promise.all([page.waitForEvent('console'), page.getByLabel('API key').press('Enter')]);
    await page.locator('form[aria-busy=false]').waitFor();
    assert.equal(relay.lastKey, 'Bearer second');
    await button('Replace', await objection(/exists/)).press('Enter');
    await notice('Replaced the credentials');
    assert.equal(relay.lastKey, 'Bearer third');

    await operator.goto('/settings/media/new?kind=stability-ai');
    await fill(operator, { 'API key': 'first', 'Base URL': relay.url }, 'Add');
    await notice('Added', operator);
    await page.goto('/settings/media/new?kind=stability-ai');
    await fill(page, { 'API key': 'second' }, 'Add');
    await agree(/is set up already/);
    await notice('Replaced the credentials');
  });

  await t.test('new credentials leave a provider off', async () => {
    await assent('provider', 'disable', 'openai-compatible');
    await page.goto('/settings/ai/new?kind=openai-compatible&name=openai-compatible');
    await fill(page, { 'API key': 'fourth' }, 'Replace');
    await notice('It is still off');
    assert.equal((await provider()).state, 'off');
    await assent('provider', 'enable', 'openai-compatible');

    await page.goto('/settings/media/providers/stability-ai');
    await button('Switch off').click();
    await page.getByRole('link', { name: 'Models' }).click();
    await page.getByRole('link', { name: 'Replace credentials' }).click();
    assert.equal(await page.getByLabel('Base URL').inputValue(), relay.url);
    await fill(page, { 'API key': 'third' }, 'Replace');
    await notice('It is still off');
    await button('Switch on').waitFor();
  });

  await t.test('the operator is told that a bot exists, and whom it serves', async () => {
    await operator.goto('/settings/bots/new?kind=telegram');
    await fill(operator, { Token: BOT_TOKEN, 'API URL': `${doubles.url}/telegram` }, 'Check and add');
    await agree(/A bot named telegram exists, and serves every org/, operator);
    await notice('which still serves every org', operator);
  });

  await t.test('one failed check shows in the health of a provider, and one that passes clears it', async () => {
    await page.goto('/settings/ai');
    for (const [status, health] of [[404, /Failing\s+It has no such model/], [401, /Failing\s+It refused the credentials/], [0, /\bOn\b/]]) {
      relay.status = status;
      await button('Check').click();
      await notice(status ? new RegExp(`The check failed.*${status}`) : 'answered');
      assert.match(await row('scripted').innerText(), health);
      if (status === 401) await examine(page, 'provider-failing');
    }
  });

  await t.test('a guardrail keeps its patterns while it is off', async () => {
    await assent('guardrail', 'set', 'output', 'block', '--pattern', 'falcon', '--pattern', 'kite');
    const change = (action) => inDialog('/settings/guardrails', 'Change', { 'On a find': action }, 'Save', row('What the model says'));
    await change('');
    await notice('Saved');
    assert.deepEqual(await assent('guardrail', 'list'), []);
    await change('redact');
    await notice('Saved');
    assert.deepEqual((await assent('guardrail', 'list')).map(({ action, patterns }) => [action, patterns]), [['redact', ['falcon', 'kite']]]);
  });

  await t.test('the only admin cannot unlink themselves', async () => {
    await inDialog('/settings', 'Unlink', {}, 'Unlink');
    await objection(/is the only admin of Acme/);
    assert.equal((await assent('link', 'list')).length, 1);
    assert.equal((await page.reload()).status(), 200);
  });

  await t.test('an MCP server keeps its choices of tools, with a new header or when it is added again', async () => {
    await assent('mcp', 'add', 'infra', '--url', `${relay.url}/mcp`, '--except', 'status', '--read-only', 'deploy');
    const assertKept = async (on) => {
      assert.match(await row('infra__deploy', on).innerText(), /Runs unasked/);
      assert.equal(await on.getByText('infra__status').count(), 0);
    };
    await inDialog('/settings/mcp/infra', 'Replace credentials', { Header: 'Authorization: Bearer new' }, 'Replace');
    await notice('Replaced the credentials of infra');
    assert.equal(relay.lastKey, 'Bearer new');
    await assertKept(page);

    await operator.goto('/settings/mcp');
    await button('Add a server', operator).click();
    await fill(operator, { Name: 'infra', Address: `${relay.url}/mcp`, Header: 'Authorization: Bearer newer' }, 'Check and add');
    await agree(/A server named infra exists/, operator);
    await notice('Replaced infra', operator);
    await assertKept(operator);
  });

  await t.test('a server that fails its check is shown as down until it answers', async () => {
    relay.status = 503;
    await button('Check now').click();
    await notice('is down');
    await examine(page, 'server-down');
    await page.goto('/settings/mcp');
    assert.match(await row('infra').innerText(), /Down\s+Since/);
    relay.status = 0;
    await page.goto('/settings/mcp/infra');
    await button('Check now').click();
    await page.getByText('Up when last asked').waitFor();
  });

  await t.test('Add warns of the policy that it would replace, and an emptied wait is cleared', async () => {
    await assent('policy', 'set', 'infra__*', '--wait', '5m', '--standing', '1h');
    await inDialog('/settings/policy', 'Add a policy', { Tools: 'infra__*', 'People who': '1' }, 'Add');
    const replace = button('Replace', await objection(/There is a policy for infra__\*.*5 minutes/));
    // axe passes over text that has exactly the colour of its ground.
    assert.notEqual(...(await replace.evaluate((it) => ['color', 'backgroundColor'].map((key) => it.ownerDocument.defaultView.getComputedStyle(it)[key]))));
    await examine(page, 'question-in-dialog');
    await inDialog('/settings/policy', 'Edit', { 'How long it waits': '' }, 'Save');
    await notice('Saved the policy');
    assert.deepEqual((await assent('policy', 'list')).map((it) => [it.wait_seconds, it.standing_seconds]), [[null, 3600]]);
  });

  await t.test('a form does not undo what was changed after it was shown', async () => {
    await page.goto('/settings/policy');
    await assent('policy', 'set', 'infra__*', '--callers', 'admin');
    await button('Edit').click();
    await fill(page, { 'How long it waits': '9m' }, 'Save');
    await objection(/has changed since it was shown/);
    assert.equal((await assent('policy', 'list'))[0].callers, 'admins');
  });

  await t.test('a first cap with no amount names the fields, and a provider keeps its own alert', async () => {
    await inDialog('/settings/budgets', 'Set a cap', {}, 'Save');
    await objection(/^A budget needs an amount, in US dollars a day or US dollars a month\.$/);
    await fill(page, { For: 'openai-compatible', 'US dollars a day': '5', 'Tell the admins': '50' }, 'Save');
    await notice('Saved the cap');
    await inDialog('/settings/budgets', 'Set a cap', { For: 'openai-compatible', 'US dollars a day': '7' }, 'Save');
    await notice('Saved the cap');
    assert.match(await row('$7.00').innerText(), /50%/);
  });

  await t.test('a new prompt under a used name asks first', async () => {
    await assent('prompt', 'set', 'weekly', 'The old text');
    await inDialog('/settings/prompts', 'Save a prompt', { Name: 'Weekly', Text: 'The new text' }, 'Save');
    const question = await objection(/exists.*The old text/);
    assert.equal((await assent('prompt', 'show', 'weekly')).text, 'The old text');
    await button('Replace', question).click();
    await notice('Saved');
    assert.equal((await assent('prompt', 'show', 'weekly')).text, 'The new text');
  });

  await t.test('Bedrock with no keys names the fields', async () => {
    await operator.goto('/settings/ai/new?kind=bedrock');
    await fill(operator, { Region: 'eu-central-1', 'Base URL': relay.url }, 'Check and add');
    await objection(/needs “Access key ID” and “Secret access key”, or “API key”/, operator);
  });

  await t.test('a new channel posts in the daytime, and one that is off names its page', async () => {
    await assent('channel', 'add', 'feed');
    await inDialog('/posts', 'New post', { Text: 'Hello' }, 'Confirm');
    await notice(/(09|13|17):00/);
    await page.goto('/posts');
    await assent('channel', 'disable', 'feed');
    await button('New post').click();
    await fill(page, { Text: 'Hello again' }, 'Confirm');
    await objection(/is disabled; see Settings › Channels\.$/);
  });

  await t.test('an org may have a comma in its name', async () => {
    await operator.goto('/setup/org');
    await fill(operator, { "The org's name": 'Globex, Inc.', 'Your name': 'hank' }, 'Create the org');
    await notice('Created Globex, Inc.', operator);
  });

  await t.test('someone who is in two orgs switches between them, by keyboard', async () => {
    await page.goto('/account');
    assert.equal(await page.getByText('Your other orgs').count(), 0);
    await assent('member', 'add', 'annie', '--org', 'Globex, Inc.', '--role', 'viewer');
    await doubles.say(ANA, (await assent('code', 'annie', '--org', 'Globex, Inc.')).code, /Connected/);
    await page.reload();
    await examine(page, 'org-switcher');
    await button('Switch to Globex, Inc.').press('Enter');
    await page.getByRole('link', { name: 'viewer in Globex, Inc.' }).click();
    await button('Switch to Acme').click();
    await page.getByRole('link', { name: 'admin in Acme' }).waitFor();
  });
});
