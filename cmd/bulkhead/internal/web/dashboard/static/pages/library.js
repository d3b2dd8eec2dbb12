// The pages that only list: memory, skills, MCP servers and schedules.
import { get } from '../lib/api.js';
import { exact, h, line } from '../lib/dom.js';
import { Slot, badge, chips, empty, facts, notice, section, when } from '../lib/parts.js';
import { dollars, duration, moment, t, term } from '../lib/words.js';

/** @import {Child} from '../lib/dom.js' */
/** @import {View} from '../routes.js' */

/** @param {Child} name @param {Child} mark @param {Child[]} content */
const card = (name, mark, ...content) => h('article', { class: 'card' }, h('div', { class: 'row' }, h('h2', { class: 'grow' }, name), mark), content);

/** @param {Child[]} all */
const cards = (all) => h('div', { class: 'cards' }, all);

/** @param {View} view */
export const memory = ({ workspace, signal }) => new Slot().load(async () => {
  const { memories } = await get('memory', { workspace }, signal);
  if (memories.length === 0) return empty('memory', t('memory.none'));
  return [...Map.groupBy(memories.toReversed(), (one) => one.scope)].sort(([a], [b]) => a.localeCompare(b)).map(([scope, some]) =>
    section(term('scope', scope), h('ul', { class: 'card entries' }, some.map((one) => h('li', {}, h('div', {},
      h('span', { class: 'grow lines' }, exact(one.text)), badge('', `#${one.id}`), when(one.time * 1000)))))));
});

/** @param {View} view */
export const skills = ({ workspace, signal }) => new Slot().load(async () => {
  const report = await get('skills', { workspace }, signal);
  return [
    report.problem && notice('caution', report.problem),
    report.skills.length === 0 ? empty('skill', t('skills.none'), 'bulkhead skill add URL') : cards(report.skills.map((skill) => card(
      line(skill.name),
      [badge('', term('origin', skill.origin)), skill.state && badge(skill.state === 'intact' ? 'good' : skill.state === 'unpinned' ? '' : 'bad', term('pin', skill.state))],
      h('p', { class: 'quiet' }, skill.description),
      facts([[t('skills.source'), skill.source && line(skill.source)], [t('skills.edits'), chips(skill.edits ?? [])]])))),
  ];
});

/** @param {View} view */
export const servers = ({ workspace, signal }) => new Slot().load(async () => {
  const report = await get('servers', { workspace }, signal);
  return report.servers.length === 0 ? empty('plug', t('servers.none'), 'bulkhead mcp add') : cards(report.servers.map((server) => card(
    line(server.name),
    badge('', term('origin', server.layer)),
    server.waiting ? notice('caution', server.state) : h('p', { class: 'quiet' }, server.state),
    facts([...server.grant.map((fact) => /** @type {[string, Child]} */ ([term('fact', fact.label), exact(fact.text)])), [t('tools'), chips(server.tools)]]),
    server.in_use && h('p', {}, h('a', { href: `#/policy/${encodeURIComponent(server.worker)}` }, t('servers.grant'))))));
});

/** @param {View} view */
export const schedules = ({ signal }) => new Slot().load(async () => {
  const report = await get('schedules', {}, signal);
  return report.schedules.length === 0 ? empty('clock', t('schedules.none'), 'bulkhead cron add') : cards(report.schedules.map((job) => card(
    line(job.name),
    job.runs[0] && outcome(job.runs[0]),
    job.problem && notice('bad', h('p', { class: 'lines' }, job.problem)),
    h('p', { class: 'quiet lines' }, job.prompt.length > 400 ? `${job.prompt.slice(0, 400)}…` : job.prompt),
    facts([
      [t('schedules.when'), [chips([job.schedule]), ` ${job.timezone}`]],
      [t('schedules.next'), job.next && moment(new Date(job.next), true)],
      [t('workspace'), line(job.workspace)],
      [t('profile'), job.profile],
      [t('audit.hosts'), chips(job.hosts)],
      [t('policy.limits'), [job.max_cost > 0 && `${dollars(job.max_cost)} · `, duration(job.timeout_seconds * 1000)]],
      [t('schedules.report'), job.report],
    ]),
    job.runs.length > 0 && h('details', {}, h('summary', { class: 'quiet small' }, t('schedules.runs')), h('ul', { class: 'runs' }, job.runs.map((run) => h('li', { class: 'row small' },
      outcome(run),
      h('span', { class: 'grow' }, run.session ? h('a', { href: `#/chat/${encodeURIComponent(run.session)}` }, when(run.started)) : when(run.started)),
      run.cost_usd > 0 && dollars(run.cost_usd),
      run.reason && h('p', { class: 'quiet lines' }, run.reason))))))));
});

/** @param {Run} run */
const outcome = ({ outcome }) => badge(outcome === 'done' ? 'good' : outcome === 'running' ? 'accent' : outcome === 'failed' ? 'bad' : 'caution', term('stop', outcome));
