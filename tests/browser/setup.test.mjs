import assert from 'node:assert/strict';
import { test } from 'node:test';

import { API_KEY, BOT_TOKEN } from './doubles.mjs';
import { ANA, OPS, examine, fill, start } from './harness.mjs';

test('the walk-through leads from nothing to a first command, confirmed in a room', async (t) => {
  const { doubles, errors, printed, open, assent } = await start(t, { withOrg: false });
  const page = await open((await printed).match(/http:\S+/)[0]);
  const step = async (heading, name) => {
    await page.getByRole('heading', { name: heading }).waitFor();
    await examine(page, `setup-${name}`);
  };

  await step('Name your org', 'org');
  await fill(page, { "The org's name": 'Acme', 'Your name': 'ana' }, 'Create the org');
  await step('Add an AI provider', 'provider');
  await page.locator('a[href$="kind=openai-compatible"]').click();
  await fill(page, { 'Base URL': `${doubles.url}/v1`, 'API key': API_KEY }, 'Check and add');
  await step('Put a bot', 'bot');

  // An answer on the Agent page sets nothing up.
  await page.getByRole('link', { name: 'Skip for now' }).click();
  doubles.modelWill('Hello, ana.');
  await page.getByRole('link', { name: 'Agent' }).click();
  await page.locator('#chat[aria-busy=false]').waitFor();
  await page.getByLabel('Message').fill('What can you do?');
  await page.keyboard.press('Enter');
  await page.getByText('Hello, ana.').waitFor();
  await page.goto('/setup?step=message');
  await step('Still missing', 'missing');
  assert.deepEqual(await page.locator('.missing a').allTextContents(), ['Bot', 'Your account', 'Room', 'Command', 'First run']);
  assert.equal(await page.getByText('You are set up').count(), 0);
  await page.locator('.missing').getByRole('link', { name: 'Bot' }).click();

  // A refusal is shown in the form, which keeps what was typed.
  await page.getByRole('link', { name: 'Telegram' }).click();
  await fill(page, { Token: '1:wrong', 'API URL': `${doubles.url}/telegram` }, 'Check and add');
  await page.getByRole('alert').filter({ hasText: /\w/ }).waitFor();
  await examine(page, 'setup-refusal');
  assert.match(errors.pop(), /status of 422/);
  await fill(page, { Token: BOT_TOKEN }, 'Check and add');

  await page.getByRole('button', { name: 'Get my connect code' }).click();
  await page.getByRole('img', { name: 'QR code' }).waitFor();
  await examine(page, 'setup-code');
  const deepLink = new URL(await page.getByRole('link', { name: 'Open the chat' }).getAttribute('href'));
  await doubles.say(ANA, `/start ${deepLink.searchParams.get('start')}`, /Connected to Acme as ana/);
  await step('Name a room', 'room');
  const inOps = { ...ANA, group: OPS };
  await doubles.say(inOps, await page.locator('.secret code').textContent(), /ops/);

  await step('Add your first command', 'command');
  const [program, ...words] = (await page.locator('.secret code').textContent()).match(/'[^']*'|\S+/g);
  assert.equal(program, 'assent');
  await assent(...words.map((word) => word.replaceAll("'", '')));
  await step('Run it in the room', 'run');
  assert.deepEqual(await page.locator('.missing a').allTextContents(), ['First run']);
  await doubles.say(inOps, (await page.locator('.secret code').textContent()).replace('NAME', 'team'), /Reply YES/);
  await doubles.say(inOps, 'yes', /^Done[^]*Hello, team/);
  await step('You are set up', 'done');

  assert.deepEqual((await assent('link', 'list')).map(({ member, account }) => [member, account]), [['ana', '101']]);
  assert.equal((await assent('org', 'list'))[0].timezone, 'Europe/Berlin');
  await page.goto('/account');
  await page.getByRole('button', { name: 'Sign out', exact: true }).click();
  await page.getByRole('heading', { name: 'Signed out' }).waitFor();
  await examine(page, 'signed-out');
});
