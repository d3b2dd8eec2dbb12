// Signs in, and draws the frame around the pages.
import { Refusal, get, onSignedOut } from './lib/api.js';
import { fill, h } from './lib/dom.js';
import { icon } from './lib/icons.js';
import { keep, kept } from './lib/kept.js';
import { empty, failure, weakness } from './lib/parts.js';
import { baseName } from './lib/text.js';
import { language, languages, loadLanguage, t } from './lib/words.js';
import { routes } from './routes.js';

/** @import {Route} from './routes.js' */

/** Ends all that the present frame has started. */
let frame = new AbortController();

/** @param {unknown} [problem] Why the sign-in is shown. */
async function start(problem) {
  frame.abort();
  const { signal } = (frame = new AbortController());
  document.documentElement.dataset.theme = kept('theme');
  await loadLanguage();
  try {
    const me = kept('token') && await get('token', {}, signal);
    if (!signal.aborted) me ? drawFrame(me, signal) : drawGate(problem);
  } catch (error) {
    if (!signal.aborted) drawGate(error);
  }
}

/** @param {Refusal} problem */
function signOut(problem) {
  keep('token', '');
  return start(problem);
}

/** Reloading also forgets drafts and searches. */
function leave() {
  keep('token', '');
  location.reload();
}

const brand = () => h('a', { class: 'brand', href: '#/' }, h('img', { src: '/static/icon.svg', alt: '', width: 28, height: 28 }), 'Bulkhead');

/** @param {string} id @param {string} label @param {[string, string][]} options @param {string} chosen @param {(value: string) => void} choose */
function select(id, label, options, chosen, choose) {
  const element = h('select', { id, 'aria-label': label }, options.map(([value, text]) => h('option', { selected: value === chosen }, text)));
  element.addEventListener('change', () => choose(options[element.selectedIndex]?.[0] ?? ''));
  return element;
}

const preferences = () => h('div', { class: 'preferences' },
  select('language', t('language'), Object.entries(languages), language, async (code) => {
    keep('language', code);
    await start();
    document.getElementById('language')?.focus();
  }),
  select('theme', t('theme'), [['', t('theme.system')], ['light', t('theme.light')], ['dark', t('theme.dark')]], kept('theme'), (theme) => {
    keep('theme', theme);
    document.documentElement.dataset.theme = theme;
  }),
  language !== 'en' && h('p', { id: 'translated' }, t('translated')));

/** @param {unknown} problem */
function drawGate(problem) {
  const token = h('input', { id: 'token', type: 'password', required: true, autocomplete: 'off', spellcheck: 'false', maxlength: 512 });
  const lasting = h('input', { type: 'checkbox' });
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const typed = token.value.trim().replace(/^Bearer\s+/i, '');
    if (!/^[!-~]+$/.test(typed)) return drawGate(new Error(t('gate.refused')));
    keep('token', typed, lasting.checked);
    return start();
  };
  document.title = `${t('gate')} · Bulkhead`;
  fill(document.body, h('main', { class: 'gate' }, h('div', { class: 'stack' },
    brand(),
    h('form', { class: 'card stack', submit },
      h('h1', {}, t('gate')),
      problem !== undefined && failure(problem instanceof Refusal && problem.status === 401 ? t('gate.refused') : problem),
      h('label', {}, t('gate.token'), token),
      h('label', { class: 'tick' }, lasting, t('gate.remember')),
      h('button', { class: 'primary' }, t('gate')),
      h('p', { class: 'quiet small' }, t('gate.hint'), h('br'), h('code', {}, 'bulkhead token create NAME'))),
    preferences())));
  token.focus();
}

/** @param {Me} me @param {AbortSignal} signal */
function drawFrame(me, signal) {
  const main = h('main', { tabindex: -1 });
  const alarm = h('div', { class: 'alarm' });
  const links = new Map(routes.map((route) => [route, h('a', { href: `#/${route.name}`, click: () => menu(false) }, icon(route.icon), t(route.title))]));
  const toggle = h('button', { class: 'plain', 'aria-label': t('menu'), 'aria-controls': 'side', click: () => menu(toggle.ariaExpanded !== 'true') });
  const shell = h('div', { class: 'shell' },
    h('header', { class: 'top' }, brand(), toggle),
    h('aside', { class: 'side', id: 'side' },
      brand(),
      h('nav', { 'aria-label': t('menu') }, routes.map((route) => [route.group && h('p', {}, t(route.group)), links.get(route)])),
      preferences(),
      h('div', { class: 'who' }, h('span', { class: 'grow clip quiet' }, me.name), h('button', { class: 'plain', click: leave }, icon('leave'), t('signOut')))),
    h('div', { class: 'content' }, alarm, main));
  fill(document.body, h('button', { class: 'skip', click: () => main.focus() }, t('skip')), shell);

  /** @param {boolean} open */
  function menu(open) {
    shell.classList.toggle('open', open);
    fill(toggle, icon(open ? 'cross' : 'menu')).ariaExpanded = String(open);
  }

  let page = new AbortController();
  /** @type {Map<string, Promise<PolicyReport>>} */
  const policies = new Map();

  function drawPage() {
    page.abort();
    page = new AbortController();
    const left = AbortSignal.any([signal, page.signal]);
    const [, name = '', id = ''] = location.hash.split('/');
    const route = name ? routes.find((one) => one.name === name) : routes[0];
    const workspace = me.workspaces.find((one) => one === kept('workspace')) ?? me.workspaces[0] ?? '';
    for (const [one, link] of links) link.ariaCurrent = one.name === ((id && route?.within) || route?.name) ? 'page' : null;
    document.title = `${t(route?.title ?? 'lost')} · Bulkhead`;
    menu(false);

    const picker = me.workspaces.length < 2 ? undefined : h('label', { class: 'picker' }, t('workspace'),
      select('workspace', t('workspace'), me.workspaces.map((path) => [path, `${baseName(path)} — ${path}`]), workspace, (path) => {
        keep('workspace', path);
        drawPage();
        document.getElementById('workspace')?.focus();
      }));
    const policy = policies.get(workspace) ?? get('policy', { workspace }, signal);
    policies.set(workspace, policy);
    policy.catch(() => policies.delete(workspace));
    const content = route ? route.draw({ id, workspace, policy, picker, signal: left }) : empty('search', t('lost'));
    fill(main, route && !route.about ? content : h('div', { class: 'page stack' }, route && heading(route, picker), content)).scrollTo(0, 0);
    (main.querySelector('textarea') ?? main).focus();
    showSandbox(policy, left);
  }

  /** Every page says so if the sandbox is weak, or if that cannot be told. @param {Promise<PolicyReport>} policy @param {AbortSignal} left */
  async function showSandbox(policy, left) {
    const shown = await policy.then((report) => weakness(report.sandbox, { folded: true }), (/** @type {Error} */ error) => failure(`${t('sandbox.unknown')} ${error.message}`));
    if (!left.aborted) fill(alarm, shown).dataset.checked = '';
  }

  addEventListener('hashchange', drawPage, { signal });
  addEventListener('keydown', (event) => {
    if (event.key !== 'Escape' || toggle.ariaExpanded !== 'true') return;
    menu(false);
    toggle.focus();
  }, { signal });
  drawPage();
}

/** @param {Route} route @param {HTMLElement | undefined} picker */
const heading = (route, picker) => h('header', {}, h('div', {}, h('h1', {}, t(route.title)), route.about && h('p', {}, t(route.about))), route.ofWorkspace && picker);

onSignedOut(signOut);
start();
