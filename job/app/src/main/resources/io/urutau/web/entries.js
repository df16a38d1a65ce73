// Lists of events and log lines. The coordinator searches them, since it holds many more than a page shows.

import { request } from './connection.js';

export const LEVELS = ['DEBUG', 'INFO', 'WARN', 'ERROR'];

/** The lowest level of each choice of events that is not a type. */
const EVENT_LEVELS = { all: 'DEBUG', notable: 'INFO', problems: 'WARN' };

/** Returns the request for the entries of the dashboard's current view, or null if it has none. */
function queryOf({ view, search, eventType, logLevel }) {
  const searched = { search: search.trim() };
  switch (view) {
    case 'overview':
      return { kind: 'event', size: 6, filter: { level: 'INFO' } };
    case 'events':
      return { kind: 'event', size: 50, filter: { ...searched, level: EVENT_LEVELS[eventType] ?? 'DEBUG', type: eventType in EVENT_LEVELS ? '' : eventType } };
    case 'logs':
      return { kind: 'log', size: 100, filter: { ...searched, level: logLevel } };
    default:
      return null;
  }
}

/** The entries that the current view shows. Only the newest page follows the run, so an older one stays still while it is read. */
export class EntryList {
  shown = [];
  types = [];
  /** The view that `shown` belongs to. It is empty until that view's first answer. */
  view = '';
  failure = '';
  hasOlder = false;
  /** For each page turned, the id that its entries come before. */
  cursors = [];
  filter = '';
  shownFor = '';
  loaded = '';
  asked = 0;
  busy = false;

  /** Loads the list if the dashboard's filters have changed, or if the run has logged something that may belong in it. */
  async refresh(dashboard) {
    const query = queryOf(dashboard);
    if (!query) return;
    const { view, connections, newest } = dashboard;
    const filter = JSON.stringify([view, query, dashboard.pipeline?.run_id]);
    if (filter !== this.filter) Object.assign(this, { filter, cursors: [], busy: false });
    const before = this.cursors.at(-1) ?? '';
    const latest = LEVELS.slice(LEVELS.indexOf(query.filter.level)).map((level) => newest[query.kind][level]);
    const wanted = JSON.stringify([filter, connections, before || latest]);
    if (this.busy || wanted === this.loaded) return;
    Object.assign(this, { busy: true, loaded: '' });
    const mine = ++this.asked;
    const answer = await Promise.all([
      request(`${query.kind}s?${new URLSearchParams({ ...query.filter, before, limit: query.size + 1 })}`),
      view === 'events' ? request('event-types') : this.types,
    ]).catch((failure) => failure);
    if (mine !== this.asked) return;
    const failure = answer instanceof Error ? answer.message : '';
    // What the last answer brought is kept while the job is out of reach, unless it was for other filters.
    if (failure && this.shownFor === filter + before) {
      Object.assign(this, { busy: false, failure });
      return;
    }
    const [entries, types] = failure ? [[], this.types] : answer;
    const shown = Object.freeze(entries.slice(0, query.size));
    Object.assign(this, { busy: false, failure, view, types, shown, shownFor: filter + before, hasOlder: entries.length > query.size, loaded: failure ? '' : wanted });
  }

  /** Turns to the next older page, or with `older` false to the next newer one. */
  turn(older, dashboard) {
    this.cursors = older ? [...this.cursors, this.shown.at(-1).id] : this.cursors.slice(0, -1);
    this.busy = false;
    this.refresh(dashboard);
  }

  /** Returns no entries for a view that is not current, since events and log lines have different fields. */
  shownIn(view) {
    return this.view === view ? this.shown : [];
  }
}
