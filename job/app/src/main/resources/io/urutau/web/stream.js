// A worker that follows the event stream for all of a browser's tabs. A browser opens only six connections to one server,
// so a stream in each tab would leave none for an action.
//
// A tab posts its token and the number of the last update that it has seen, and is answered when there is a newer one.
// So nothing piles up for a tab that is closed or frozen.

import { explain } from './failures.js';

const SILENCE_MILLIS = 10_000;
const LONGEST_PAUSE_MILLIS = 5_000;

/** One stream for each token, since a tab may be trying a new one. */
const streams = new Map();

class Stream {
  /** `newest` has the id of the newest entry of each kind and level, which tells a tab that its list is out of date. */
  update = { number: 0, connections: 0, state: null, newest: { event: {}, log: {} }, loss: '', refused: false };
  waiting = [];

  ask(port, seen) {
    if (this.update.number > seen) port.postMessage(this.update);
    else this.waiting.push(port);
  }

  publish(changes) {
    Object.assign(this.update, changes).number++;
    this.waiting.splice(0).forEach((port) => port.postMessage(this.update));
  }

  onEvent(event, data) {
    if (event === 'snapshot') {
      const { pipeline, tables, workers } = data;
      this.publish({ state: { pipeline, tables, workers }, newest: { event: {}, log: {} }, loss: '', connections: this.update.connections + 1 });
    } else if (event === 'state') {
      this.publish({ state: data });
    } else {
      this.update.newest[event][data.level] = data.id;
    }
  }

  /** Follows the stream until the token is refused. It uses fetch, since EventSource cannot send a header. */
  async follow(token) {
    for (let pause = 250; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
      const abort = new AbortController();
      let watchdog = setTimeout(() => abort.abort(), SILENCE_MILLIS);
      let loss = 'The job has ended, or the network is down.';
      try {
        const response = await fetch('../api/v1/stream', { signal: abort.signal, headers: { Authorization: `Bearer ${token}` } });
        if (response.status === 401) break;
        if (!response.ok) loss = await explain(response);
        else {
          await this.read(response, () => {
            pause = 250;
            clearTimeout(watchdog);
            watchdog = setTimeout(() => abort.abort(), SILENCE_MILLIS);
          });
        }
      } catch {
        // However the stream was lost, the code below reports it and reconnects.
      } finally {
        clearTimeout(watchdog);
      }
      this.publish({ loss });
      await new Promise((resume) => setTimeout(resume, pause));
    }
    this.publish({ refused: true });
  }

  async read(response, onBytes) {
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = '';
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      onBytes();
      const frames = (rest + part.value).split('\n\n');
      rest = frames.pop();
      for (const frame of frames) {
        const [, event, data] = frame.match(/^event: (\w+)\ndata: (.*)/s) ?? [];
        if (event) this.onEvent(event, JSON.parse(data));
      }
    }
  }
}

function serve(port) {
  port.onmessage = ({ data: { token, seen } }) => {
    // A token that was refused gets another try when it is entered again, since the run may be another by then.
    if (!streams.has(token) || (seen === 0 && streams.get(token).update.refused)) {
      streams.set(token, new Stream());
      streams.get(token).follow(token);
    }
    streams.get(token).ask(port, seen);
  };
}

if ('onconnect' in self) self.onconnect = ({ ports }) => serve(ports[0]);
else serve(self);
