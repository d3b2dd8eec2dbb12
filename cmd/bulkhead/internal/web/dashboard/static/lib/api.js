// The API. The token travels in a header alone, which is why events are read through fetch.
import { kept } from './kept.js';
import { t } from './words.js';

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @type {(why: Refusal) => void} */
let signedOut = () => {};

/** @param {typeof signedOut} listener Is called when the token is no longer good. */
export function onSignedOut(listener) {
  signedOut = listener;
}

/** @param {string} path @param {RequestInit & {headers?: Record<string, string>}} options */
async function request(path, options) {
  const token = kept('token');
  const response = await fetch(`/api/v1/${path}`, { ...options, redirect: 'error', headers: { ...options.headers, Authorization: `Bearer ${token}` } })
    .catch(() => Promise.reject(new Error(t('unreachable'))));
  if (response.ok) return response;
  /** @type {{error?: {message?: string}} | undefined} */
  const body = await response.json().catch(() => undefined);
  const refusal = new Refusal(response.status, body?.error?.message ?? `HTTP ${response.status}`);
  if (response.status === 401 && token === kept('token')) signedOut(refusal);
  throw refusal;
}

/**
 * @template {keyof Answers} P
 * @param {P} path @param {Record<string, string | number>} values The id goes into the path, and the rest into the query. @param {AbortSignal} signal
 * @returns {Promise<Answers[P]>}
 */
export async function get(path, { id = '', ...query }, signal) {
  const search = new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));
  return (await request(`${path.replace('{id}', encodeURIComponent(id))}?${search}`, { signal })).json();
}

/** @param {string[]} parts @param {Json} body */
const post = (parts, body) =>
  request(['sessions', ...parts].map(encodeURIComponent).join('/'), { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) });

/** @param {string} workspace @returns {Promise<Session>} */
export const createSession = async (workspace) => (await post([], { workspace })).json();

/** @param {string} id @param {string} text */
export const sendPrompt = (id, text) => post([id, 'prompts'], { text });

/** @param {string} id @param {string} call @param {Choice} choice @param {string} note */
export const answerApproval = (id, call, choice, note) => post([id, 'approvals', call], { choice, note });

/** @param {string} id */
export const cancelTurn = (id) => post([id, 'cancel'], {});

/** The server says something every 15 seconds. A stream that is silent for longer than this is dead. */
const silence = 45_000;

/**
 * Gives each of a session's events once, in order, across dropped connections and restarts of the server.
 * It returns when the signal fires, or the session can have no more. It throws if trying again is of no use.
 * @param {Session} session @param {(event: SessionEvent) => void} hear @param {(connected: boolean) => void} report @param {AbortSignal} signal
 */
export async function follow(session, hear, report, signal) {
  let last = 0;
  for (let failures = 0; !signal.aborted; failures++) {
    const attempt = new AbortController();
    let watchdog = setTimeout(() => attempt.abort(), silence);
    try {
      const response = await request(`sessions/${encodeURIComponent(session.id)}/events`,
        { headers: { 'Last-Event-ID': String(last) }, signal: AbortSignal.any([signal, attempt.signal]) });
      const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
      report(true);
      for (let rest = '', piece; (piece = (await reader?.read())?.value) !== undefined; failures = 0) {
        clearTimeout(watchdog);
        watchdog = setTimeout(() => attempt.abort(), silence);
        const lines = piece.split('\n');
        lines[0] = rest + lines[0];
        rest = lines.pop() ?? '';
        for (const line of lines.filter((one) => one.startsWith('data:'))) {
          /** @type {SessionEvent} */
          const event = JSON.parse(line.slice('data:'.length));
          last = event.id;
          hear(event);
        }
      }
      if (!session.creator) return;
    } catch (error) {
      if (error instanceof Refusal && error.status < 500 && error.status !== 429) throw error;
    } finally {
      clearTimeout(watchdog);
      attempt.abort();
    }
    if (signal.aborted) return;
    report(false);
    await new Promise((resolve) => setTimeout(resolve, Math.min(250 * 2 ** failures, 8000)));
  }
}
