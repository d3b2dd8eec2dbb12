// Which characters are written as escapes. The rules are those of the terminal's package show.

/** Those that reorder text or control a device, but for line ends and tabs. */
export const acting = /(?![\n\t])[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/gu;

/** Those too, and all that are invisible or pass for a space. */
export const unseen = /(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\p{Variation_Selector}\u2800]/gu;

/** The same, for what must stay on one line. */
export const unseenOrBreaking = new RegExp(`[\\n\\t]|${unseen.source}`, 'gu');

/** @param {string} character */
export function escapeOf(character) {
  const code = character.codePointAt(0) ?? 0;
  const [mark, digits] = code < 0x80 ? ['x', 2] : code <= 0xffff ? ['u', 4] : ['U', 8];
  return { '\n': '\\n', '\r': '\\r', '\t': '\\t' }[character] ?? `\\${mark}${code.toString(16).padStart(digits, '0')}`;
}

/** Running text, which keeps the joiners and marks that scripts and emoji need. @param {string} text */
export const prose = (text) => text.replaceAll('\r\n', '\n').replace(acting, escapeOf);

/** @param {string} text */
export const firstLine = (text) => text.trim().split('\n', 1)[0] ?? '';

/** Shortens a path that is inside a folder. @param {string} path @param {string} folder */
export const relative = (path, folder) => (folder && path.startsWith(`${folder}/`) && path.slice(folder.length + 1)) || path;

/** @param {string} path */
export const baseName = (path) => path.split(/[\\/]/).findLast(Boolean) ?? path;
