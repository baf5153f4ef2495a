import assert from 'node:assert/strict';
import { test } from 'node:test';

import { ANA, examine, start } from './harness.mjs';

const MARKUP = '<img src=x onerror="document.title=1">';

test('in the agent’s chat, a post is edited and approved, and a deploy is declined', async (t) => {
  const { doubles, assent, link, signIn } = await start(t);
  await assent('channel', 'add', 'feed', '--name', 'News');
  await link(ANA);
  const page = await signIn(ANA);
  const button = (name) => page.getByRole('button', { name, exact: true });
  const say = async (words) => {
    await page.locator('#chat[aria-busy=false]').waitFor();
    await page.getByLabel('Message').fill(words);
    await page.keyboard.press('Enter');
  };
  const posts = () => page.evaluate(`fetch('/api/v1/tools/listPosts', {
    method: 'POST', headers: { 'x-csrf-token': document.querySelector('meta[name=csrf]').content },
  }).then((answer) => answer.json()).then(({ result }) => result.posts)`);
  await page.goto('/agents');
  await page.getByText('What shall we work on?').waitFor();
  await examine(page, 'agent-empty');

  const post = { type: 'schedule', date: 'tomorrow 9am', postsAndComments: [{ content: 'Version 2.14 is out.' }] };
  doubles.modelWill({ tool: 'integrationList', args: {} });
  doubles.modelWill({ tool: 'schedulePostTool', args: { socialPost: [post] } });
  await say('Announce 2.14 tomorrow morning');
  await button('Approve').waitFor();
  assert.deepEqual(await page.locator('.call summary').allTextContents(), ['integrationList', 'schedulePostTool']);
  assert.equal(await page.locator('.call.asked').count(), 1);
  assert.equal(await page.getByLabel('Text').inputValue(), 'Version 2.14 is out.');
  await examine(page, 'agent-composer');

  // A refused edit leaves the card as it was typed.
  await page.getByLabel('Text').fill('Version 2.14 is out, and it is faster.');
  const [day] = (await page.getByLabel('Date and time').inputValue()).split('T');
  await page.getByLabel('Date and time').fill('2020-01-01T10:30');
  await button('Check the edit').click();
  await page.locator('#chat[aria-busy=false] #log .notice').getByText('past').waitFor();
  await page.getByLabel('Date and time').fill(`${day}T10:30`);
  await button('Check the edit').click();
  await page.getByText('Replaced', { exact: true }).waitFor();
  assert.deepEqual(await posts(), []);

  doubles.modelWill(`It is **queued**. ${MARKUP}\n\n| Channel | Time |\n|---|---|\n| News | 10:30 |\n\n- [Notes](https://example.org/notes)\n- \`2.14\``);
  await button('Approve').click();
  await page.locator('.reply strong').waitFor();
  assert.match(JSON.stringify(await posts()), /T10:30.*it is faster|it is faster.*T10:30/);
  assert.ok((await page.locator('.reply').textContent()).includes(MARKUP));

  doubles.modelWill({ tool: 'infra__deploy', args: { service: MARKUP } });
  await say(`Deploy ${MARKUP}`);
  await page.getByRole('definition').getByText(MARKUP).waitFor();
  await examine(page, 'agent-card');
  await page.reload();
  await button('Decline').press('Enter');
  await page.getByText('Cancelled', { exact: true }).waitFor();
  assert.deepEqual(await page.locator('.badge').allTextContents(), ['Replaced', 'Done', 'Cancelled']);
  assert.deepEqual([doubles.deployed, await page.locator('main img').count()], [[], 0]);

  await button('Chats').click();
  await page.getByRole('link', { name: 'Announce 2.14 tomorrow morning' }).waitFor();
  await examine(page, 'agent-chats');
});

test('the agent is told what the person last had open', async (t) => {
  const { link, signIn } = await start(t);
  await link(ANA);
  const page = await signIn(ANA);
  await page.goto('/calendar');
  const shown = JSON.parse(await page.locator('body').getAttribute('data-view'));
  await page.goto('/agents');
  const sent = page.waitForRequest('/copilot/agent');
  await page.getByRole('button', { name: 'What can you do for our team?' }).click();
  const { leftViewAt, ...view } = (await sent).postDataJSON().forwardedProps.view;
  assert.deepEqual(view, shown);
  assert.ok(Date.parse(leftViewAt));
  await page.locator('.reply').waitFor();
});
