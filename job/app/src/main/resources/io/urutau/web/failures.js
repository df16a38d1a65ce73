// Puts a refused request into words.

import { sentence } from './format.js';

/** The job explains a refusal in JSON. Any other answer comes from something in between. @param {Response} response */
export async function explain(response) {
  const answer = await response.json().catch(() => null);
  if (typeof answer?.error === 'string') return `${sentence(answer.error)}.`;
  return response.status >= 502
    ? `A proxy cannot reach the job (HTTP ${response.status}).`
    : `The answer (HTTP ${response.status}) is not the job's. Check the proxy in front of it.`;
}
