import { Composer } from '../chat/composer.js';
import { Transcript } from '../chat/transcript.js';
import { answerApproval, cancelTurn, createSession, follow, get, sendPrompt } from '../lib/api.js';
import { announce, fill, h, line } from '../lib/dom.js';
import { icon } from '../lib/icons.js';
import { badge, failure, notice, weakness } from '../lib/parts.js';
import { baseName } from '../lib/text.js';
import { t, term } from '../lib/words.js';
import { titleOf } from './sessions.js';

/** @import {Child} from '../lib/dom.js' */
/** @import {View} from '../routes.js' */

/** @param {View} view */
export function chat(view) {
  if (!view.id) return fresh(view);
  const page = h('div', { class: 'chat' });
  get('sessions/{id}', { id: view.id }, view.signal).then(
    (session) => conversation(page, session, view.signal),
    (/** @type {unknown} */ error) => fill(page, h('div', { class: 'turns' }, h('h1', {}, t('chat')), failure(error))));
  return page;
}

/**
 * The composer, with the line under it and a place for what went wrong.
 * @param {string} id @param {string} workspace @param {(text: string) => Promise<unknown>} send @param {AbortSignal} signal
 */
function desk(id, workspace, send, signal) {
  const problem = h('div', { hidden: true });
  const attempt = (/** @type {Promise<unknown>} */ request) => {
    problem.hidden = true;
    return request.then(() => true, (/** @type {unknown} */ error) => {
      fill(problem, failure(error)).hidden = false;
      return false;
    });
  };
  const composer = new Composer(id, (text) => attempt(send(text)), () => attempt(cancelTurn(id)),
    async () => (await get('commands', { workspace }, signal)).commands);
  const state = h('span', { class: 'row grow', id: 'state' });
  return { composer, state, parts: [problem, composer.element, h('p', { class: 'state' }, state, h('span', { class: 'keys' }, t('chat.keys')))] };
}

/** A session is made only with its first prompt. @param {View} view */
function fresh({ workspace, policy, picker, signal }) {
  const promise = h('p', { class: 'quiet' });
  policy.then((report) => fill(promise, term('profile', report.profile)), () => {}); // the frame shows a failure
  /** @type {Session | undefined} */
  let made;
  const { parts } = desk('', workspace, async (text) => {
    made ??= await createSession(workspace);
    await sendPrompt(made.id, text);
    if (!signal.aborted) location.hash = `#/chat/${made.id}`;
  }, signal);
  return h('div', { class: 'chat' },
    h('div', { class: 'log' }, h('div', { class: 'welcome' },
      h('img', { src: '/static/icon.svg', alt: '', width: 52, height: 52 }),
      h('h1', {}, t('chat.welcome')),
      promise,
      picker ?? badge('', icon('file'), line(baseName(workspace))))),
    h('div', { class: 'desk' }, parts));
}

/** @param {HTMLElement} page @param {Session} session @param {AbortSignal} signal */
function conversation(page, session, signal) {
  const { id, workspace } = session;
  const transcript = new Transcript(workspace, session.read_only ? undefined : (call, choice, note) => answerApproval(id, call, choice, note));
  const turns = h('div', { class: 'turns' }, transcript.story, transcript.questions);
  const log = h('div', { class: 'log', tabindex: 0, role: 'region', 'aria-label': t('chat') }, turns);
  const stick = followEnd(log, turns, transcript.questions, signal);
  const { composer, state, parts } = desk(id, workspace, (text) => {
    stick();
    return sendPrompt(id, text);
  }, signal);
  const [title, marks] = [h('h1', { class: 'clip' }), h('div', { class: 'row' })];
  fill(page,
    h('header', {}, title, marks, h('a', { class: 'button plain small', href: `#/audit/${id}` }, icon('audit'), t('audit'))),
    log,
    h('div', { class: 'desk' }, transcript.tasks, session.read_only ? [notice('', t('chat.readOnly')), h('p', { class: 'state' }, state)] : parts));
  composer.focus();

  let connected = true;
  let due = false;
  let drawn = '';
  /** @type {Element | null} */
  let asked = null;
  function refresh() {
    due = false;
    const { session: info, busy, compacting } = transcript;
    const question = transcript.questions.firstElementChild;
    const doing = !connected ? t('chat.reconnecting') : question ? t('state.waiting') : compacting ? t('news.compacting') : busy && session.creator ? t('state.running') : '';
    const name = titleOf({ ...session, name: info?.name ?? session.name });
    composer.busy = busy;
    if (question !== asked && question instanceof HTMLElement) {
      announce(question.querySelector('h2')?.textContent ?? doing);
      if (!composer.typing) question.focus({ preventScroll: true });
      stick();
    } else if (asked && !question && document.activeElement === document.body) {
      composer.focus();
    }
    asked = question;
    const now = JSON.stringify([doing, name, info]);
    if (now === drawn) return;
    drawn = now;
    fill(state, doing && [icon(connected && question ? 'ask' : 'busy'), doing]);
    fill(title, name);
    fill(marks, marksOf(session, info));
    document.title = `${question ? '● ' : ''}${title.textContent.slice(0, 60)} · Bulkhead`;
  }

  refresh();
  follow(session, (event) => {
    if (event.type === 'prompt') session.prompt ||= event.text;
    if (event.type === 'done' && event.id > session.last_event_id && session.creator) announce(term('stop', event.done.stop));
    transcript.hear(event);
    if (!due) queueMicrotask(refresh);
    due = true;
  }, (now) => {
    connected = now;
    refresh();
  }, signal).catch((/** @type {unknown} */ error) => {
    turns.append(failure(error));
    fill(state);
  });
  // The events of a terminal's session do not name its sandbox. Its ledger does.
  if (!session.creator) {
    get('sessions/{id}/audit', { id }, signal).then(({ steps }) => steps.map((step) => weakness(step.sandbox)).findLast(Boolean), failure)
      .then((weak) => weak && log.before(h('div', { class: 'alarm' }, weak)));
  }
}

/** @param {Session} session @param {SessionInfo | undefined} info @returns {Child} */
function marksOf(session, info) {
  const [model, profile] = [info?.model ?? session.model, info?.profile ?? session.profile];
  const full = info?.sandbox.strength === 'full';
  return [
    model && badge('', model),
    profile && badge('', `${t('profile')}: ${profile}`),
    info?.mode && info.mode !== 'agent' && badge('accent', `${t('mode')}: ${info.mode}`),
    info && badge(full ? 'good' : 'bad', icon(full ? 'shield' : 'warning'), `${t('sandbox')}: ${term('strength', info.sandbox.strength)}`),
  ];
}

/**
 * Keeps the end in view, until the reader scrolls away. It stops at the top of a question, which is to be read from its start.
 * @param {HTMLElement} log @param {HTMLElement} content @param {HTMLElement} questions @param {AbortSignal} signal
 * @returns What goes back to following.
 */
function followEnd(log, content, questions, signal) {
  const end = () => Math.min(log.scrollHeight - log.clientHeight, questions.firstChild ? questions.offsetTop - 12 : Infinity);
  let [following, placed] = [true, 0];
  const place = () => {
    if (!following) return;
    log.scrollTo(0, end());
    placed = log.scrollTop;
  };
  log.addEventListener('scroll', () => {
    following = Math.abs(end() - log.scrollTop) < 40 || (following && log.scrollTop === placed);
  });
  const observer = new ResizeObserver(place);
  observer.observe(content);
  observer.observe(log);
  signal.addEventListener('abort', () => observer.disconnect());
  return () => {
    following = true;
    place();
  };
}
