// What the browser keeps. A browser may refuse to, and it then lasts until the page is closed.

/** @typedef {'token' | 'language' | 'theme' | 'workspace'} Name */

/** @type {Map<Name, string>} */
const held = new Map();

/** @param {Name} name */
export function kept(name) {
  try {
    return held.get(name) ?? sessionStorage.getItem(`bulkhead.${name}`) ?? localStorage.getItem(`bulkhead.${name}`) ?? '';
  } catch {
    return '';
  }
}

/** An empty value is forgotten. One that is not lasting goes with the tab. @param {Name} name @param {string} value */
export function keep(name, value, lasting = true) {
  held.set(name, value);
  try {
    for (const storage of [sessionStorage, localStorage]) storage.removeItem(`bulkhead.${name}`);
    if (value) (lasting ? localStorage : sessionStorage).setItem(`bulkhead.${name}`, value);
  } catch {
    // It is still held.
  }
}
