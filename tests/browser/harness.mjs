// The real binary on a fresh data folder, among doubles, under headless Chromium. `.ci/servers/browser.sh` installs
// what it needs. With SCREENSHOTS set to a folder, every page that is examined is also saved there.

import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

import { API_KEY, BOT_TOKEN, Doubles } from './doubles.mjs';

const installed = createRequire(join(process.env.TEST_BROWSER_TOOLS, 'index.js'));
const { chromium } = installed('playwright-core');
const axe = installed('axe-core').source;

const BINARY = process.env.TEST_ASSENT ?? fileURLToPath(new URL('../../target/debug/assent', import.meta.url));
const QUIET = ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'];
const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 390, height: 844 };

export const ANA = { id: 101, name: 'ana' };
export const BOB = { id: 102, name: 'bob' };
/** A group chat. `{ ...ANA, group: OPS }` is Ana, writing in it. */
export const OPS = { id: -100200, type: 'supergroup', title: 'Ops' };

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await promisify(server.close).call(server);
  return port;
}

/** Starts everything for one test, and ends it with the test, which fails if any page logged an error. */
export async function start(test, { withOrg = true } = {}) {
  const [doubles, folder, listen] = [await new Doubles().start(), await mkdtemp(join(tmpdir(), 'assent-')), `127.0.0.1:${await freePort()}`];
  const env = { ASSENT_DATA_DIR: folder, ASSENT_LISTEN: listen, ASSENT_AGENT__SUPERVISOR: 'false', RUST_LOG: 'warn', PATH: '/usr/bin:/bin' };
  const [url, errors, endings] = [`http://${listen}`, [], [() => rm(folder, { recursive: true }), () => doubles.stop()]];
  test.after(async () => {
    for (const end of endings.reverse()) await end();
    assert.deepEqual(errors, []);
  });

  /** Runs a command, and returns its JSON. */
  const assent = async (...args) => JSON.parse((await promisify(execFile)(BINARY, ['--json', ...args], { env, cwd: folder })).stdout);
  const set = (settings) => Object.entries(settings).flatMap(([key, value]) => ['--set', `${key}=${value}`]);
  if (withOrg) {
    await assent('org', 'create', 'Acme', '--timezone', 'Europe/Berlin');
    await assent('provider', 'add', 'openai-compatible', ...set({ base_url: `${doubles.url}/v1`, api_key: API_KEY }));
    await assent('bot', 'add', 'telegram', ...set({ token: BOT_TOKEN, api_url: `${doubles.url}/telegram`, sends_per_second: 0 }));
    await assent('mcp', 'add', 'infra', '--url', `${doubles.url}/mcp`);
  }

  const server = spawn(BINARY, ['serve'], { env, cwd: folder, stdio: ['ignore', 'pipe', 'inherit'] });
  const [exited, printed] = [once(server, 'exit'), once(server.stdout, 'data').then(String)];
  endings.push(() => server.kill('SIGKILL') && exited);
  const browser = await chromium.launch({ executablePath: process.env.TEST_CHROMIUM, args: QUIET });
  endings.push(() => browser.close());
  while (!(await fetch(`${url}/readyz`).then((answer) => answer.ok, () => false))) {
    assert.equal(server.exitCode, null, 'the gateway stopped');
    await pause(50);
  }

  /** Follows a sign-in link in a browser of its own. */
  async function open(link) {
    const page = await browser.newPage({ baseURL: url, viewport: DESKTOP, timezoneId: 'Europe/Berlin' });
    page.on('console', (message) => message.type() === 'error' && errors.push(`${message.location().url}: ${message.text()}`));
    page.on('pageerror', (error) => errors.push(`${page.url()}: ${error}`));
    await page.goto(link);
    await page.getByRole('button', { name: 'Continue' }).click();
    await page.waitForURL((address) => !address.pathname.startsWith('/sign-in'));
    return page;
  }

  /** Adds a member, and links their Telegram account. */
  async function link(person, role = 'admin') {
    await assent('member', 'add', person.name, '--role', role);
    await doubles.say(person, (await assent('code', person.name)).code, /Connected/);
  }

  /** Signs a linked person in, by asking the bot. */
  const signIn = async (person) => open((await doubles.say(person, '/login', /sign-in/)).match(/http:[^\s<"]+/)[0]);

  return { url, folder, doubles, errors, printed, assent, set, open, link, signIn };
}

/** Fails on a serious finding of axe's, or on sideways scrolling: in light at a desktop's width, and dark at a phone's. */
export async function examine(page, name) {
  await page.waitForLoadState();
  await page.evaluate(axe);
  for (const [device, viewport, colorScheme] of [['phone', PHONE, 'dark'], ['desktop', DESKTOP, 'light']]) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${device}.png`), fullPage: true });
    const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"], preload: false })');
    const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
    assert.deepEqual(serious.map(({ id, nodes }) => `${name} on a ${device}: ${id}: ${nodes[0].html}`), []);
    assert.ok((await page.evaluate('document.documentElement.scrollWidth')) <= viewport.width, `${name} is wider than a ${device}`);
  }
}

/** Fills in the fields of the form that is showing, by how their labels start, and presses its button. */
export async function fill(page, fields, button) {
  const submit = page.getByRole('button', { name: button, exact: true });
  const form = page.locator('form:visible').filter({ has: submit });
  for (const [label, value] of Object.entries(fields)) {
    const field = form.getByLabel(new RegExp(`^${label}`)).first();
    if (await field.isHidden()) await form.getByText('More options').click();
    await ((await field.evaluate((it) => it.tagName)) === 'SELECT' ? field.selectOption(value) : field.fill(value));
  }
  await form.locator(submit).click();
}
