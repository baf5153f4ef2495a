// What cards and the Approvals page say, and what it takes to approve.
/* global document, MouseEvent, MutationObserver */

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { API_KEY } from './doubles.mjs';
import { ANA, BOB, examine, start } from './harness.mjs';

const CAT = { id: 103, name: 'cat' };
const CODE = /\b(?!XXXX)[A-Z2-9]{4}-[A-Z2-9]{4}\b/;

const isModelCall = (url) => url.includes('/chat/completions');
const isToot = (url, body) => url.endsWith('/statuses') && body.status;
const isDeploy = (url, body) => body.method === 'tools/call';
const posting = (type, content) => ({
  tool: 'schedulePostTool',
  args: { socialPost: [{ type, date: 'tomorrow 9am', postsAndComments: [{ content }] }] },
});

function deferred() {
  let resolve;
  const promise = new Promise((done) => (resolve = done));
  return { promise, resolve };
}

/** The second half of a double click, on whatever is now at the middle of `target`. */
async function secondClick(target) {
  await target.hover();
  await target.page().mouse.down({ clickCount: 2 });
  await target.page().mouse.up({ clickCount: 2 });
}

test('cards tell the truth, and only a deliberate click approves', async (t) => {
  const { doubles, assent, set, link, signIn, open } = await start(t);
  await assent('channel', 'add', 'mastodon', ...set({ api_url: doubles.url, access_token: API_KEY }));
  await link(ANA);
  const page = await signIn(ANA);
  const button = (name, on = page) => on.getByRole('button', { name, exact: true });
  const badge = (words, on = page) => on.locator('.badge').getByText(words, { exact: true });
  const idle = () => page.locator('#chat[aria-busy=false]').waitFor();
  const say = async (words) => {
    await idle();
    await page.getByLabel('Message').fill(words);
    await page.keyboard.press('Enter');
  };
  const ask = async (call) => {
    await page.goto('/agents');
    doubles.modelWill(call);
    await say('Please do it');
    await button('Approve').waitFor();
    await idle();
  };
  const api = (method, path, body) => page.evaluate(async (asked) => {
    const headers = { 'x-csrf-token': document.querySelector('meta[name=csrf]').content };
    return (await fetch(asked.path, { method: asked.method, headers, body: JSON.stringify(asked.body) })).text();
  }, { method, path, body });
  const nextHeardByModel = () => new Promise((resolve) => doubles.intercept(isModelCall, (body) => resolve(JSON.stringify(body.messages))));
  /** What the page has sent since, that could answer a request or send a form. */
  const watchAnswers = (on = page) => {
    const sent = [];
    on.on('request', (it) => it.method() === 'POST' && !it.url().includes('/api/') && sent.push(it.url()));
    return sent;
  };

  await t.test('a post says Queued until its network refuses it, and the agent hears of that', async () => {
    const refusal = deferred();
    doubles.intercept(isToot, () => refusal.promise);
    await ask(posting('now', 'We are live.'));
    await button('Approve').click();
    await badge('Queued').waitFor();
    await idle();
    assert.doesNotMatch(await page.locator('#chat').innerText(), /Done/);
    const details = await open((await assent('login', 'ana')).url);
    await details.goto(await page.getByRole('link', { name: 'Details' }).getAttribute('href'));
    await badge('Queued', details).waitFor();

    refusal.resolve({ status: 422, json: { error: 'Validation failed: that word is banned' } });
    for (const shown of [page, details]) {
      await badge('Failed', shown).waitFor();
      assert.match(await shown.locator('main .card').innerText(), /was not published.*banned/);
      assert.doesNotMatch(await shown.locator('main .card').innerText(), /Done/);
    }
    await details.goto('/approvals/history');
    assert.deepEqual(await details.locator('td .badge').allTextContents(), ['Failed']);
    await details.close();
    const heard = nextHeardByModel();
    await say('Did it go out?');
    assert.match(await heard, /was not published.*banned/);
    await idle();
  });

  await t.test('an edit outlasts a reload, and a card that replaces its own', async () => {
    await ask(posting('schedule', 'First words.'));
    await page.getByLabel('Text').fill('My own words.');
    await page.reload();
    await button('Check the edit').waitFor();
    assert.equal(await page.getByLabel('Text').inputValue(), 'My own words.');
    assert.equal(await button('Approve').count(), 0);

    doubles.modelWill(posting('schedule', 'Other words.'));
    await say('Try again');
    await page.getByText('Your edit was not used').waitFor();
    const texts = () => page.getByLabel('Text').evaluateAll((all) => all.map((it) => it.value));
    assert.deepEqual(await texts(), ['My own words.', 'Other words.']);
    await idle();
    await examine(page, 'agent-unused-edit');
    await button('Discard the edit').click();
    assert.deepEqual(await texts(), ['Other words.']);
    await button('Decline').click();
    await badge('Cancelled').waitFor();
  });

  await t.test('Enter in a field, a double click and a click on a button that has just appeared approve nothing', async () => {
    await ask(posting('schedule', 'Some words.'));
    const sent = watchAnswers();
    await page.getByLabel('Date and time').press('Enter');
    await page.getByLabel('Text').fill('Better words.');
    await page.evaluate(() => {
      // As soon as the new card is there, a single click lands on its button.
      new MutationObserver((_, observer) => {
        const approve = document.querySelector('.superseded ~ .parked [data-approves]');
        if (!approve) return;
        observer.disconnect();
        setTimeout(() => (document.title = String(approve.dispatchEvent(new MouseEvent('click', { detail: 1, bubbles: true, cancelable: true })))));
      }).observe(document.querySelector('#log'), { childList: true });
    });
    await button('Check the edit').click();
    await badge('Replaced').waitFor();
    await page.locator('[data-approves]:not([aria-disabled])').waitFor();
    await idle();
    assert.equal(await page.title(), 'false', 'the early click was let through');
    assert.equal(await page.evaluate('document.activeElement.id'), 'message');
    await secondClick(button('Approve'));
    assert.equal(await page.getByText('Your edit was not used').count(), 0);

    await button('Approve').click();
    await badge('Done').waitFor();
    assert.equal(sent.length, 2, 'only the edit and the last click are sent');
    await idle();
  });

  await t.test('a stopped or reloaded answer is kept, on the page and for the model', async () => {
    await page.goto('/agents');
    for (const [words, interrupt] of [['Step one is to', () => button('Stop').click()], ['Step two is to', () => page.reload()]]) {
      const chunk = { choices: [{ index: 0, delta: { role: 'assistant', content: `${words} ` } }] };
      doubles.intercept(isModelCall, () => ({ type: 'text/event-stream', raw: `data: ${JSON.stringify(chunk)}\n\n`, staysOpen: true }));
      await say(`Tell me of ${words.slice(5, 8)}`);
      await page.locator('.draft').getByText(words).waitFor();
      await interrupt();
      await page.locator('.reply').getByText(words).waitFor();
    }
    assert.deepEqual(await page.locator('#log .notice').allTextContents(), ['Stopped.', 'Stopped.']);
    const heard = nextHeardByModel();
    await say('go on');
    assert.match(await heard, /Tell me of one.*Step one is to.*stopped.*Tell me of two.*Step two is to.*go on/);
    await idle();
  });

  await t.test('a card says Running, and then why the agent did not go on', async () => {
    await ask({ tool: 'infra__deploy', args: { service: 'api' } });
    const deployment = deferred();
    doubles.intercept(isDeploy, () => deployment.promise);
    doubles.intercept(isModelCall, () => ({ status: 400, json: { error: { message: 'The model is retired.' } } }));
    await button('Approve').click();
    await badge('Running').waitFor();
    deployment.resolve();
    await page.locator('#log .notice').getByText(/agent stopped after that request.*retired/).waitFor();
    await badge('Done').waitFor();
  });

  await t.test('a long thread offers its earlier entries', async () => {
    const thread = new URL(page.url()).searchParams.get('thread');
    // Each answer to a request that is not there leaves a notice.
    const resume = Array(10).fill({ interruptId: 'none', status: 'cancelled' });
    for (let run = 0; run < 30; run++) await api('POST', '/copilot/agent', { threadId: thread, runId: 'run', messages: [], resume });
    await page.reload();
    await idle();
    assert.equal(await page.locator('#log > *').count(), 300);
    await button('Earlier').press('Enter');
    await badge('Done').waitFor();
    assert.equal(await page.locator('#log > *').first().textContent(), 'Please do it');
    assert.ok(await button('Earlier').isHidden());
  });

  await t.test('on Approvals, a write that fails is redrawn as Failed, and so is one that was decided elsewhere', async () => {
    await ask({ tool: 'infra__deploy', args: { service: 'db' } });
    await page.goto('/approvals');
    const result = { isError: true, content: [{ type: 'text', text: 'The disk is full.' }] };
    doubles.intercept(isDeploy, ({ id }) => ({ json: { jsonrpc: '2.0', id, result } }));
    const sent = watchAnswers();
    await page.locator('[data-approves]:not([aria-disabled])').waitFor();
    await secondClick(button('Approve'));
    await button('Approve').click();
    await badge('Failed').waitFor();
    assert.match(await page.locator('main').innerText(), /disk is full/);
    assert.deepEqual([sent.length, await button('Approve').count(), await badge('Needs a YES').count()], [1, 0, 0]);
    await examine(page, 'approval-failed');
    await page.goBack();
    await page.getByText('Nothing waits for you').waitFor();

    await ask({ tool: 'infra__deploy', args: { service: 'web' } });
    await page.goto('/approvals');
    const [{ id }] = JSON.parse(await api('GET', '/api/v1/approvals')).items;
    await api('POST', `/api/v1/actions/${id}/decline`, {});
    await button('Approve').click();
    await page.getByText('Your answer changed nothing').waitFor();
    await badge('Cancelled').waitFor();
  });

  await t.test('a key that is held down, pressed twice or pressed in a field confirms no dialog', async () => {
    await page.goto('/settings');
    const sent = watchAnswers();
    await button('Unlink').focus();
    await page.keyboard.press('Enter');
    assert.equal(await page.evaluate('document.activeElement.textContent'), 'Cancel');
    await page.keyboard.press('Enter');
    await page.keyboard.down('Enter');
    const remove = button('Unlink', page.getByRole('dialog'));
    await remove.focus();
    await page.keyboard.down('Enter');
    await page.keyboard.up('Enter');
    await secondClick(remove);
    await button('Cancel', page.getByRole('dialog')).click();

    await page.goto('/posts');
    await button('New post').click();
    await page.getByRole('dialog').getByLabel(/^Text/).first().fill('Half a thought');
    await page.getByRole('dialog').getByLabel(/^When/).press('Enter');
    await button('Cancel', page.getByRole('dialog')).click();
    assert.deepEqual(sent, []);
  });

  await t.test('a request names who cannot second it and why, and is offered to an admin who is linked later', async () => {
    await assent('member', 'add', 'bob', '--role', 'admin');
    await assent('policy', 'set', 'infra__*', '--approvals', '2');
    await page.goto('/agents');
    doubles.modelWill({ tool: 'infra__deploy', args: { service: 'billing' } });
    await say('Ship billing');
    await page.locator('#log .call.refused summary').click();
    await page.getByText('no chat account is linked for bob').waitFor();

    // With a code that she made herself, he can second at once.
    await assent('policy', 'remove', 'infra__*');
    const [code] = (await doubles.say(ANA, '/invite bob', CODE)).match(CODE);
    await doubles.say(BOB, code, /Connected/);
    await assent('policy', 'set', 'infra__*', '--approvals', '2');
    await ask({ tool: 'infra__deploy', args: { service: 'billing' } });
    await button('Approve').click();
    await badge('Needs another approval').waitFor();
    await doubles.heard(BOB, /billing[^]*Reply YES/);

    await assent('member', 'add', 'cat', '--role', 'admin');
    const cat = await open((await assent('login', 'cat')).url);
    await cat.goto(await page.getByRole('link', { name: 'Details' }).getAttribute('href'));
    await cat.getByRole('link', { name: 'connect a chat account' }).waitFor();
    await doubles.say(CAT, (await assent('code', 'cat')).code, /Connected/);
    await doubles.heard(CAT, /billing[^]*Reply YES/);
    await cat.goto('/approvals');
    await button('Approve', cat).click();
    await cat.getByText('Nothing waits for you').waitFor();
    assert.deepEqual(doubles.deployed.at(-1), { service: 'billing' });
    await page.reload();
    await badge('Done').waitFor();
  });

  await t.test('with the provider off, past chats are shown and their cards work', async () => {
    await ask(posting('draft', 'For later.'));
    await assent('provider', 'disable', 'openai-compatible');
    const off = page.getByRole('heading', { name: 'switched off' });
    // The gateway sees a command's change within two seconds.
    do await page.goto('/agents');
    while (!(await off.isVisible()));
    await button('Chats').click();
    await page.getByRole('link', { name: 'Please do it' }).first().click();
    await button('Approve').waitFor();
    assert.ok(await page.getByLabel('Message').isHidden());
    await examine(page, 'agent-off');
    await button('Decline').click();
    await badge('Cancelled').waitFor();
  });
});
