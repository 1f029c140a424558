import { expect, it } from '@jest/globals';
import MailComposer from 'nodemailer/lib/mail-composer';
import type { Page } from 'playwright-core';
import { ask, link, sees, type Portal } from '../portal.js';

// A request to any other host counts as a mishap. This one is reserved, and never resolves.
const REMOTE = 'http://remote.invalid/pixel.png';
const MARKUP = '<img src=x onerror=window.ran=1>';
const HTML = `<script>window.ran=1</script><img src="${REMOTE}" onerror="window.ran=1">`;
const SVG = `<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"><script>window.ran=1</script><image href="${REMOTE}"/></svg>`;
const MARKDOWN = `${HTML}\n\nSee [this](javascript:window.ran=1), [that](JaVa&#x53;cript:window.ran=1), <b onclick="window.ran=1">bold</b> and ![pixel](${REMOTE}).`;

/** The policy alone would stop script, so this also checks that the markup never became elements. */
async function expectInert(page: Page): Promise<void> {
  expect(await page.evaluate('window.ran')).toBeUndefined();
  const live = 'body script, [onerror], [onload], [onclick], img:not([src^="data:"]), a[href^="javascript" i]';
  expect(await page.locator(live).count()).toBe(0);
}

export function inertness(portal: () => Portal): void {
  it("shows a mail's subject, body and file name as text, and loads no remote image", async () => {
    const { page, ingest } = portal();
    const subject = `</title>${MARKUP}`;
    const mail = {
      from: 'odd@example.com',
      subject,
      html: `<p>Look here</p>${HTML}`,
      attachments: [{ filename: `${MARKUP}.html`, content: HTML }],
    };
    const run = await ingest((await new MailComposer(mail).compile().build()).toString());
    for (const [path, text] of [
      ['/', subject],
      [`/${run.email}`, 'Look here'],
      [`/_runs/${run.id}`, `${MARKUP}.html`],
    ] as const) {
      await page.goto(path);
      await sees(page, text);
      await expectInert(page);
    }
    expect(await page.title()).toBe(`${subject} · Meshflow`);
  });

  it('draws an icon as an image, and HTML in Markdown as text', async () => {
    const { page, put } = portal();
    await put('Odd', { name: MARKUP, nodeType: 'Space' });
    await put('Odd/Remote', { name: 'Remote', nodeType: 'Markdown', icon: REMOTE });
    await put('Odd/Page', { name: 'Page', nodeType: 'Markdown', icon: SVG, content: MARKDOWN });
    await page.goto('/Odd');
    await link(page, /^Remote/).waitFor();
    await expectInert(page);
    await link(page, /^Page/).click();
    await sees(page, '<script>window.ran=1</script>');
    expect(await page.locator('h1 img').count()).toBe(1);
    await expectInert(page);
  });

  it.each([
    ['page.html', 'text/html', HTML],
    ['picture.svg', 'image/svg+xml', SVG],
  ])('only ever downloads an uploaded %s', async (name, mimeType, text) => {
    const { page } = portal();
    await page.goto('/Odd/Page?tab=files');
    await page.getByLabel(/Drop files here/).setInputFiles({ name, mimeType, buffer: Buffer.from(text) });
    const [download] = await Promise.all([page.waitForEvent('download'), link(page, new RegExp(name)).click()]);
    expect(download.suggestedFilename()).toBe(name);
    await expectInert(page);
  });

  it("shows a model's answer as text", async () => {
    const { page, put } = portal();
    await put('Skill/odd', { name: 'Odd', nodeType: 'Skill', content: { steps: [{ reply: MARKDOWN }] } });
    await page.goto('/Odd');
    await ask(page, '/odd please');
    await page.getByRole('log').getByText('<script>window.ran=1</script>').waitFor();
    await expectInert(page);
  });
}
