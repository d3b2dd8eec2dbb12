// The card that asks. It shows the call as the gate judged it, whole, with nothing folded away or unseen.
import { exact, fill, h, line } from '../lib/dom.js';
import { icon } from '../lib/icons.js';
import { chips, diff, facts, failure, notice, weakness, why } from '../lib/parts.js';
import { relative } from '../lib/text.js';
import { t } from '../lib/words.js';
import { argumentList, argumentsOf, textOf } from './calls.js';

/** @import {Child} from '../lib/dom.js' */
/** @import {Key} from '../lib/words.js' */

/** A click that was on its way to something else must not answer. */
const armedAfter = 500;

/** A sentence with a name in it, which cannot reorder the words around it. @param {Key} key @param {string} name */
function naming(key, name) {
  const [before, after] = t(key, { name: '\0' }).split('\0');
  return [before, h('code', {}, line(name)), after];
}

/** @param {Call} call @param {Access | undefined} access @param {string} root @returns {[title: Child, body: Child]} */
function question(call, access, root) {
  const whole = (/** @type {string} */ name, style = '') => [h('pre', { class: style }, exact(textOf(call, name))), argumentList(argumentsOf(call, name, ...(name === 'question' ? ['options'] : [])))];
  if (access) {
    const title = access.host ? naming('ask.host', access.host) : access.write ? naming('ask.write', access.write)
      : access.read ? naming('ask.read', access.read) : naming('ask.show', access.show ?? '');
    return [title, textOf(call, 'reason') && facts([[t('ask.says'), exact(textOf(call, 'reason'))]])];
  }
  if (call.change) {
    return [naming(call.change.before ? 'ask.change' : 'ask.create', relative(call.change.path, root)), call.change.diff ? diff(call.change.diff) : argumentList(argumentsOf(call))];
  }
  if (call.tool === 'bash') return [t('ask.command'), whole('command', 'literal')];
  if (call.tool === 'ask_user') return [t('ask.question'), whole('question')];
  if (call.tool === 'exit_plan_mode') return [t('ask.plan'), whole('plan')];
  return [naming('ask.tool', call.tool), argumentList(argumentsOf(call))];
}

/** What the worker can change and reach. @param {Grant} grant @param {SessionInfo | undefined} session @returns {[string, Child][]} */
function reach(grant, session) {
  if (session?.sandbox.strength === 'none') return [[t('fact.reach'), t('ask.everything')]];
  const written = (grant.mounts ?? []).filter((mount) => mount.access === 'read-write');
  const root = session?.remote_dir ?? session?.workspace;
  const others = written.filter((mount) => mount.path !== root).map((mount) => mount.path);
  return [
    [t('fact.writes'), written.length === 0 ? t('ask.nothing') : [
      others.length < written.length && t('ask.workspace'),
      others.length > 0 && h('details', {}, h('summary', {}, t('ask.paths', { n: others.length })), chips(others))]],
    [t('fact.network'), t(grant.egress ? 'ask.hosts' : 'ask.offline')],
  ];
}

/**
 * @param {Call} call @param {Approval} approval @param {SessionInfo | undefined} session
 * @param {(choice: Choice, note: string) => Promise<unknown>} send
 */
export function approvalCard(call, approval, session, send) {
  const [title, body] = question(call, approval.access, session?.remote_dir ?? session?.workspace ?? '');
  const asks = call.tool === 'ask_user';
  const label = t(asks ? 'ask.answer' : 'ask.note');
  const note = h('input', { 'aria-label': label, placeholder: label, maxlength: 4000, autocomplete: 'off' });
  const problem = h('div', { hidden: true });
  /** @type {HTMLButtonElement[]} */
  const buttons = [];
  const arm = (/** @type {boolean} */ armed) => buttons.forEach((one) => (one.disabled = !armed));
  /** @param {Child} text @param {Choice} choice @param {() => string} words */
  const button = (text, choice, words = () => '', style = '') => {
    const element = h('button', { type: 'button', class: style, disabled: true, 'data-choice': choice, click: () => answer(choice, words()) }, text);
    buttons.push(element);
    return element;
  };
  /** @param {Choice} choice @param {string} words */
  function answer(choice, words) {
    if (buttons[0]?.disabled) return;
    if (asks && choice !== 'no' && !words) return note.focus();
    arm(false);
    send(choice, words).catch((/** @type {unknown} */ error) => {
      fill(problem, failure(error)).hidden = false;
      arm(true);
    });
  }
  const typed = () => note.value.trim();
  const options = argumentsOf(call).find(([name]) => name === 'options')?.[1];
  const controls = asks ? [
    Array.isArray(options) && h('div', { class: 'row' }, options.map((option) => button(line(String(option)), 'once', () => String(option)))),
    note,
    h('div', { class: 'row' }, button(t('send'), 'once', typed, 'primary'), button(t('ask.decline'), 'no')),
  ] : [
    h('div', { class: 'row' }, button(t('choice.once'), 'once', undefined, 'primary'), approval.rule && button(t('choice.session'), 'session'), button(t('choice.no'), 'no', typed)),
    note,
  ];
  // Enter in the note never allows anything.
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (typed()) answer(asks ? 'once' : 'no', typed());
  };
  const heading = h('h2', { id: `asks-${call.id}` }, icon('ask'), h('span', {}, call.agent && `${t('subagent', { name: call.agent })}: `, title));
  const subject = h('div', { class: 'subject', hidden: !body }, body);
  const lines = subject.querySelectorAll('.diff > div').length || subject.textContent.split('\n').length;
  const plain = asks || call.tool === 'exit_plan_mode';
  const form = h('form', { class: 'stack', submit }, controls);
  const card = h('section', { class: 'card approval', tabindex: -1, role: 'group', 'aria-labelledby': heading.id },
    heading,
    subject,
    (subject.querySelector('.escape') ?? heading.querySelector('.escape') ?? undefined) && notice('caution', t('ask.escapes')),
    (lines > 15 || subject.textContent.length > 800) && notice('', t('ask.long', { n: lines })),
    weakness(session?.sandbox, { folded: true }),
    !plain && facts([
      [t('tool'), (call.change || approval.access) && line(call.tool)],
      [t('audit.reason'), why(call.reason ?? '')],
      ...(approval.grant ? reach(approval.grant, session) : []),
      [t('ask.rule'), approval.rule && line(approval.rule)],
    ]),
    problem,
    form);
  setTimeout(() => arm(true), armedAfter);
  return card;
}
