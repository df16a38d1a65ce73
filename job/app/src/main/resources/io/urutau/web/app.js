// The dashboard's state. Whatever the coordinator sends is rendered with x-text, so it is never read as HTML.

import Alpine from './alpine.js';
import * as actions from './actions.js';
import { trends } from './charts.js';
import { follow, hasToken, offerToken, request, takeTokenFromLink } from './connection.js';
import { EntryList, LEVELS } from './entries.js';
import * as format from './format.js';

const VIEWS = ['overview', 'streams', 'workers', 'events', 'logs'];
const PAGE_ROWS = { streams: 15, workers: 25 };
const STANDING_STILL = ['failed', 'paused', 'source dropped'];
const ENDED = ['stopped', 'failed'];
const THEME_KEY = 'urutau.theme';

/** Alpine does not track a frozen object, which saves it from watching every field of 500 tables. */
const frozen = Object.freeze;

function dashboard() {
  return {
    actions,
    format,
    views: VIEWS,
    levels: LEVELS,
    view: 'overview',
    locked: false,
    refused: false,
    typedToken: '',
    loss: '',
    connections: 0,
    now: Date.now(),
    pipeline: null,
    tables: [],
    workers: [],
    newest: { event: {}, log: {} },
    entries: new EntryList(),
    selected: '',
    range: '5m',
    search: '',
    order: { key: 'target', sign: 1 },
    heldOrder: null,
    eventType: 'notable',
    logLevel: 'DEBUG',
    page: 0,
    question: null,
    notice: '',
    failure: '',
    theme: localStorage.getItem(THEME_KEY) ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light'),

    init() {
      takeTokenFromLink();
      this.route();
      this.connect();
      ['search', 'eventType', 'logLevel', 'order'].forEach((filter) => this.$watch(filter, () => (this.page = 0)));
      ['view', 'search', 'eventType', 'logLevel'].forEach((filter) => this.$watch(filter, () => this.pipeline && this.entries.refresh(this)));
    },

    route() {
      if (takeTokenFromLink() && this.locked) this.connect();
      const [, view, table = '', search] = location.hash.match(/^#?(\w*)(?:\/(.*)|\?(.*))?/);
      const decoded = (text) => new URLSearchParams(`text=${text}`).get('text');
      const next = VIEWS.includes(view) ? view : 'overview';
      if (next !== this.view) Object.assign(this, { view: next, search: '', page: 0 });
      if (search !== undefined) this.search = decoded(search);
      Object.assign(this, { selected: decoded(table), heldOrder: null });
      scrollTo(0, 0);
    },

    async connect() {
      this.locked = !hasToken();
      if (this.locked) return;
      await follow((update) => this.onUpdate(update));
      Object.assign(this, { locked: true, refused: true, loss: '' });
    },

    unlock() {
      offerToken(this.typedToken);
      Object.assign(this, { typedToken: '', refused: false });
      this.connect();
    },

    onUpdate({ state, loss, connections, newest }) {
      Object.assign(this, { loss, connections, newest: frozen(newest) });
      if (!state) return;
      // Use the coordinator's clock, since the browser's may differ from it.
      this.now = Date.parse(state.pipeline.started_at) + state.pipeline.uptime_s * 1000;
      Object.assign(this, { pipeline: frozen(state.pipeline), tables: frozen(state.tables), workers: frozen(state.workers) });
      if (loss) return;
      this.entries.refresh(this);
      this.$dispatch('state');
    },

    /** A run that has said that it ended is expected to be out of reach. */
    get status() {
      const { status, reading } = this.pipeline;
      if (this.loss && !ENDED.includes(status)) return 'disconnected';
      return status === 'healthy' && !reading ? 'starting' : status;
    },

    get canAct() {
      return !['disconnected', 'stopping', ...ENDED].includes(this.status);
    },

    get summary() {
      switch (this.status) {
        case 'disconnected':
          return `${this.loss} This is the state as of ${format.time(this.now)}. The page keeps trying to reconnect.`;
        case 'failed':
          return 'The run has stopped, and does not restart. Nothing committed is lost.';
        case 'stopping':
          return 'The run is committing what it has read.';
        case 'stopped':
          return `The run ended at ${format.time(this.now)}. The next one continues from its last commit.`;
        case 'starting':
          return 'Connecting to the source and the destination.';
        default:
          return this.progress;
      }
    },

    /** Says how many problems there are, and how many tables are in each state. */
    get progress() {
      const { problems, reading, lag_s: lag, table_states: states } = this.pipeline;
      const behind = lag > 0 ? `at most ${format.duration(lag)} behind` : 'caught up';
      const words = { failed: 'failed', paused: 'paused', copying: 'being copied', 'catching up': 'catching up', 'source dropped': 'without a source' };
      if (reading) words.streaming = states['catching up'] ? 'streaming' : `streaming, ${behind}`;
      const counts = Object.keys(words).filter((state) => states[state]).map((state) => `${format.counted(states[state], 'table')} ${words[state]}.`);
      const trouble = problems.length ? [`${format.counted(problems.length, 'problem')} to look at. Nothing committed is lost.`] : [];
      return [...trouble, ...counts].join(' ');
    },

    /** The run's problems, or on a table's page its own and those that hold up all tables. */
    get problems() {
      if (this.view === 'overview') return this.pipeline.problems;
      return this.charted && this.table ? [...this.sharedProblems, ...this.table.problems] : [];
    },

    get sharedProblems() {
      return this.pipeline.problems.filter((problem) => ['end', 'workers', 'outage', 'standstill'].includes(problem.topic));
    },

    /** Says when the table of this problem tries again, and how much log it holds back until then. */
    outlookOf(problem) {
      const table = problem.topic === 'table' && problem.count === 1 && this.tables.find((each) => each.target === problem.table);
      if (!table || !this.canAct) return '';
      const wait = Math.round((Date.parse(table.retry_at) - this.now) / 1000);
      const held = table.held_log_bytes ? ` It holds back ${format.bytes(table.held_log_bytes)} of the source's log.` : '';
      return (wait > 0 ? `The table tries again by itself in ${format.duration(wait)}.` : 'The table is trying again.') + held;
    },

    get copies() {
      const copies = this.tables.filter((table) => table.snapshot_progress < 1);
      return copies.sort((a, b) => b.snapshot_progress - a.snapshot_progress);
    },

    get busiest() {
      const troubled = (table) => ['catching up', 'paused', 'degraded', 'failed'].indexOf(this.statusOf(table));
      return [...this.tables].sort((a, b) => troubled(b) - troubled(a) || b.rows_total - a.rows_total).slice(0, 6);
    },

    get table() {
      return this.tables.find((table) => table.target === this.selected);
    },

    /** The table or the pipeline that the charts show. */
    get subject() {
      return this.view === 'streams' && this.table ? this.table : this.pipeline;
    },

    get charted() {
      return this.view === 'streams' ? this.selected : '';
    },

    /** The current view's rows that match its filters. */
    get rows() {
      const words = this.search.trim().toLowerCase();
      const has = (...texts) => texts.some((text) => text?.toLowerCase().includes(words));
      switch (this.view) {
        case 'streams': {
          const found = this.tables.filter((each) => has(each.target, each.source, this.statusOf(each), ...each.problems.map((problem) => problem.code)));
          const { key, sign } = this.order;
          const compare = (a, b) => (key === 'target' ? a.localeCompare(b, 'en', { numeric: true }) : a - b);
          const place = (each) => this.heldOrder[each.target] ?? this.tables.length;
          return found.sort((a, b) => (this.heldOrder ? place(a) - place(b) : sign * compare(a[key], b[key])));
        }
        case 'workers':
          return this.workers.filter((worker) => has(worker.name, worker.host));
        default:
          return [];
      }
    },

    get paging() {
      const rows = this.rows;
      const size = PAGE_ROWS[this.view] ?? 1;
      const last = Math.max(0, Math.ceil(rows.length / size) - 1);
      const page = Math.min(this.page, last);
      const shown = rows.slice(page * size, (page + 1) * size);
      return { page, last, shown, label: `${page * size + 1}–${page * size + shown.length} of ${rows.length}` };
    },

    /** Returns no rows for a view that is not current, since the current view's rows have other fields. */
    shownIn(view) {
      return this.view === view ? this.paging.shown : [];
    },

    /** Keeps the rows in place while the keyboard is in them, since a row that moves loses the focus. */
    holdOrder(focused) {
      const keyboard = focused.matches(':focus-visible');
      this.heldOrder = keyboard ? frozen(Object.fromEntries(this.rows.map((each, place) => [each.target, place]))) : null;
    },

    releaseOrder({ currentTarget, relatedTarget }) {
      if (document.hasFocus() && !currentTarget.contains(relatedTarget)) this.heldOrder = null;
    },

    statusOf(table) {
      if (STANDING_STILL.includes(table.state)) return table.state;
      if (['stopping', ...ENDED].includes(this.pipeline.status)) return this.pipeline.status === 'stopping' ? 'stopping' : 'stopped';
      if (table.problems.length || this.sharedProblems.length) return 'degraded';
      return table.status === 'snapshotting' ? 'copying' : table.status;
    },

    statusOfWorker(worker) {
      if (ENDED.includes(this.pipeline.status)) return 'stopped';
      return worker.attached ? worker.status.replace('snapshotting', 'copying') : 'missing';
    },

    linkTo: (target) => `#streams/${encodeURIComponent(target)}`,

    ago(instant) {
      return instant ? `${format.duration(Math.max(0, Math.round((this.now - Date.parse(instant)) / 1000)))} ago` : 'not yet';
    },

    sortBy(key) {
      this.order = { key, sign: this.order.key === key ? -this.order.sign : key === 'target' ? 1 : -1 };
    },

    figuresOf: ({ runs, last_run: lastRun, ...figures }) =>
      Object.entries(figures).map(([name, value]) => [name.replace('_', ' '), name.includes('bytes') ? format.bytes(value) : format.count(value)]),

    toggleTheme() {
      this.theme = this.theme === 'dark' ? 'light' : 'dark';
      localStorage.setItem(THEME_KEY, this.theme);
    },

    /** Uses execCommand, since the Clipboard API needs HTTPS and this page is usually served over HTTP. */
    copy(field) {
      getSelection().selectAllChildren(field);
      this.say(document.execCommand('copy') ? 'Position copied.' : 'Press Ctrl-C to copy it.');
    },

    /** Carries out one of `actions`, or asks first if it needs that. */
    act(action) {
      this.question = action;
      if (action.title) this.$refs.dialog.showModal();
      else this.send(action);
    },

    confirm() {
      this.$refs.dialog.close();
      this.send(this.question);
    },

    /** A failure stays on the page until the user closes it, since nobody should believe in an action that did not happen. */
    async send({ path, done }) {
      Object.assign(this, { notice: 'Asking the job…', failure: '' });
      await request(path, 'POST').then(
        () => this.say(done),
        (failure) => Object.assign(this, { notice: '', failure: `That failed. ${failure.message}` }),
      );
    },

    say(text) {
      this.notice = text;
      setTimeout(() => this.notice === text && (this.notice = ''), 3000 + 40 * text.length);
    },
  };
}

Alpine.data('dashboard', dashboard);
Alpine.data('trends', trends);
Alpine.start();
