import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';

import { API_KEY } from './doubles.mjs';
import { ANA, BOB, examine, fill, start } from './harness.mjs';

const PICTURE = Buffer.from('iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC', 'base64');

test('every page that a link leads to is accessible, fits a phone and logs no error', async (t) => {
  const { folder, doubles, assent, set, link, open } = await start(t);
  await link(ANA);
  await link(BOB, 'member');
  await assent('channel', 'add', 'mastodon', ...set({ api_url: doubles.url, access_token: API_KEY }));
  await assent('provider', 'set', 'openai-compatible', '--input-price', '3', '--output-price', '15');
  await assent('budget', 'set', '--daily', '1', '--monthly', '20');
  await assent('policy', 'set', 'infra__*', '--approvals', '2');
  await assent('token', 'create', 'ana', '--name', 'Release script');
  const page = await open((await assent('login', 'ana', '--operator')).url);
  const make = async (path, opener, fields, button) => {
    await page.goto(path);
    await page.getByRole('button', { name: opener }).click();
    await fill(page, fields, button);
    await page.locator('.notice.good').waitFor();
  };

  await page.goto('/files');
  await page.getByRole('button', { name: 'Upload' }).click();
  await page.getByRole('dialog').getByLabel(/^File/).setInputFiles({ name: 'banner.png', mimeType: 'image/png', buffer: PICTURE });
  await fill(page, { 'What it shows': 'A red banner' }, 'Upload');
  await page.getByText('Added banner.png').waitFor();
  await make('/campaigns', 'New campaign', { Name: 'Spring launch', About: 'The 2.0 release.', 'Goal: posts': '6' }, 'Create');
  await make('/knowledge', 'Add a page or a text', { Text: 'A refund takes five working days.', Title: 'Refunds' }, 'Add');
  await make('/knowledge/brands', 'Add a brand', { Name: 'Acme', 'How it writes': 'Plain and dry. No exclamation marks.' }, 'Add');
  const [Campaign, Picture] = [{ label: 'Spring launch' }, { label: 'banner.png' }];
  await make('/posts', 'New post', { Text: 'Version 2.0 is out, with offline mode.', 'What to do': 'now', Campaign }, 'Confirm');
  await make('/posts', 'New post', { Text: 'How we made sync ten times faster.', When: 'tomorrow 9am', Campaign, Picture }, 'Confirm');
  await doubles.heard(ANA, /Published/);
  doubles.toot('reader', { status: 'Does it work on Linux?', in_reply_to_id: '0' });
  // The next look at the network would be minutes away.
  const hurry = "UPDATE posts SET sync_at = 0 WHERE sync_at > 0; UPDATE jobs SET due_at = 0 WHERE kind = 'sync_channel'";
  execFileSync('python3', ['-c', 'import sqlite3, sys; sqlite3.connect("assent.db").executescript(sys.argv[1])', hurry], { cwd: folder });
  while (!(await (await page.request.get('/comments')).text()).includes('Linux')) await pause(100);
  doubles.modelWill('Two posts are planned.');
  await doubles.say(BOB, 'What is planned?', /Two posts/);
  await page.getByRole('button', { name: 'New post' }).click();
  await examine(page, 'dialog');

  // One page of each shape. `/agents` and the pages for chat-ops have tests of their own, and the rest are not pages.
  const shape = (address) => address.replace(/\b[a-z]\d[a-z\d]{8}\b/, 'one').replace(/\?(?!kind).*|=.*/, '');
  const known = new Map([['/', '/']]);
  for (const [name, address] of known) {
    assert.equal((await page.goto(address)).status(), 200, address);
    await examine(page, `page${name.replaceAll(/\W/g, '-')}`);
    for (const found of await page.locator('a[href^="/"]').evaluateAll((links) => links.map((it) => it.getAttribute('href')))) {
      if (!known.has(shape(found)) && !/^\/(agents|runs|commands|routines|rooms|people|memory|files\/[a-z]\d)|\.(csv|json)$/.test(found)) known.set(shape(found), found);
    }
  }
  assert.ok(known.size > 25, [...known.keys()].join(' '));

  await page.setViewportSize({ width: 390, height: 844 });
  await page.getByRole('button', { name: 'Menu' }).click();
  await page.getByRole('link', { name: 'Calendar' }).first().click();
  await page.getByRole('heading', { name: 'Calendar' }).waitFor();
});
