// What the tests of the social pages share.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { setTimeout as pause } from 'node:timers/promises';

import { API_KEY } from './doubles.mjs';
import { ANA, fill, start } from './harness.mjs';

const PICTURE = Buffer.from('iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC', 'base64');

export const picture = (name) => ({ name, mimeType: 'image/png', buffer: PICTURE });
export const file = (name, contents) => ({ name, mimeType: 'application/octet-stream', buffer: Buffer.from(contents) });

/** An org with a Mastodon channel, the admin ana, and the member max, who has no chat account. Both are signed in. */
export async function startSocial(t) {
  const world = await start(t);
  const { assent, set, doubles, errors, folder } = world;
  await world.link(ANA);
  await assent('member', 'add', 'max', '--role', 'member');
  await assent('channel', 'add', 'mastodon', ...set({ api_url: doubles.url, access_token: API_KEY }));
  const ana = await world.open((await assent('login', 'ana')).url);
  const max = await world.open((await assent('login', 'max')).url);

  /** Sends a form that the gateway refuses or asks about, and returns the words. The browser logs each such answer. */
  async function objection(page, send) {
    const logged = page.waitForEvent('console', (message) => /status of 4(03|09|22)/.test(message.text()));
    await send();
    await logged;
    errors.pop();
    return page.locator('dialog[open] .notice.bad:not(:empty)').innerText();
  }

  /** Changes the database, for what would otherwise take minutes to come about. */
  const sql = (script) => execFileSync('python3', ['-c', 'import sqlite3, sys; sqlite3.connect("assent.db").executescript(sys.argv[1])', script], { cwd: folder });

  return { ...world, ana, max, objection, sql };
}

/** Presses a button that opens a dialog, and returns the dialog. */
export async function dialog(page, opener, within = page) {
  await within.getByRole('button', { name: opener, exact: true }).click();
  return page.getByRole('dialog');
}

/** Does something that leads to a page with a notice, and returns the notice. */
export async function done(page, act) {
  await Promise.all([page.waitForEvent('load'), act()]);
  return page.locator('main > .notice').first().innerText();
}

/** Fills in the dialog that is open, and returns the notice on the page that follows. */
export const save = (page, fields, button) => done(page, () => fill(page, fields, button));

/** Opens a dialog, and saves it. */
export async function change(page, opener, fields, button) {
  await dialog(page, opener);
  return save(page, fields, button);
}

/** Writes a post, opens its page, and returns the notice. `prepare` is given the dialog first. */
export async function write(page, channel, fields, prepare = async () => {}) {
  await page.goto('/posts');
  const form = await dialog(page, 'New post');
  await form.getByLabel(`Post to ${channel}`).check();
  await prepare(form);
  const notice = await save(page, fields, 'Confirm');
  await page.goto(await page.getByRole('link', { name: fields.Text, exact: true }).getAttribute('href'));
  return notice;
}

/** Sends a form without opening it, to set a test up quickly. */
export async function send(page, path, form) {
  const headers = { 'x-csrf-token': await page.locator('meta[name=csrf]').getAttribute('content') };
  const answer = await page.request.post(path, { form, headers });
  assert.ok(answer.ok(), await answer.text());
}

/** Stores a post in that way, and opens its page. `fields` may have `type`, `date` and `campaign`. */
export async function seed(page, channel, text, fields) {
  await send(page, '/posts', { [`channel.${channel}`]: 'on', 'text.0': text, type: 'schedule', ...fields });
  const list = await (await page.request.get('/posts')).text();
  await page.goto(list.match(new RegExp(`href="([^"]+)" class="quiet">${text}<`))[1]);
}

/** The value beside a label on a post's or a campaign's page. */
export const fact = (page, label) => page.locator(`dt:text-is("${label}") + dd`).innerText();

/** Reloads the page until it shows what a job brings about. */
export async function eventually(page, text) {
  const deadline = Date.now() + 30_000;
  while (!(await page.locator('main').innerText()).includes(text)) {
    assert.ok(Date.now() < deadline, `${page.url()} never showed ${text}`);
    await pause(100);
    await page.reload();
  }
}
