import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';

import { examine, fill } from './harness.mjs';
import { change, dialog, done, eventually, fact, file, save, seed, send, startSocial } from './social.mjs';

function docx(words) {
  const document = `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
    <w:body><w:p><w:r><w:t>${words}</w:t></w:r></w:p></w:body></w:document>`;
  const zip = 'import sys, zipfile\nwith zipfile.ZipFile(sys.stdout.buffer, "w") as z: z.writestr("word/document.xml", sys.argv[1])';
  return execFileSync('python3', ['-c', zip, document]);
}

/** A PDF with one line on each page, all at one height. */
function pdf(...lines) {
  const font = '<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>';
  const pages = lines.flatMap((line, n) => {
    const drawing = `BT /F 12 Tf 50 700 Td (${line}) Tj ET`;
    const page = `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources ${font} /Contents ${4 + 2 * n} 0 R >>`;
    return [page, `<< /Length ${drawing.length} >>\nstream\n${drawing}\nendstream`];
  });
  const kids = lines.map((_, n) => `${3 + 2 * n} 0 R`).join(' ');
  const objects = ['<< /Type /Catalog /Pages 2 0 R >>', `<< /Type /Pages /Kids [${kids}] /Count ${lines.length} >>`, ...pages];
  let text = '%PDF-1.4\n';
  let places = '';
  for (const [n, object] of objects.entries()) {
    places += `${String(text.length).padStart(10, '0')} 00000 n \n`;
    text += `${n + 1} 0 obj\n${object}\nendobj\n`;
  }
  const size = objects.length + 1;
  return `${text}xref\n0 ${size}\n0000000000 65535 f \n${places}trailer\n<< /Size ${size} /Root 1 0 R >>\nstartxref\n${text.length}\n%%EOF\n`;
}

test('the pages of documents, files, brands, campaigns and comments', async (t) => {
  const { doubles, assent, ana, max, objection, sql } = await startSocial(t);
  const press = (page, name) => done(page, () => page.getByRole('dialog').getByRole('button', { name, exact: true }).click());
  const chooseFile = async (path, chosen) => {
    await ana.goto(path);
    await (await dialog(ana, 'Upload')).getByLabel(/^File/).setInputFiles(chosen);
  };
  const passage = async (words) => {
    await ana.goto(`/knowledge?words=${words}`);
    return ana.locator('[data-label=Passage]').first().innerText();
  };

  await t.test('Word is read, and other files are told by what they are', async () => {
    await chooseFile('/knowledge', file('leave.docx', docx('You have thirty days of leave.')));
    await save(ana, {}, 'Upload');
    assert.match(await passage('leave'), /thirty days/);
    for (const [chosen, advice] of [
      [file('menu.txt', Buffer.from('Café crème', 'latin1')), /menu.txt.*not UTF-8.*save it/],
      [file('letter.rtf', '{\\rtf1\\ansi Hello}'), /letter.rtf.*RTF.*\.docx/],
    ]) {
      await chooseFile('/knowledge', chosen);
      assert.match(await objection(ana, () => fill(ana, {}, 'Upload')), advice);
    }
  });

  await t.test("a PDF's pages are kept apart", async () => {
    await chooseFile('/knowledge', file('terms.pdf', pdf('Shipping is free', 'Warranty lasts a year')));
    await save(ana, {}, 'Upload');
    assert.match(await passage('warranty'), /free\s+Warranty/);
  });

  await t.test('a document is replaced only when asked', async () => {
    await chooseFile('/knowledge', file('faq.md', 'Refunds take five days.'));
    await save(ana, {}, 'Upload');
    await chooseFile('/knowledge', file('FAQ.md', 'Refunds take nine days.'));
    assert.match(await objection(ana, () => fill(ana, {}, 'Upload')), /“faq.md” was added under this file name/);
    await max.goto('/knowledge?words=refunds');
    await max.getByText('Refunds take five days.').waitFor();
    assert.match(await press(ana, 'Replace'), /^Replaced/);
    assert.match(await passage('refunds'), /nine days/);

    await change(max, 'Add a page or a text', { Text: 'We open at nine.', Title: 'Hours' }, 'Add');
    await dialog(max, 'Add a page or a text');
    assert.match(await objection(max, () => fill(max, { Text: 'We open at ten.', Title: 'hours' }, 'Add')), /“Hours” was added under this title/);
    assert.match(await passage('open'), /at nine/);
    await press(max, 'Replace');
    assert.match(await passage('open'), /at ten/);
  });

  await t.test("a download has its file's name", async () => {
    await chooseFile('/files', file('Preise für 2027.txt', 'Five euros.'));
    await save(ana, {}, 'Upload');
    const [download] = await Promise.all([ana.waitForEvent('download'), ana.getByRole('link', { name: 'Preise' }).click()]);
    assert.equal(download.suggestedFilename(), 'Preise für 2027.txt');
  });

  await t.test("the rules for importing a file hold for a member's upload", async () => {
    await assent('policy', 'set', 'uploadFromUrlTool', '--callers', 'admin');
    await max.goto('/files');
    await (await dialog(max, 'Upload')).getByLabel(/^File/).setInputFiles(file('mine.txt', 'Mine.'));
    assert.match(await objection(max, () => fill(max, {}, 'Upload')), /does not let max/);
  });

  await t.test("a brand's voice is not overwritten unnoticed", async () => {
    await assent('brand', 'add', 'Acme', '--voice', 'Dry', '--on', 'x=No emoji');
    await ana.goto('/knowledge/brands');
    await dialog(ana, 'Add a brand');
    assert.match(await objection(ana, () => fill(ana, { Name: 'acme' }, 'Add')), /already a brand named acme; see Knowledge › Brands/);
    await ana.keyboard.press('Escape');
    await dialog(ana, 'On one platform');
    assert.match(await objection(ana, () => fill(ana, { Platform: 'X', 'How it writes': 'Short' }, 'Save')), /“No emoji”. It would be replaced/);
    await press(ana, 'Replace');
    await assent('brand', 'set', 'Acme', '--voice', 'Warm');
    await dialog(ana, 'Edit');
    assert.match(await objection(ana, () => fill(ana, { Language: 'German' }, 'Save')), /changed since it was shown/);
  });

  const openCampaign = async (page, name) => {
    await page.goto('/campaigns');
    await page.goto(await page.getByRole('link', { name }).getAttribute('href'));
  };

  await t.test('a goal for posts counts no drafts', async () => {
    await send(max, '/campaigns', { name: 'Spring', posts: 4 });
    const campaign = 'Spring';
    await seed(max, 'mastodon', 'Spring is here', { type: 'now', campaign });
    await seed(max, 'mastodon', 'Coming soon', { date: 'tomorrow 9am', campaign });
    await seed(max, 'mastodon', 'Not good enough', { type: 'draft', campaign });
    await change(max, 'Review', { Decision: 'reject' }, 'Confirm');
    await openCampaign(max, 'Spring');
    await max.getByText('2 of 4').waitFor();
  });

  await t.test('no goal for impressions is offered, and a stored one opens and can be dropped', async () => {
    await max.goto('/campaigns');
    assert.equal(await (await dialog(max, 'New campaign')).getByLabel('Goal: impressions').count(), 0);
    await save(max, { Name: 'Older' }, 'Create');
    sql(`UPDATE campaigns SET details = '{"goals": [{"metric": "impressions", "target": 5000}]}' WHERE name = 'Older'`);
    await openCampaign(max, 'Older');
    await change(max, 'Edit', { Client: 'Globex' }, 'Save');
    await max.getByText('No channel reports them, so the goal of 5,000 is not followed').waitFor();
    await change(max, 'Edit', { 'Goal: impressions': '' }, 'Save');
    await max.getByText('No goals').waitFor();
  });

  await t.test('the later of two edits of a campaign is refused', async () => {
    await send(max, '/campaigns', { name: 'Shared' });
    await openCampaign(max, 'Shared');
    await ana.goto(max.url());
    await change(ana, 'Edit', { Client: 'Initech' }, 'Save');
    await dialog(max, 'Edit');
    assert.match(await objection(max, () => fill(max, { Project: 'Relaunch' }, 'Save')), /changed since it was shown/);
    await max.reload();
    assert.equal(await fact(max, 'Client'), 'Initech');
  });

  await t.test('a post stays in its archived campaign', async () => {
    await send(max, '/campaigns', { name: 'Winter' });
    await seed(max, 'mastodon', 'Snow', { type: 'draft', campaign: 'Winter' });
    await openCampaign(ana, 'Winter');
    await done(ana, () => ana.getByRole('button', { name: 'Archive' }).click());
    await max.reload();
    assert.equal(await (await dialog(max, 'Campaign')).locator('option:checked').innerText(), 'Winter (archived)');
    await save(max, {}, 'Save');
    assert.equal(await fact(max, 'Campaign'), 'Open the campaign');
  });

  await t.test('comments', async (t) => {
    await seed(max, 'mastodon', 'In no campaign', { type: 'now' });
    await eventually(max, 'Published');
    doubles.toot('fan', { status: 'Is it in Spring?', in_reply_to_id: doubles.statuses.find(({ status }) => /^Spring/.test(status)).id });
    const { id } = doubles.statuses.find(({ status }) => status === 'In no campaign');
    for (let n = 1; n <= 28; n++) doubles.toot('reader', { status: `Question ${n}.`, in_reply_to_id: id });
    // A second apart, so that their order is known.
    for (const status of doubles.statuses) status.created_at = new Date(Date.now() - 1000 * (100 - status.id));
    sql("UPDATE posts SET sync_at = 0 WHERE sync_at > 0; UPDATE jobs SET due_at = 0 WHERE kind = 'sync_channel'");
    await max.goto('/comments');
    await eventually(max, 'Question 28.');
    const card = (page, words) => page.locator('main > .card').filter({ hasText: words });
    const listed = (page) => page.locator('main > .card > .prose').allInnerTexts();
    const follow = (page, role, name) => Promise.all([page.waitForEvent('load'), page.getByRole(role, { name, exact: true }).click()]);

    await t.test('a reply is shown, and a second one is asked about', async () => {
      await ana.goto('/comments');
      await dialog(max, 'Reply', card(max, 'Question 28.'));
      await save(max, { 'Your reply': 'From max' }, 'Publish the reply');
      await dialog(ana, 'Reply', card(ana, 'Question 28.'));
      const published = doubles.statuses.length;
      assert.match(await objection(ana, () => fill(ana, { 'Your reply': 'From ana' }, 'Publish the reply')), /already answered.*From max/);
      assert.equal(doubles.statuses.length, published);
      await press(ana, 'Publish it too');
      await follow(ana, 'link', 'Handled');
      assert.deepEqual(await card(ana, 'Question 28.').locator('> .well .prose').allInnerTexts(), ['@reader From max', '@reader From ana']);
      await examine(ana, 'comments');
    });

    await t.test('marking, assigning and replying stay on the page and the tab', async () => {
      await eventually(max, 'Older');
      await follow(max, 'link', 'Older');
      await eventually(max, 'Is it in Spring?');
      const older = max.url();
      await done(max, () => card(max, 'Question 2.').getByRole('button', { name: 'Ignore' }).click());
      await dialog(max, 'Reply', card(max, 'Question 1.'));
      await save(max, { 'Your reply': 'Yes' }, 'Publish the reply');
      assert.equal(max.url(), older);
      assert.deepEqual(await listed(max), ['Is it in Spring?']);

      await follow(max, 'link', 'Ignored');
      await dialog(max, 'Assign');
      await save(max, { Who: { label: 'ana' } }, 'Assign');
      assert.deepEqual(await listed(max), ['Question 2.']);
    });

    await t.test('only those who can reply are offered', async () => {
      await assent('member', 'add', 'vic', '--role', 'viewer');
      await max.goto('/comments');
      const form = await dialog(max, 'Assign', card(max, 'Question 27.'));
      assert.deepEqual(await form.getByRole('option').allInnerTexts(), ['Nobody', 'ana', 'max']);
      await save(max, { Who: { label: 'max' } }, 'Assign');

      await assent('member', 'role', 'max', 'viewer');
      await ana.goto('/comments');
      const again = await dialog(ana, 'Assign', card(ana, 'Question 27.'));
      assert.equal(await again.locator('option:checked').innerText(), 'max (cannot reply)');
    });

    await t.test('they are filtered by assignee, campaign and channel', async () => {
      const filter = async (label, option) => {
        await max.goto('/comments');
        await max.getByLabel(new RegExp(`^${label}`)).selectOption({ label: option });
        await follow(max, 'button', 'Filter');
        return listed(max);
      };
      assert.deepEqual(await filter('Assigned to', 'Me'), ['Question 27.']);
      assert.deepEqual(await filter('Assigned to', 'ana'), []);
      await follow(max, 'link', 'Ignored');
      assert.deepEqual(await listed(max), ['Question 2.']);
      assert.deepEqual(await filter('Campaign', 'Spring'), ['Is it in Spring?']);

      // A second account on the same server, which is given one of the comments.
      sql(`INSERT INTO channels (id, org_id, name, name_key, kind, platform, account, max_length, credentials, given_by, posting_times, disabled, created_at)
             SELECT 'c2cccccccc', org_id, 'Second', 'second', kind, platform, 'second', 500, credentials, given_by, posting_times, TRUE, 0 FROM channels;
           UPDATE comments SET channel_id = 'c2cccccccc' WHERE content LIKE '%Spring%'`);
      assert.deepEqual(await filter('Channel', 'Second'), ['Is it in Spring?']);
    });
  });
});
