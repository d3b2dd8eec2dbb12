// Where a prompt is typed, with the slash commands offered as they are.
import { fill, h } from '../lib/dom.js';
import { icon } from '../lib/icons.js';
import { t } from '../lib/words.js';

/** What was typed and not sent, by session, for as long as the page is open. @type {Map<string, string>} */
const drafts = new Map();

export class Composer {
  /** Asked for at the first slash. @type {Command[] | undefined} */
  #commands;
  /** @type {Command[]} */
  #offered = [];
  #chosen = 0;
  #sending = false;
  #list = h('ul', { class: 'card commands', id: 'commands', role: 'listbox', 'aria-label': t('commands'), hidden: true, mousedown: (event) => event.preventDefault() });
  #text = h('textarea', { id: 'prompt', rows: 1, 'aria-label': t('chat.prompt'), placeholder: t('chat.prompt'), 'aria-autocomplete': 'list', 'aria-controls': 'commands' });
  #stop = h('button', { type: 'button', id: 'stop', 'aria-label': t('stop'), title: t('stop'), hidden: true }, icon('stop'));

  /**
   * @param {string} session
   * @param {(text: string) => Promise<boolean>} send Resolves to whether it was taken. If not, the text stays.
   * @param {() => void} cancel
   * @param {() => Promise<Command[]>} list
   */
  constructor(session, send, cancel, list) {
    this.session = session;
    this.send = send;
    this.cancel = cancel;
    this.list = list;
    this.element = h('form', { class: 'composer', submit: (event) => this.#submit(event) },
      this.#list, this.#text, this.#stop, h('button', { class: 'primary', 'aria-label': t('send'), title: t('send') }, icon('send')));
    this.#stop.addEventListener('click', cancel);
    this.#text.addEventListener('input', () => this.#changed());
    this.#text.addEventListener('keydown', (event) => this.#key(event));
    this.#text.addEventListener('blur', () => this.#offer([]));
    this.#text.value = drafts.get(session) ?? '';
    requestAnimationFrame(() => this.#changed());
  }

  get typing() {
    return this.#text.value !== '';
  }

  /** @param {boolean} busy */
  set busy(busy) {
    if (!busy && document.activeElement === this.#stop) this.focus();
    this.#stop.hidden = !busy;
  }

  focus() {
    this.#text.focus();
  }

  /** Without the list a command still runs, and says what is wrong. */
  #known() {
    if (this.#commands) return this.#commands;
    this.list().then((commands) => {
      this.#commands = commands;
      if (document.activeElement === this.#text) this.#changed();
    }, () => {});
    return (this.#commands = []);
  }

  #changed() {
    const { value, style } = this.#text;
    drafts.set(this.session, value);
    style.height = 'auto';
    style.height = `${this.#text.scrollHeight}px`;
    const typed = /^\/(\S*)$/.exec(value)?.[1]?.toLowerCase();
    const fitting = typed === undefined ? [] : this.#known().filter((command) => command.name.startsWith(typed));
    this.#offer(fitting, Math.max(0, fitting.findIndex((command) => command.name === typed)));
  }

  /** @param {Command[]} commands */
  #offer(commands, chosen = 0) {
    [this.#offered, this.#chosen] = [commands, chosen];
    const rows = commands.map((command, n) => h('li', { id: `command-${n}`, role: 'option', 'aria-selected': String(n === chosen), click: () => this.#take(command) },
      h('code', { class: 'clip' }, `/${command.name} `, h('span', { class: 'quiet' }, command.args)), h('span', { class: 'clip quiet small' }, command.summary)));
    fill(this.#list, rows).hidden = rows.length === 0;
    const row = rows[chosen];
    row?.scrollIntoView({ block: 'nearest' });
    if (row) this.#text.setAttribute('aria-activedescendant', row.id);
    else this.#text.removeAttribute('aria-activedescendant');
  }

  /** @param {Command} command */
  #take(command) {
    this.#text.value = `/${command.name} `;
    this.#changed();
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    // An input method ends its composition with Enter. Safari tells that only by this key code.
    if (event.isComposing || event.keyCode === 229 || event.shiftKey) return;
    const command = this.#offered[this.#chosen];
    const step = { ArrowDown: 1, ArrowUp: this.#offered.length - 1 }[event.key];
    if (command && step !== undefined) this.#offer(this.#offered, (this.#chosen + step) % this.#offered.length);
    else if (command && event.key === 'Escape') this.#offer([]);
    else if (command && (event.key === 'Tab' || (event.key === 'Enter' && this.#text.value !== `/${command.name}`))) this.#take(command);
    else if (event.key === 'Enter' && !matchMedia('(pointer: coarse)').matches) this.element.requestSubmit();
    else if (event.key === 'Escape' && !this.#stop.hidden) this.cancel();
    else return;
    event.preventDefault();
  }

  /** @param {Event} event */
  async #submit(event) {
    event.preventDefault();
    const text = this.#text.value;
    if (this.#sending || text.trim() === '') return;
    this.#sending = true;
    this.#text.value = '';
    this.#changed();
    if (!(await this.send(text.trimEnd()))) this.#text.value = text + this.#text.value;
    this.#sending = false;
    this.#changed();
  }
}
