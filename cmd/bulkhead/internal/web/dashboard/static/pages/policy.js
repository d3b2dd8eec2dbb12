import { get } from '../lib/api.js';
import { h, line } from '../lib/dom.js';
import { Slot, badge, chips, effects, facts, notice, section, table, verdict, weakness, why } from '../lib/parts.js';
import { t, term } from '../lib/words.js';

/** @import {Child} from '../lib/dom.js' */
/** @import {View} from '../routes.js' */

/** @param {View} view */
export const policy = (view) => new Slot().load(async () => {
  const where = { workspace: view.workspace };
  const [report, { servers }] = await Promise.all([get('policy', where, view.signal), get('servers', where, view.signal)]);
  const heads = report.profiles.map((name) => (name === report.profile ? t('policy.yours', { profile: name }) : name));
  const verdicts = (/** @type {Judged} */ row) => row.verdicts.map(verdict);
  const { sandbox } = report;
  return [
    h('div', { class: 'card' }, facts([
      [t('profile'), badge('accent', report.profile)],
      [t('sandbox'), h('span', { class: 'row' }, sandbox.backend, badge(sandbox.strength === 'full' ? 'good' : 'bad', term('strength', sandbox.strength)))],
      [t('policy.layers'), chips(sandbox.layers ?? [])],
      [t('policy.limits'), sandbox.limits],
    ])),
    report.warnings?.map((warning) => notice('caution', h('p', { class: 'lines' }, warning))),
    grants(report, servers.filter((one) => one.in_use).map((one) => one.worker), view),
    section(t('policy.matrix'), h('p', { class: 'quiet' }, t('policy.matrix.about')),
      table(t('policy.matrix'), [t('effects'), ...heads, t('policy.runs')],
        report.matrix.map((row) => [effects(row.effects), ...verdicts(row), h('span', { class: 'quiet' }, t(row.together ? 'policy.together' : 'policy.alone'))]), 'matrix')),
    section(t('tools'), table(t('tools'), [t('tool'), ...heads, t('effects')], report.tools.map((tool) => [
      tool.worker ? h('a', { href: `#/policy/${tool.name}` }, h('code', {}, tool.name)) : h('code', {}, tool.name),
      ...verdicts(tool), h('span', { class: 'quiet' }, effects(tool.effects))]), 'matrix')),
  ];
});

/** @param {PolicyReport} report @param {string[]} extensions @param {View} view */
function grants(report, extensions, { id, workspace, signal }) {
  const first = id || 'bash';
  /** @type {[string, string[]][]} */
  const groups = [[t('tools'), report.tools.filter((tool) => tool.worker).map((tool) => tool.name)], [t('policy.internal'), report.internal], [t('servers'), extensions]];
  const choice = h('select', { id: 'worker' }, groups.map(([label, names]) =>
    names.length > 0 && h('optgroup', { label }, names.map((name) => h('option', { selected: name === first }, name)))));
  const slot = new Slot();
  const load = (/** @type {string} */ tool) => slot.load(async () => grant(await get('grant', { workspace, tool }, signal)));
  choice.addEventListener('change', () => {
    history.replaceState(null, '', `#/policy/${choice.value}`);
    load(choice.value);
  });
  return section(t('policy.grants'), h('div', { class: 'card grant' }, h('label', { class: 'picker' }, t('policy.choose'), choice), load(first)));
}

/** @param {GrantReport} report */
function grant(report) {
  const { mounts, exec, env } = report.grant;
  const access = (/** @type {string} */ name) => badge(name === 'read-write' ? 'caution' : name === 'hidden' ? 'bad' : '', term('access', name));
  return h('div', { class: 'grant' },
    weakness(report.sandbox),
    facts([
      [t('policy.worker'), h('code', {}, line(report.worker))],
      [t('policy.decision'), h('span', { class: 'row' }, verdict(report.verdict), h('span', { class: 'quiet' }, why(report.reason)))],
      [t('effects'), effects(report.effects)],
      [t('policy.rules'), chips(report.rules ?? [])],
      ...report.reach.map((fact) => /** @type {[string, Child]} */ ([term('fact', fact.label), fact.text])),
      [t('policy.programs'), t(exec ? 'policy.programs.any' : 'policy.programs.none')],
      [t('fact.variables'), chips(env ?? [])],
    ]),
    !!mounts?.length && h('details', {}, h('summary', {}, t('policy.paths', { n: mounts.length })),
      table(t('policy.grants'), [t('path'), t('policy.access'), t('policy.purpose')], mounts.map((mount) => [h('code', {}, line(mount.path)), access(mount.access), mount.purpose]))));
}
