import { get } from '../lib/api.js';
import { exact, fill, h, line } from '../lib/dom.js';
import { icon } from '../lib/icons.js';
import { Slot, badge, diff, empty, facts, failure, notice, switcher, tally, weakness } from '../lib/parts.js';
import { firstLine } from '../lib/text.js';
import { bytes, duration, language, moment, t, term } from '../lib/words.js';
import { sessionList, titleOf } from './sessions.js';

/** @import {IconName} from '../lib/icons.js' */
/** @import {Key} from '../lib/words.js' */
/** @import {View} from '../routes.js' */
/** @typedef {(step: Step) => boolean} Filter */

/** @type {Filter} */
const all = () => true;

/** @type {[Filter, Key][]} */
const filters = [
  [all, 'audit.all'],
  [(step) => step.kind === 'call', 'audit.calls'],
  [(step) => step.kind === 'file' || !!step.diff || (step.kind === 'call' && ['read', 'notebook_read'].includes(step.name ?? '')), 'audit.files'],
  [(step) => step.kind === 'host', 'audit.hosts'],
  [(step) => !!step.refused, 'audit.refusals'],
];

/** @type {Record<Step['kind'], IconName>} */
const icons = { open: 'shield', prompt: 'chat', call: 'terminal', file: 'file', host: 'globe', done: 'check', note: 'info' };

/** @param {View} view */
export function audit({ id, signal }) {
  if (!id) return sessionList('audit', signal);
  return new Slot().load(async () => {
    const session = await get('sessions/{id}', { id }, signal);
    let report = await get('sessions/{id}/audit', { id }, signal);
    let { steps } = report;
    let filter = all;
    const { verification } = report;
    const [controls, list] = [h('div'), h('div')];
    const more = h('button', { type: 'button' }, t('more'));
    more.addEventListener('click', () => get('sessions/{id}/audit', { id, after: steps.at(-1)?.record ?? 0 }, signal).then((next) => {
      [report, steps] = [next, steps.concat(next.steps)];
      draw();
    }, (/** @type {unknown} */ error) => list.append(failure(error))));

    const drawList = () => fill(list, steps.some(filter) ? timeline(steps.filter(filter)) : empty('audit', t('audit.none')));
    function draw() {
      more.hidden = !report.more;
      const options = filters.map(([one, key]) => /** @type {[Filter, string]} */ ([one, `${t(key)} · ${steps.filter(one).length}${report.more ? '+' : ''}`]));
      fill(controls, switcher(t('audit.show'), options, filter, (chosen) => {
        filter = chosen;
        drawList();
      }));
      drawList();
    }
    draw();
    return [
      h('section', {},
        h('div', { class: 'row' }, h('h2', { class: 'grow clip' }, titleOf(session)), h('a', { href: `#/chat/${id}` }, t('audit.toChat'))),
        h('p', { class: 'quiet small' }, line(session.id), ' · ', line(session.workspace)),
        verification.problem
          ? notice('bad', h('strong', {}, t('audit.broken', { n: verification.records })), h('p', { class: 'lines' }, verification.problem))
          : verification.records > 0 && notice('good', h('strong', {}, t('audit.whole', { n: verification.records })), h('p', { class: 'quiet' }, t('audit.keyless'))),
        weakness(steps.findLast((step) => step.sandbox && step.sandbox.strength !== 'full')?.sandbox)),
      controls, list, h('p', {}, more),
    ];
  });
}

/** @param {Step[]} steps */
function timeline(steps) {
  let day = '';
  return h('ol', { class: 'timeline' }, steps.map((step) => {
    const time = new Date(step.time);
    const before = day;
    day = time.toLocaleDateString(language, { dateStyle: 'full' });
    const weak = step.sandbox && step.sandbox.strength !== 'full';
    return [
      day !== before && h('li', { class: 'day' }, day),
      h('li', { class: step.refused ? 'bad' : step.failed || weak ? 'caution' : step.kind === 'prompt' ? 'accent' : '', 'data-kind': step.kind },
        h('time', { datetime: step.time }, time.toLocaleTimeString(language, { timeStyle: 'medium', hourCycle: 'h23' })),
        h('span', { class: 'dot' }, icon(step.refused ? 'barred' : icons[step.kind])),
        entry(step)),
    ];
  }));
}

/** @param {Step} step */
function nameOf({ kind, name = '' }) {
  if (kind === 'call' || kind === 'note') return line(name);
  return kind === 'file' ? term('action', name) : kind === 'done' ? term('stop', name) : t(`step.${kind}`);
}

/** Its details are drawn when they are first opened. @param {Step} step */
function entry(step) {
  const worded = step.kind === 'prompt' || step.kind === 'done';
  const element = h('details', {}, h('summary', {},
    h('strong', {}, nameOf(step)),
    h(worded ? 'span' : 'code', { class: 'clip quiet' }, worded ? firstLine(step.subject) : line(step.subject)),
    tally(step.added ?? 0, step.removed ?? 0),
    step.agent && badge('', t('subagent', { name: step.agent })),
    step.sandbox && badge(step.sandbox.strength === 'full' ? '' : 'bad', `${step.sandbox.backend} · ${term('strength', step.sandbox.strength)}`),
    step.refused ? badge('bad', t('refused')) : step.answer && badge('good', t('approved')),
    step.failed && badge('caution', t('failed')),
    step.kind === 'file' && step.reason && badge('caution', t('changes.runs')),
    step.refused && step.reason && h('span', { class: 'why' }, firstLine(step.reason).replace(/^refused: /, ''))));
  element.addEventListener('toggle', () => element.append(details(step)), { once: true });
  return element;
}

/** @param {Step} step */
function details(step) {
  const text = (/** @type {string | undefined} */ value) => value && h('pre', {}, exact(value));
  return h('div', { class: 'card' },
    facts([
      [t('audit.record'), `${step.record} · ${moment(new Date(step.time))}`],
      [t('profile'), step.kind === 'open' && step.name],
      [t('policy.worker'), step.kind === 'host' && step.name],
      [t('audit.subject'), step.kind !== 'call' && text(step.subject)],
      [t('arguments'), text(step.args)],
      [t('audit.reason'), step.reason],
      [t('audit.answer'), step.answer && term('choice', step.answer)],
      [t('audit.took'), !!step.ms && duration(step.ms)],
      [t('audit.traffic'), !!(step.sent || step.received) && t('audit.bytes', { sent: bytes(step.sent ?? 0), received: bytes(step.received ?? 0) })],
      [t('result'), text(step.result)],
    ]),
    step.diff && diff(step.diff));
}
