// Formats numbers, durations and times in short forms for people.

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const whole = new Intl.NumberFormat('en');
const clock = new Intl.DateTimeFormat('en', { timeStyle: 'medium', hourCycle: 'h23' });
const day = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric' });

/** @type {(value: number) => string} */
export const count = (value) => (value < 10_000 ? whole.format(Math.round(value)) : compact.format(value));

/** @type {(value: number) => string} */
export const rate = (value) => (value > 0 && value < 10 ? value.toFixed(1) : count(value));

/** @type {(value: number, noun: string) => string} */
export const counted = (value, noun) => `${whole.format(value)} ${noun}${value === 1 ? '' : 's'}`;

/** @type {(value: number) => string} */
export const percent = (value) => `${Math.floor(value * 100)}%`;

/** @param {number | null} total seconds */
export function duration(total) {
  if (total === null) return '–';
  if (total < 10) return `${Number(total.toFixed(1))} s`;
  const seconds = Math.round(total);
  if (seconds < 60) return `${seconds} s`;
  const [minutes, hours, days] = [60, 3600, 86_400].map((unit) => Math.floor(seconds / unit));
  if (hours < 1) return `${minutes}m ${seconds % 60}s`;
  return days < 1 ? `${hours}h ${minutes % 60}m` : `${days}d ${hours % 24}h`;
}

/** @type {(value: number) => string} */
export const millis = (value) => (value < 1000 ? `${Math.round(value)} ms` : duration(value / 1000));

/** @param {number} value */
export function bytes(value) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${Number((value / 1024 ** power).toFixed(1))} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

/** @type {(instant: string | number) => string} */
export const timeOfDay = (instant) => clock.format(new Date(instant));

/** @type {(instant: string | number) => string} */
export const time = (instant) => `${day.format(new Date(instant))} ${timeOfDay(instant)}`;

/** @type {(text: string) => string} */
export const sentence = (text) => text.replace(/^[a-z]+(?=[ ,:])/, (word) => word[0].toUpperCase() + word.slice(1));

/** An event's text, without the code and the fix that are shown beside it. @param {string} line */
export const bare = (line) => line.replace(/^code=URU\d+ /, '').replace(/\. Fix: .*/s, '');

/** @type {(line: string) => string} */
export const fix = (line) => line.match(/^code=URU\d+ .*?\. Fix: (.*)/s)?.[1] ?? '';
