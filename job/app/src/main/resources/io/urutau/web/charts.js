// The three charts of one table, or of the whole pipeline. Their history is fetched once, and the event stream extends it.

import { request } from './connection.js';
import * as format from './format.js';

const WINDOWS = { '5m': 300, '15m': 900, '1h': 3600, '6h': 21_600 };

const FIGURES = [
  { key: 'lag_s', title: 'Lag', colour: '--lag', show: format.duration, least: 1 },
  { key: 'rows_rate', title: 'Throughput', colour: '--rate', show: (value) => `${format.rate(value)}/s`, least: 10 },
  { key: 'commit_latency_ms', title: 'Commit time', colour: '--commit', show: format.millis, least: 100 },
];

/** @type {(name: string) => string} */
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

/** @type {(from: number, to: number) => {value: number}[]} Returns axis ticks at whole minutes, so that each label is exact. */
function roundTimes(from, to) {
  const step = Math.ceil((to - from) / 6 / 60_000) * 60_000 || 60_000;
  const first = Math.ceil(from / step) * step;
  return Array.from({ length: Math.floor((to - first) / step) + 1 }, (_, index) => ({ value: first + index * step }));
}

/** @type {(canvas: HTMLCanvasElement, figure: (typeof FIGURES)[0]) => any} */
function draw(canvas, figure) {
  const muted = () => colour('--muted');
  const font = { family: getComputedStyle(document.body).fontFamily, size: 11 };
  return new Chart(canvas, {
    type: 'line',
    data: {
      datasets: [
        {
          data: [],
          fill: true,
          borderWidth: 1.75,
          pointRadius: 0,
          cubicInterpolationMode: 'monotone',
          borderColor: () => colour(figure.colour),
          backgroundColor: () => `${colour(figure.colour)}22`,
        },
      ],
    },
    options: {
      animation: false,
      parsing: false,
      maintainAspectRatio: false,
      interaction: { mode: 'nearest', axis: 'x', intersect: false },
      scales: {
        x: {
          type: 'linear',
          grid: { display: false },
          border: { color: () => colour('--line') },
          afterBuildTicks: (axis) => (axis.ticks = roundTimes(axis.min, axis.max)),
          ticks: { color: muted, font, maxRotation: 0, callback: (at) => format.timeOfDay(at).slice(0, 5) },
        },
        y: {
          min: 0,
          suggestedMax: figure.least,
          grid: { color: () => colour('--line'), drawTicks: false },
          border: { display: false },
          ticks: { color: muted, font, padding: 6, maxTicksLimit: 4, callback: figure.show },
        },
      },
      plugins: {
        legend: { display: false },
        tooltip: {
          displayColors: false,
          callbacks: { title: ([item]) => format.time(item.parsed.x), label: (item) => figure.show(item.parsed.y) },
        },
      },
    },
  });
}

/** An Alpine component. Chart.js cannot work on reactive objects, so its state stays out of them. */
export function trends() {
  const charts = new Map();
  const empty = () => ({ step_s: 5, points: [] });
  let chart = empty();
  let asked = 0;
  return {
    failure: '',
    figures: FIGURES,
    windows: Object.keys(WINDOWS),

    mount(canvas, figure) {
      charts.set(figure.key, draw(canvas, figure));
    },

    destroy() {
      charts.forEach((each) => each.destroy());
      charts.clear();
    },

    /** Fetches the history. It runs again when the table or the time window changes, and after a reconnect. */
    async load(table, window) {
      const mine = ++asked;
      chart = empty();
      // Drawing reads the time, which must not become a reason to load again.
      queueMicrotask(() => this.redraw());
      const past = await request(`history?${new URLSearchParams({ table, window })}`).catch((failure) => failure);
      if (mine !== asked) return;
      this.failure = past instanceof Error ? past.message : '';
      if (!this.failure) chart = past;
      this.redraw();
    },

    /** Adds the latest values. Within one step it keeps the peak, as the coordinator does. */
    extend(now) {
      if (!now) return;
      const last = chart.points.at(-1);
      if (!last || this.now - last.ts >= chart.step_s * 1000) {
        chart.points.push({ ts: this.now, ...Object.fromEntries(FIGURES.map(({ key }) => [key, now[key]])) });
      } else {
        FIGURES.forEach(({ key }) => (last[key] = key === 'rows_rate' ? now[key] : Math.max(last[key], now[key])));
      }
      this.redraw();
    },

    redraw() {
      const span = WINDOWS[this.range] * 1000;
      chart.points = chart.points.filter((point) => point.ts >= this.now - span);
      charts.forEach((each, key) => {
        each.data.datasets[0].data = chart.points.map((point) => ({ x: point.ts, y: point[key] }));
        Object.assign(each.options.scales.x, { min: this.now - span, max: this.now });
        each.update();
      });
    },
  };
}
