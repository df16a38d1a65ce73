// Talks to the coordinator: keeps the token, sends requests, and takes the run's state from the worker in stream.js.

import { explain } from './failures.js';

const KEY = 'urutau.token';
const REQUEST_MILLIS = 15_000;

// Any page can send the browser here with a token, so a token is stored only after the job has accepted it.
let offered = '';

const token = () => offered || localStorage.getItem(KEY);

/** Takes a token that came in the link, and takes it out of the address bar and the history. */
export function takeTokenFromLink() {
  const linked = location.hash.match(/^#token=(.+)/)?.[1];
  if (linked) {
    offerToken(linked);
    history.replaceState(null, '', location.pathname);
  }
  return Boolean(linked);
}

/** @param {string} text */
export function offerToken(text) {
  offered = text.replace(/[^!-~]/g, '');
}

export const hasToken = () => Boolean(token());

/**
 * Sends a request, and throws an error with a sentence for the user if it fails. A request that takes too long is
 * withdrawn, so that the browser cannot send it later.
 *
 * @type {(path: string, method?: string) => Promise<any>}
 */
export async function request(path, method = 'GET') {
  const options = { method, signal: AbortSignal.timeout(REQUEST_MILLIS), headers: { Authorization: `Bearer ${token()}` } };
  const response = await fetch(`api/v1/${path}`, options).catch((failure) => {
    const what = failure.name === 'TimeoutError' ? `No answer came within ${REQUEST_MILLIS / 1000} s.` : 'The job cannot be reached.';
    throw new Error(method === 'GET' ? what : `${what} If it got the request, Events will show that.`);
  });
  if (!response.ok) throw new Error(await explain(response));
  return response.json().catch(() => {
    throw new Error("The answer is incomplete, or is not the job's.");
  });
}

let port;

/** @type {(question: {token: string, seen: number}) => Promise<any>} */
function nextUpdate(question) {
  const script = ['assets/stream.js', { type: 'module' }];
  port ??= globalThis.SharedWorker ? new SharedWorker(...script).port : new Worker(...script);
  return new Promise((answer) => {
    port.onmessage = ({ data }) => answer(data);
    port.postMessage(question);
  });
}

/** Passes on each update of the run's state, until no token is left that the job accepts. @param {(update: any) => void} onUpdate */
export async function follow(onUpdate) {
  let question = {};
  while (hasToken()) {
    if (question.token !== token()) question = { token: token(), seen: 0 };
    const update = await nextUpdate(question);
    question.seen = update.number;
    if (question.token === offered && (update.refused || update.state)) {
      if (!update.refused) localStorage.setItem(KEY, offered);
      offered = '';
    } else if (update.refused && question.token === token()) {
      return;
    }
    if (!update.refused) onUpdate(update);
  }
}
