// Each page's main job, done at a phone's width with nothing but the keyboard.

import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';

import { API_KEY } from './doubles.mjs';
import { ANA, BOB, OPS, PHONE, examine, start } from './harness.mjs';

const ZOE = { id: 103, name: 'zoe' };
// It goes on once a file named after its service is there. The test's end kills the gateway, and so this.
const DEPLOY = `
echo "pulling $1:$2"
echo "3 of 12 pods are ready"
[ "$2" = broken ] && echo "error: image not found" && exit 1
until [ -e "$1.go" ]; do sleep 0.1; done
seq -f "checked pod %g" 300
echo "deployed $1 $2"`;

/** Presses Tab until the focus is on this element. */
async function tabTo(target) {
  await target.waitFor();
  const element = await target.elementHandle();
  const { keyboard } = target.page();
  for (let presses = 0; presses < 60; presses++) {
    if (await element.evaluate((it) => it === it.ownerDocument.activeElement)) return;
    await keyboard.press('Tab');
  }
  assert.fail(`Tab never reaches ${target}`);
}

async function press(target) {
  await tabTo(target);
  await target.page().keyboard.press('Enter');
}

test('the pages for chat-ops', async (t) => {
  const { folder, doubles, errors, assent, set, link, open } = await start(t);
  await link(ANA);
  await link(BOB, 'member');
  const inOps = { ...BOB, group: OPS };
  await doubles.say({ ...ANA, group: OPS }, '/room ops', /ops/);
  await writeFile(join(folder, 'deploy.sh'), DEPLOY);
  const deployArguments = ['--arg', 'service:api|web|billing', '--arg', 'version=latest'];
  await assent('tool', 'add', 'deploy', '--about', 'Deploy a service', ...deployArguments, '--preview', 'echo would roll out {service}', '--', 'sh', 'deploy.sh', '{service}', '{version}');
  await assent('tool', 'add', 'pods', '--about', 'List the pods', '--read-only', '--arg', 'namespace=prod', '--', 'echo', '12 pods run in', '{namespace}');
  await assent('tool', 'add', 'backups', '--about', 'Check last night’s backups', '--read-only', '--', 'false');
  const page = await open((await assent('login', 'ana', '--operator')).url);
  await page.setViewportSize(PHONE);

  const button = (name, within = page) => within.getByRole('button', { name, exact: true });
  const linkTo = (name) => page.getByRole('main').getByRole('link', { name, exact: true });
  const sees = (words) => page.getByRole('main').getByText(words).filter({ visible: true }).first().waitFor();
  const dialog = page.getByRole('dialog');
  const look = async (name) => {
    await examine(page, `chat-ops-${name}`);
    await page.setViewportSize(PHONE);
  };
  /** Types into fields by how their labels start. Typing also chooses in a select. */
  const type = async (within, fields) => {
    for (const [label, value] of Object.entries(fields)) {
      const field = within.getByLabel(new RegExp(`^${label}`)).first();
      await tabTo(field);
      const isSelect = await field.evaluate((it) => it.tagName === 'SELECT');
      await page.keyboard.press('ControlOrMeta+a');
      await (isSelect ? page.keyboard.type(value) : page.keyboard.insertText(value));
    }
  };
  const submit = async (opener, fields, label) => {
    await press(button(opener));
    await type(dialog, fields);
    await press(button(label, dialog));
  };

  await t.test('the menu has chat-ops first, and folds away what the org does not use', async () => {
    await sees('All is quiet');
    await press(button('Menu'));
    const menu = page.getByRole('navigation', { name: 'Main' });
    const shown = await menu.getByRole('listitem').allTextContents();
    assert.deepEqual(shown.slice(0, 9), ['Overview', 'Approvals', 'Runs', 'Agent', 'Commands', 'Routines', 'Rooms', 'People', 'Memory']);
    assert.ok(!shown.includes('Posts'));
    await press(menu.getByText('Social and media'));
    await press(menu.getByRole('link', { name: 'Posts' }));
    await page.getByRole('heading', { name: 'Posts' }).waitFor();
  });

  await t.test('a command is reviewed, confirmed and followed live, and its log is downloaded', async () => {
    await page.goto('/commands');
    await press(linkTo('deploy'));
    await type(page, { service: 'billing', version: 'v42' });
    await page.keyboard.press('Enter');
    await sees('would roll out billing');
    await look('review');
    assert.equal(await page.getByText('pulling').count(), 0);

    await press(button('Confirm and run'));
    await sees('3 of 12 pods are ready');
    await look('running');
    await writeFile(join(folder, 'billing.go'), '');
    await sees('deployed billing v42');
    const download = page.waitForEvent('download');
    await press(linkTo('Download the log'));
    assert.match((await download).suggestedFilename(), /^deploy-\w+\.log$/);
    assert.match(await readFile(await (await download).path(), 'utf8'), /^pulling billing:v42\n[^]*checked pod 1\n[^]*deployed billing v42/);
  });

  await t.test('a routine is added, run, paused and resumed', async () => {
    await page.goto('/routines');
    await submit('Add a routine', { Name: 'morning-pods', When: 'weekday 9:00', Does: 'Call', Text: 'pods namespace=web' }, 'Add');
    await sees('Added the routine');
    assert.equal(await page.getByRole('definition').getByText(/09:00$/).count(), 3);
    await press(button('Run now'));
    await doubles.heard(inOps, /12 pods run in web/);
    await sees('Answered');
    await look('routine');
    await press(button('Pause'));
    await press(button('Resume'));
    await sees('Resumed it');
    await assent('routine', 'add', 'backups', '--as', 'ana', '--in', 'ops', '--every', 'day 7:00', '--run', 'backups');
    await assent('routine', 'run', 'backups');
    await doubles.heard(inOps, /backups/);
    await page.goto('/routines');
    await look('routines');
  });

  await t.test('the first page follows what waits, runs and failed, and a run is stopped from it', async () => {
    await page.goto('/');
    await doubles.say(inOps, '/deploy api broken', /Reply YES/);
    await doubles.say(inOps, 'yes', /^Failed/);
    await doubles.say(inOps, '/deploy web v7', /Reply YES/);
    await doubles.say(inOps, 'yes', /^Running/);
    await doubles.say(ZOE, '/join', /admin/);
    const section = (name) => page.locator('section').filter({ has: page.getByRole('heading', { name }) });
    await section('Waiting for you').getByText('zoe').first().waitFor();
    await section('Failed this week').getByText('broken').waitFor();
    await section('Routines that failed').getByRole('link', { name: 'backups' }).waitFor();
    await look('overview');
    await page.goto('/runs');
    await look('runs');

    await press(section('Running now').getByRole('link', { name: 'Deploy a service' }));
    await press(button('Stop now'));
    // The dialog outlasts an update of the page.
    await page.waitForResponse(/live=true/);
    await press(button('Stop now', dialog));
    await sees('ana said stop');
    await doubles.heard(inOps, /^Cancelled[^]*ana said stop/);
  });

  await t.test('an HTTP command is added, replaced only when asked, run and removed', async () => {
    const flag = { Name: 'flag', 'What it does': 'Switch a feature flag', Method: 'PUT', Address: `${doubles.url}/flags/{name}`, Arguments: 'name' };
    await page.goto('/commands');
    await submit('Add an HTTP command', flag, 'Add');
    await sees('Added flag');
    await page.goto('/commands');
    await look('commands');
    await submit('Add an HTTP command', { ...flag, Method: 'POST' }, 'Add');
    await sees('would be replaced');
    assert.match(errors.pop(), /status of 409/);
    await press(button('Replace', dialog));
    await sees('Replaced flag');

    doubles.intercept((url) => url === '/flags/dark-mode', () => ({ json: { enabled: true } }));
    await type(page, { name: 'dark-mode' });
    await press(button('Review'));
    await press(button('Confirm and run'));
    await sees('"enabled":true');
    await page.goto('/commands/flag');
    await look('command');
    await submit('Remove', {}, 'Remove');
    await sees('Removed flag');
    await press(linkTo('pods'));
    await press(button('Run'));
    await sees('12 pods run in prod');
  });

  await t.test('a room gets its tools and instructions, and a stale form is refused', async () => {
    await page.goto('/rooms');
    await assent('room', 'set', 'ops', '--instructions', 'Times are UTC.');
    const settings = { Tools: 'deploy, pods, memory*', Instructions: 'Answer in one line. Times are UTC.' };
    await submit('Edit', settings, 'Save');
    await sees('It has changed since it was shown');
    assert.match(errors.pop(), /status of 422/);
    await page.reload();
    await submit('Edit', settings, 'Save');
    await sees('Saved #ops');
    await look('rooms');
    assert.deepEqual((await assent('room', 'list'))[0].tools, ['deploy', 'pods', 'memory*']);
  });

  await t.test('a group is added, and a request to join is granted', async () => {
    await page.goto('/people');
    await submit('Add a group', { Name: 'sre', Members: 'ana, bob' }, 'Add');
    await sees('Saved @sre');
    await look('people');
    await press(linkTo('Review'));
    await press(button('Approve'));
    await doubles.heard(ZOE, /Connected to Acme as zoe/);
    assert.deepEqual((await assent('group', 'list'))[0].members, ['ana', 'bob']);
  });

  await t.test('a memory is added and forgotten', async () => {
    await doubles.say(inOps, '/remember Page the DBA before restarting db-2', /Reply YES/);
    await doubles.say(inOps, 'yes', /^Done/);
    await page.goto('/memory');
    await submit('Add a memory', { Text: 'We deploy on Tuesdays and Thursdays.', For: 'All' }, 'Remember');
    const row = page.getByRole('row').filter({ hasText: 'Tuesdays' });
    await row.getByText('All of Acme').waitFor();
    await look('memory');
    await press(button('Forget', row));
    await press(button('Forget', dialog));
    await sees(/^Done: Forget/);
    assert.deepEqual((await assent('memory', 'list')).map(({ text }) => text), ['Page the DBA before restarting db-2']);
  });

  await t.test('with a channel, the first page also counts the posts that failed', async () => {
    await assent('channel', 'add', 'mastodon', ...set({ api_url: doubles.url, access_token: API_KEY }));
    doubles.intercept((url) => url.endsWith('/statuses'), () => ({ status: 422, json: { error: 'Text is not allowed' } }));
    await page.goto('/posts');
    await submit('New post', { Text: 'Version 2.0 is out.', 'What to do': 'Pub' }, 'Confirm');
    await doubles.heard(ANA, /not allowed/);
    await page.goto('/');
    await press(linkTo('Posts that failed this week 1'));
    await sees('Version 2.0 is out.');
  });
});
