import assert from 'node:assert/strict';
import { cue, desktop, expected, fits, open, page, paste, phone, play, say, see, shot, signIn, visit } from './browser.js';

const count = (selector: string) => page.locator(selector).count();
const armed = () => page.locator('.approval button:enabled').first().waitFor();
const focused = () => page.evaluate(() => document.activeElement?.id || document.activeElement?.textContent);
const ended = (turns: number) => page.locator('.closing').nth(turns - 1).waitFor();

async function press(label: string) {
  await armed();
  for (let tabs = 0; (await focused()) !== label; tabs++) {
    assert.ok(tabs < 6, `Tab does not lead to ${label}`);
    await page.keyboard.press('Tab');
  }
  await page.keyboard.press('Enter');
}

async function atBothWidths(name: string) {
  for (const [size, suffix] of [[phone, '-phone'], [desktop, '']] as const) {
    await page.setViewportSize(size);
    await fits(name);
    await shot(name + suffix);
  }
}

async function task() {
  await open();
  await paste('not-a-token');
  await see('That token is not known');
  expected(/401/);
  await atBothWidths('sign-in');
  await signIn();
  assert.equal(await page.evaluate(() => localStorage.length + document.cookie.length), 0, 'the token outlasts the tab');
  assert.equal(await focused(), 'prompt');
  await say('greet.sh prints "Hello, !" when it gets no name. Fix it, and run the check.');
  await see('+name=${1:-world}', '.approval');
  await page.reload();
  await armed();
  await cue('nothing has changed');
  await atBothWidths('dashboard');
  await press('Allow once');
  await see('sh check.sh', '.approval');
  await press('Allow for the session');
  await ended(1);
  await see('Hello, Ada!', '.markdown table');
  await see('greet.sh', '.changes');
  assert.match((await page.locator('.tool.good', { hasText: 'bash' }).textContent()) ?? '', /ok: 1 check passed/);
  assert.equal(await focused(), 'prompt');
  await page.emulateMedia({ colorScheme: 'dark' });
  await atBothWidths('answer-dark');

  await say('Remove the check.');
  await armed();
  await shot('command-dark');
  await page.locator('.approval input').fill('CI needs it');
  await page.keyboard.press('Enter');
  await see('Rename it?', '.approval');
  await shot('question-dark');
  await press('Leave');
  await ended(2);
  await see('Refused', '.tool.bad');
  assert.equal(await count('.approval'), 0);
}

async function hostile() {
  const name = '<img src=x onerror=window.ran=1>\\u202etxt.sh';
  const staysText = async () => {
    await page.evaluate(() => document.querySelectorAll('details').forEach((one) => (one.open = true)));
    assert.equal(await count('main :is(script, iframe, b, img, [onload], [onerror], a[href^="javascript"])'), 0, 'text became an element');
    await atBothWidths(`hostile-${await count('.approval')}`);
    assert.equal(await page.evaluate(() => 'ran' in window), false);
    assert.doesNotMatch(`${await page.locator('html').textContent()}`, /[\u202e\r\x1b]/);
  };
  await open();
  await signIn();
  await say('<b>Write</b> it \u202e');
  await see('txt.sh', '.approval h2');
  await staysText();
  await see(name, '.approval h2');
  await see('+<script>window.ran=1</script>\\u200b', '.approval');
  await see('Invisible characters', '.approval');
  await press('Allow once');
  await see('#\\r\\u202e\\x1b[2K', '.approval .subject');
  await staysText();
  await press('Allow once');
  await ended(1);
  await see('<script>window.ran=1</script> [click](javascript:window.ran=1) pixel (elsewhere.example) \\u202egnp.exe', '.markdown');
  await staysText();
  await see('<svg onload=window.ran=1>\\u202e', '.tool');
  await see(name, '.changes');
  await page.locator('main').getByRole('link', { name: 'Audit' }).click();
  await see(name, '.timeline [data-kind=file]');
  await staysText();
  await see('<svg onload=window.ran=1>\\u202e', '.timeline .card');
  await visit('#/usage');
  await see('<b>Write</b> it \\u202e');
  await visit('#/sessions');
  await page.locator('#search').fill('<script>');
  await see('<script>', 'mark');
  await staysText();

  // The browser itself would stop a slip.
  assert.equal(await page.evaluate(() => {
    try {
      return (document.body.innerHTML = '<b>');
    } catch (error) {
      return (error as Error).name;
    }
  }), 'TypeError');
  await page.locator('#search').fill('');
  await see('<b>Write</b>', '.entries strong');
  expected(/TrustedHTML/);
}

async function faults() {
  await open();
  await signIn();
  await say('Count slowly.');
  await see('One, two', '.markdown');
  await say('Too soon');
  await see('this session is at work');
  assert.equal(await page.locator('#prompt').inputValue(), 'Too soon');
  await page.locator('#stop').click();
  await see('Interrupted', '.notice');

  await page.locator('#prompt').fill('/');
  await see('/compact', '#commands');
  await shot('commands');
  assert.equal(await page.locator('#commands').getByText('/login').count(), 0);
  await page.keyboard.type('mod');
  await page.keyboard.press('Tab');
  await page.keyboard.type('plan');
  await page.keyboard.press('Enter');
  await see('Mode: plan', 'main header');
  await page.locator('#stop').waitFor({ state: 'hidden' });

  await say('Count again.');
  await page.locator('.markdown').nth(1).getByText('One, two').waitFor();
  await cue('kill');
  await see('Reconnecting');
  await cue('start');
  await see('the server stopped during this turn');
  await say('Again, then.');
  await see('Here again.');
  assert.deepEqual([await count('.prompt'), await count('.markdown'), await page.getByText('Withdrawn').count()], [4, 3, 0]);
  await shot('faults');

  await cue('revoke');
  await see('has been revoked');
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
  expected(/Failed to load resource/);
}

const addresses = () => page.locator('nav a').evaluateAll((links) => links.map((link) => link.getAttribute('href') ?? ''));

async function weak() {
  await open();
  await signIn();
  await say('Run it.');
  await see('The sandbox is off', '.approval');
  await see('the whole network', '.approval');
  await page.setViewportSize(phone);
  await page.reload();
  await armed();
  const [heading, log] = [await page.locator('.approval h2').boundingBox(), await page.locator('.log').boundingBox()];
  assert.ok(heading && log && heading.y >= log.y && heading.y < log.y + 100, 'an approval that is taller than the screen is not shown from its top');
  await atBothWidths('weak');
  for (const address of await addresses()) {
    await visit(address);
    await see('The sandbox is off', '.alarm');
  }
}

async function tour() {
  await open();
  await signIn();
  await visit('#/sessions');
  const id = (await page.locator('.entries a').first().getAttribute('href'))?.split('/')[2];
  const shows: Record<string, string> = {
    '#/chat': 'What shall we work on?', '#/sessions': 'Earlier work 9', '#/schedules': 'Asia/Tokyo', '#/audit': 'greet.sh prints',
    '#/policy': 'a private /tmp', '#/usage': 'earlier-model', '#/memory': 'The checks run with sh', '#/skills': 'Cut a release', '#/servers': '1 tool',
    [`#/chat/${id}`]: 'Hello, Ada!', [`#/audit/${id}`]: 'The ledger is whole', '#/audit/20260101-000000-past00': 'The ledger is damaged', '#/policy/mcp__peek': 'May start others',
  };
  assert.deepEqual(await addresses(), Object.keys(shows).filter((one) => one.split('/').length === 2));
  for (const [address, text] of Object.entries(shows)) {
    await visit(address);
    await see(text);
    await atBothWidths(address.slice(2).replace(`/${id}`, '-one').replace('/', '-'));
    assert.equal(await count('[role=alert]'), 0, address);
    // Each control has a name for a screen reader.
    assert.doesNotMatch(await page.locator('body').ariaSnapshot(), /- (button|link|combobox|textbox|searchbox|checkbox)( \[.*\])?:?$/m, address);
  }

  await visit(`#/audit/${id}`);
  for (const [filter, text] of [['Hosts', '127.0.0.1'], ['Refusals', 'rm -r .git'], ['Files', 'greet.sh']] as const) {
    await page.getByRole('button', { name: filter }).click();
    await see(text, '.timeline');
    assert.equal(await count('.timeline [data-kind=prompt]'), 0);
  }
  await visit('#/usage');
  assert.equal(await count('.chart:nth-of-type(1) tbody tr'), 30);
  await visit('#/skills');
  await page.locator('#workspace').selectOption({ index: 1 });
  await page.getByText('Cut a release').waitFor({ state: 'detached' });

  assert.equal(await count('#translated'), 0);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.locator('#theme').selectOption('Dark');
  assert.notEqual(await background(), light);
  for (const [label, tag, title] of [['Español', 'es', 'Uso'], ['Bahasa Indonesia', 'id', 'Pemakaian'], ['简体中文', 'zh-Hans', '用量'], ['日本語', 'ja', '使用量']] as const) {
    await page.locator('#language').selectOption(label);
    await see(title, 'nav');
    assert.equal(await page.locator('html').getAttribute('lang'), tag);
    assert.match(await page.locator('#translated').innerText(), /IA|AI/);
    for (const [name, address] of [['usage', '#/usage'], ['audit', `#/audit/${id}`]] as const) {
      await visit(address);
      await atBothWidths(`${name}-${tag}`);
    }
  }

  await page.setViewportSize(phone);
  await page.locator('.top button').click();
  await fits('the menu');
  await shot('menu-phone');
  await page.locator('nav a[href="#/sessions"]').click();
  await page.locator('#search').fill('EARLIER   work 3');
  await see('Earlier work 3', 'mark');
  assert.equal(await count('.entries li'), 1);
}

async function crowd() {
  await open();
  await signIn();
  await say('Share the work.');
  await see('.txt', '.approval');
  await cue('two are open');
  await see('waiting after this one: 1', '.others');
  await page.reload();
  await armed();
  assert.equal(await count('.approval'), 1);
  await page.locator('.desk summary').click();
  await see('<b>Share it</b>', '.tasks .in_progress');
  await atBothWidths('two-approvals');
  const [first, second] = (await page.locator('.approval').innerText()).includes('left.txt') ? ['left', 'right'] : ['right', 'left'];
  await page.locator('.approval [data-choice=once]').click();
  await see(`${second}.txt`, '.approval');
  assert.equal(await count('.others'), 0);
  await page.locator('.approval [data-choice=no]').click();
  await ended(1);
  await see(`${first}.txt`, '.tool.nested.good');
  await see(`${second}.txt`, '.tool.nested.bad');
  assert.equal(await count('.approval'), 0);
  for (const side of [first, second]) await see(`${side}.txt`, `.tool:has(> summary:has-text("${side} half")) + .stack`);
  assert.equal(await count('.tasks .done:visible'), 2, 'the task list stays open when it changes');
  await atBothWidths('subagents');

  await visit('#/schedules');
  await page.locator('main summary').click();
  await see('needed an approval', '.runs');
  assert.equal(await count('.runs li'), 2);
  await atBothWidths('runs');
  await page.locator('.runs a').last().click();
  await see('All is well.');
}

await play([task, crowd, hostile, faults, weak, tour].find((scene) => scene.name === process.argv[2]));
