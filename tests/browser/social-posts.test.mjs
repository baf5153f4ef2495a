import assert from 'node:assert/strict';
import { test } from 'node:test';

import { ANA, examine, fill } from './harness.mjs';
import { change, dialog, done, eventually, fact, file, picture, save, seed, startSocial, write } from './social.mjs';

test('the pages of posts', async (t) => {
  const { doubles, assent, set, ana, max, objection } = await startSocial(t);
  await assent('channel', 'add', 'feed');
  await assent('channel', 'add', 'manual', ...set({ network: 'linkedin' }));
  await assent('channel', 'add', 'telegram', '--name', 'News', ...set({ bot: 'telegram', room: '-100' }));
  const fromDisk = (...names) => async (form) => {
    await form.getByText('More options').click();
    await form.getByLabel('Picture from your disk').setInputFiles(names.map(picture));
    await form.getByLabel(`Attach ${names.at(-1)}`).waitFor();
  };
  const altTexts = (page) => page.locator('.post img').evaluateAll((pictures) => pictures.map(({ alt }) => alt));

  await t.test('one post goes to two channels, by keyboard', async () => {
    await max.goto('/posts');
    await max.getByRole('button', { name: 'New post' }).press('Enter');
    assert.match(await objection(max, () => fill(max, { Text: 'Two at once' }, 'Confirm')), /at least one channel/);
    await max.getByLabel('Post to Feed').press('Space');
    await max.getByLabel('Post to Mastodon').press('Space');
    assert.match(await done(max, () => max.getByRole('button', { name: 'Confirm' }).press('Enter')), /^Done/);
    const channels = max.getByRole('row').filter({ hasText: 'Two at once' }).locator('[data-label=Channel]');
    assert.deepEqual((await channels.allInnerTexts()).sort(), ['Feed', 'Mastodon']);
  });

  await t.test("a member attaches pictures from their disk, and edits a post's pictures", async () => {
    await write(max, 'Feed', { Text: 'With pictures', 'What to do': 'draft' }, async (form) => {
      await fromDisk('one.png', 'two.png')(form);
      await form.getByLabel('What one.png shows').fill('The first');
      const upload = () => form.getByLabel('Picture from your disk').setInputFiles(file('notes.png', 'only text'));
      assert.match(await objection(max, upload), /notes.png cannot be attached/i);
      await examine(max, 'new-post');
    });
    assert.deepEqual(await altTexts(max), ['The first', '']);

    await max.goto('/files');
    await (await dialog(max, 'Upload')).getByLabel(/^File/).setInputFiles(picture('three.png'));
    assert.match(await save(max, { 'What it shows': 'The third' }, 'Upload'), /^Added three.png/);
    await max.goto('/posts');
    await max.getByRole('link', { name: 'With pictures' }).click();
    const form = await dialog(max, 'Edit');
    await form.getByLabel('Attach two.png').uncheck();
    await form.getByLabel('Picture from the library').selectOption({ label: 'three.png' });
    await form.getByRole('button', { name: 'Attach' }).click();
    await save(max, { 'What one.png shows': 'Still the first' }, 'Save');
    assert.deepEqual(await altTexts(max), ['Still the first', 'The third']);
  });

  await t.test('removing a file names its posts, and Edit drops it', async () => {
    await write(max, 'Feed', { Text: 'Needs its banner', When: 'tomorrow 9am' }, fromDisk('banner.png'));
    await ana.goto('/files');
    const tile = (name) => ana.locator('.gallery .card').filter({ has: ana.getByRole('link', { name }) });
    assert.match(await (await dialog(ana, 'Remove', tile('one.png'))).innerText(), /unscheduled post .*With pictures/);
    await ana.keyboard.press('Escape');
    assert.match(await (await dialog(ana, 'Remove', tile('banner.png'))).innerText(), /waits on it.*Needs its banner/);
    await save(ana, {}, 'Remove');

    await max.reload();
    assert.equal(await fact(max, 'State'), 'Failed');
    assert.match(await (await dialog(max, 'Edit')).innerText(), /banner.png was removed from the library/);
    await save(max, {}, 'Save');
    await change(max, 'Move', { When: 'tomorrow 10am' }, 'Move');
    assert.equal(await fact(max, 'State'), 'Scheduled');
    assert.deepEqual(await altTexts(max), []);
  });

  await t.test('an undated or overdue draft is reviewed with the defaults', async () => {
    await seed(max, 'feed', 'Overdue', { type: 'draft', date: '2020-01-06 09:00' });
    await change(max, 'Review', {}, 'Confirm');
    assert.equal(await fact(max, 'State'), 'Scheduled');
    assert.doesNotMatch(await fact(max, 'When'), /2020/);

    await seed(max, 'feed', 'Undated', { type: 'draft' });
    assert.equal(await fact(max, 'When'), 'No date');
    await ana.goto('/posts?state=draft');
    assert.match(await ana.getByRole('row', { name: 'Undated' }).innerText(), /No date/);
    await ana.goto('/calendar');
    assert.equal(await ana.getByRole('link', { name: 'Undated' }).count(), 0);
    await change(max, 'Review', {}, 'Confirm');
    assert.equal(await fact(max, 'State'), 'Scheduled');
    assert.match(await fact(max, 'When'), /(09|13|17):00$/);
  });

  await t.test('a draft that is only approved keeps its date, and says so', async () => {
    await seed(max, 'feed', 'Approved for later', { type: 'draft' });
    await change(max, 'Review', { Decision: 'approve', When: 'tomorrow 16:45' }, 'Confirm');
    assert.equal(await fact(max, 'State'), 'Approved');
    assert.match(await fact(max, 'Planned for'), /16:45$/);
  });

  await t.test('editing an approved, scheduled post warns first', async () => {
    await seed(max, 'feed', 'Reviewed', { type: 'draft' });
    assert.doesNotMatch(await (await dialog(max, 'Edit')).innerText(), /approved again/);
    await max.keyboard.press('Escape');
    await change(max, 'Review', {}, 'Confirm');
    assert.match(await (await dialog(max, 'Edit')).innerText(), /takes it off the schedule/);
    await save(max, { Text: 'Reviewed, then changed' }, 'Save as a draft');
    assert.equal(await fact(max, 'State'), 'To review');
  });

  await t.test("a stale Move does not undo a colleague's", async () => {
    await seed(max, 'feed', 'Moved twice', { date: 'tomorrow 8am' });
    await ana.goto(max.url());
    await change(ana, 'Move', { When: 'tomorrow 11am' }, 'Move');
    await dialog(max, 'Move');
    assert.match(await objection(max, () => fill(max, { When: 'tomorrow 7am' }, 'Move')), /changed since it was shown/);
  });

  await t.test('a post that its network will not take down is kept, with the failure and its link', async () => {
    await seed(max, 'mastodon', 'Regretted', { type: 'now' });
    await eventually(max, 'Published');
    const post = max.url();
    const takeDown = async () => {
      await (await dialog(max, 'Delete')).getByLabel('Also take it down from Mastodon').check();
      return save(max, {}, 'Delete');
    };
    doubles.refusesDeletes = true;
    assert.match(await takeDown(), /^(Queued|Failed): “Regretted”/);
    await eventually(max, 'Still up');
    await max.goto(post);
    assert.match(await max.locator('main > .notice.bad').innerText(), /still up: Mastodon answered 403/);
    assert.equal(await max.getByRole('link', { name: 'Remove it on Mastodon' }).getAttribute('href'), doubles.statuses[0].url);
    await examine(max, 'still-up');

    doubles.refusesDeletes = false;
    await takeDown();
    await doubles.heard(ANA, /Taken down from Mastodon/);
    await max.reload();
    assert.equal(await max.getByRole('link', { name: 'Regretted' }).count(), 0);
  });

  await t.test('a manual post waits to be pasted', async () => {
    assert.doesNotMatch(await write(max, 'linkedin', { Text: 'Paste me', 'What to do': 'now' }), /^(Done|Published)/);
    await eventually(max, 'To paste');
    await doubles.heard(ANA, /^Paste me$/);
    await ana.goto('/posts?state=to_paste');
    await ana.getByRole('link', { name: 'Paste me' }).waitFor();
    assert.equal(await max.getByRole('button', { name: 'Copy the text' }).getAttribute('data-copies'), 'Paste me');
    await examine(max, 'to-paste');
    await change(max, 'Mark as published', { Link: 'https://linkedin.example/1' }, 'It is up');
    assert.equal(await fact(max, 'State'), 'Published');
    assert.equal(await max.getByRole('link', { name: 'Open the post' }).getAttribute('href'), 'https://linkedin.example/1');
  });

  await t.test('Delete has no box where it would do nothing', async () => {
    for (const [channel, consequence] of [['Feed', /and the feed too/], ['News', /stays up on News/]]) {
      await seed(max, channel, `Out on ${channel}`, { type: 'now' });
      await eventually(max, 'Published');
      const form = await dialog(max, 'Delete');
      assert.match(await form.innerText(), consequence);
      assert.equal(await form.getByRole('checkbox').count(), 0);
      assert.match(await save(max, {}, 'Delete'), /^Done/);
    }
  });

  await t.test("a room is marked once its bot's token is revoked, and once the bot is removed", async () => {
    const isMarked = async (words, consequence) => {
      await ana.goto('/settings/channels');
      await eventually(ana, words);
      assert.match(await ana.getByRole('row', { name: /^News/ }).innerText(), new RegExp(words));
      await max.goto('/posts');
      await (await dialog(max, 'New post')).getByLabel(`Post to News (-100) · ${words}: ${consequence}`).waitFor();
    };
    doubles.revokeToken();
    await isMarked('Its bot needs new credentials', 'posts wait');
    await assent('bot', 'remove', 'telegram');
    await isMarked('Its bot was removed', 'drafts only');
    await max.getByLabel('Post to News').check();
    const refusal = await objection(max, () => fill(max, { Text: 'To a dead room' }, 'Confirm'));
    assert.match(refusal, /removed.*see Settings ›/);
  });
});
