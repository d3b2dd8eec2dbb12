// Chromium on the dashboard, with all that it complains of or fetches from elsewhere held against the scene.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chromium } from 'playwright-core';

const { CHROMIUM = '', SITE = '', TOKEN = '', SCREENSHOTS } = process.env;

export const desktop = { width: 1180, height: 760 };
export const phone = { width: 360, height: 740 };

const browser = await chromium.launch({
  executablePath: CHROMIUM,
  args: ['--disable-gpu', '--disable-quic', '--disable-component-update', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
});
export const page = await browser.newPage({ viewport: desktop, locale: 'en-US', reducedMotion: 'reduce' });
page.setDefaultTimeout(120_000);

let complaints: string[] = [];
page.on('console', (message) => ['error', 'warning'].includes(message.type()) && complaints.push(message.text()));
page.on('pageerror', (error) => complaints.push(String(error.stack)));
page.on('request', (request) => (!request.url().startsWith(`${SITE}/`) || request.url().includes(TOKEN)) && complaints.push(`requested ${request.url()}`));

/** Forgets the complaints that a scene has brought about. */
export function expected(pattern: RegExp) {
  complaints = complaints.filter((one) => !pattern.test(one));
}

/** Has the test do something, and waits for it. */
export async function cue(name: string) {
  console.log(name);
  await once(process.stdin, 'data');
}

export async function shot(name: string) {
  if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/${name}.png` });
}

export const see = (text: string | RegExp, within = 'main') => page.locator(within).getByText(text).filter({ visible: true }).first().waitFor();

export async function paste(token: string) {
  await page.locator('#token').fill(token);
  await page.keyboard.press('Enter');
}

export const open = () => page.goto(SITE);

export async function signIn() {
  await paste(` ${TOKEN} `);
  await page.locator('.alarm[data-checked]').waitFor({ state: 'attached' });
}

export async function say(text: string) {
  await page.locator('#prompt').fill(text);
  await page.keyboard.press('Enter');
}

/** Waits until the page at that address has all that it asked for. */
export async function visit(hash: string) {
  await page.evaluate((to) => new Promise((done) => {
    if (location.hash === to) return done(undefined);
    addEventListener('hashchange', done, { once: true });
    location.hash = to;
  }), hash);
  await page.locator('main h1').waitFor();
  await page.locator('[aria-busy]').first().waitFor({ state: 'detached' });
}

/** Only a table may scroll sideways, in a box of its own. */
export async function fits(what: string) {
  const wide = await page.evaluate(() => [...document.querySelectorAll('html, body *')]
    .filter((one) => one.scrollWidth > one.clientWidth + 1 && !one.matches('.scroller, input, select')
      && (one.matches('html') || ['auto', 'scroll'].includes(getComputedStyle(one).overflowX) || one.matches('.entries, .tool, .listing, .subject')))
    .map((one) => `${one.tagName}.${one.className}`));
  assert.deepEqual(wide, [], `${what} is too wide at ${page.viewportSize()?.width}`);
}

export async function play(scene: (() => Promise<void>) | undefined) {
  try {
    assert.ok(scene);
    await scene();
    assert.deepEqual(complaints, []);
    console.log('passed');
  } catch (error) {
    console.error(error, complaints, await page.locator('body').innerText());
    await shot(`failed-${scene?.name}`);
    process.exitCode = 1;
  } finally {
    await browser.close();
    process.stdin.destroy();
  }
}
