import assert from 'node:assert/strict';
import { test } from 'node:test';
import { text } from 'node:stream/consumers';

import { ANA, BOB, fill, start } from './harness.mjs';

/** More than a page of either list. */
const MANY = 42;

test('an entry is found in History and in the audit log', async (t) => {
  const { url, doubles, assent, link, open } = await start(t);
  await link(ANA);
  await link(BOB, 'member');
  await doubles.say(ANA, '/run infra__deploy service=early', /Reply YES/);
  await doubles.say(ANA, 'no', /^Cancelled/);
  const { token } = await assent('token', 'create', 'bob', '--scope', 'api');
  for (let number = 0; number < MANY; number++) {
    const request = { method: 'POST', headers: { authorization: `Bearer ${token}` }, body: JSON.stringify({ service: `s${number}` }) };
    assert.equal((await (await fetch(`${url}/api/v1/tools/infra__deploy`, request)).json()).action.state, 'succeeded');
  }
  await doubles.say(ANA, '/run infra__deploy service=late', /Reply YES/);
  await doubles.say(ANA, 'yes', /^Done/);

  const page = await open((await assent('login', 'ana')).url);
  const column = (label) => page.locator(`td[data-label="${label}"]`).allInnerTexts();
  const loaded = (act) => Promise.all([page.waitForEvent('load'), act()]);
  const filter = (fields) => loaded(() => fill(page, fields, 'Filter'));
  const follow = (name) => loaded(() => page.getByRole('link', { name, exact: true }).click());
  const download = async (name) => {
    const [file] = await Promise.all([page.waitForEvent('download'), page.getByRole('link', { name }).click()]);
    return text(await file.createReadStream());
  };
  const dayIn = (days) => new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);

  await t.test('History filters by person, by keyboard, and Older keeps the filter', async () => {
    await page.goto('/approvals/history');
    await page.getByLabel('Asked by').pressSequentially('Bob');
    await loaded(() => page.keyboard.press('Enter'));
    assert.deepEqual(await column('Asked by'), Array(30).fill('bob'));
    await follow('Older');
    assert.deepEqual(await column('Asked by'), Array(MANY - 30).fill('bob'));
    assert.equal(await page.getByLabel('Asked by').inputValue(), 'Bob');
    assert.equal(await page.getByRole('link', { name: 'Older' }).count(), 0);
  });

  await t.test('History filters by outcome, tool and date, and exports what it shows', async () => {
    await follow('Clear the filters');
    await filter({ Outcome: 'cancelled', Tool: 'infra__*', From: dayIn(-2), 'To$': dayIn(2) });
    assert.deepEqual(await column('Outcome'), ['Cancelled']);
    assert.match(await download('Export CSV'), /^id,at,requester,.*\n.*,ana,.*early.*,cancelled,.*\n$/);
    assert.deepEqual(JSON.parse(await download('Export JSON')).map((row) => row.declined_by), ['ana']);

    await filter({ From: '', 'To$': dayIn(-2) });
    await page.getByText('Nothing fits these filters').waitFor();
    await filter({ From: dayIn(2) });
    await page.getByText('which is after its end').waitFor();
    assert.equal(await page.getByLabel('Tool').inputValue(), 'infra__*');
  });

  await t.test('the audit log filters by person, outcome, kind and date, at a phone’s width too', async () => {
    await page.goto('/approvals/audit');
    await page.setViewportSize({ width: 390, height: 844 });
    const events = () => page.locator('td strong').allInnerTexts();
    await filter({ Outcome: 'succeeded' });
    await follow('Older');
    assert.deepEqual(await events(), Array(MANY + 1 - 40).fill('action.succeeded'));

    await filter({ Outcome: '', By: 'Operator', Kind: 'member', From: dayIn(-2) });
    assert.deepEqual(await events(), ['member.invited', 'member.added', 'member.invited', 'member.added']);
    assert.equal((await download('Export CSV')).trim().split('\n').length, 5);
    await filter({ By: 'anna' });
    await page.getByText('Nobody named anna').waitFor();
  });
});
