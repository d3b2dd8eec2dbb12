// The one table of pages. The navigation, the titles and the router are made from it.
import { audit } from './pages/audit.js';
import { chat } from './pages/chat.js';
import { memory, schedules, servers, skills } from './pages/library.js';
import { policy } from './pages/policy.js';
import { sessions } from './pages/sessions.js';
import { usage } from './pages/usage.js';

/** @import {Child} from './lib/dom.js' */
/** @import {IconName} from './lib/icons.js' */
/** @import {Key} from './lib/words.js' */

/**
 * What a page is drawn for.
 * @typedef {object} View
 * @property {string} id What follows the page's name in the address, if anything does.
 * @property {string} workspace
 * @property {Promise<PolicyReport>} policy The workspace's, as it was when it was first asked for.
 * @property {HTMLElement | undefined} picker Chooses the workspace, if the token has several.
 * @property {AbortSignal} signal Fires when the page is left.
 */

/**
 * @typedef {object} Route
 * @property {string} name Its address is #/NAME.
 * @property {Key} title
 * @property {Key} [about] A page without it draws its own heading.
 * @property {Key} [group] Begins a group in the navigation.
 * @property {IconName} icon
 * @property {string} [within] The page that the navigation marks when this one has an id.
 * @property {boolean} [ofWorkspace] It is about one workspace.
 * @property {(view: View) => Child} draw
 */

/** The first is the home page. @type {[Route, ...Route[]]} */
export const routes = [
  { name: 'chat', title: 'chat', icon: 'chat', within: 'sessions', draw: chat },
  { name: 'sessions', title: 'sessions', about: 'sessions.about', icon: 'list', draw: sessions },
  { name: 'schedules', title: 'schedules', about: 'schedules.about', icon: 'clock', draw: schedules },
  { name: 'audit', title: 'audit', about: 'audit.about', group: 'group.oversight', icon: 'audit', draw: audit },
  { name: 'policy', title: 'policy', about: 'policy.about', icon: 'shield', ofWorkspace: true, draw: policy },
  { name: 'usage', title: 'usage', about: 'usage.about', icon: 'chart', draw: usage },
  { name: 'memory', title: 'memory', about: 'memory.about', group: 'group.library', icon: 'memory', ofWorkspace: true, draw: memory },
  { name: 'skills', title: 'skills', about: 'skills.about', icon: 'skill', ofWorkspace: true, draw: skills },
  { name: 'servers', title: 'servers', about: 'servers.about', icon: 'plug', ofWorkspace: true, draw: servers },
];
