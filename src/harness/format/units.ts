import type { Budget } from '../journal/records.ts';
import type { RunSummary } from '../journal/report.ts';

const SECOND_MS = 1000;
const MINUTE_MS = 60 * SECOND_MS;
const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;
const TIME_UNITS = [
  [DAY_MS, 'd'],
  [HOUR_MS, 'h'],
  [MINUTE_MS, 'min'],
  [SECOND_MS, 's'],
] as const;

// The first use of Intl costs a tenth of a short command, so smaller numbers avoid it.
const GROUPING_THRESHOLD = 999;

const formatDecimal = (value: number, maximumFractionDigits: number) =>
  value < GROUPING_THRESHOLD
    ? String(Number(value.toFixed(maximumFractionDigits)))
    : value.toLocaleString('en', { maximumFractionDigits });

/** The largest unit that fits, and up to `count - 1` after it. Empty under a second. */
function formatTimeUnits(ms: number, count: number): string {
  const first = TIME_UNITS.findIndex(([size]) => ms >= size);
  const terms = [];
  let remainingMs = ms;
  for (const [size, name] of first < 0 ? [] : TIME_UNITS.slice(first, first + count)) {
    if (remainingMs >= size) terms.push(`${Math.floor(remainingMs / size)} ${name}`);
    remainingMs %= size;
  }
  return terms.join(' ');
}

/** "340 ms", "2.5 s", "1 min 30 s". */
export function formatDuration(ms: number): string {
  if (Math.round(ms) < SECOND_MS) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 10 * SECOND_MS) return `${formatDecimal(ms / SECOND_MS, 1)} s`;
  return formatTimeUnits(Math.round(ms / SECOND_MS) * SECOND_MS, 2);
}

/** "just now", "3 min ago". */
export function formatAgo(at: number, now: number): string {
  return now - at < MINUTE_MS ? 'just now' : `${formatTimeUnits(now - at, 1)} ago`;
}

/** "512 B", "1.5 KiB", "64 MiB". */
export function formatBytes(bytes: number): string {
  const names = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), names.length - 1);
  return `${formatDecimal(bytes / 1024 ** power, 1)} ${names[power]}`;
}

/** "$0.42". Less than a cent keeps two significant digits, so that a cost never displays as zero. */
function formatCost(usd: number | null): string {
  if (usd === null) return 'unknown';
  if (usd === 0) return '$0.00';
  const digits = usd > 0 && usd < 0.01 ? { maximumSignificantDigits: 2 } : {};
  return usd.toLocaleString('en', { style: 'currency', currency: 'USD', ...digits });
}

/** "1,204" and "20M". With a regular noun: "1 step", "3 steps". */
export function formatCount(count: number, noun?: string): string {
  const number =
    count < 100_000
      ? formatDecimal(count, 1)
      : count.toLocaleString('en', { notation: 'compact', maximumFractionDigits: 1 });
  return noun ? `${number} ${noun}${count === 1 ? '' : 's'}` : number;
}

/** In display order. */
export const budgetLabels: Record<keyof Budget, string> = {
  steps: 'Steps',
  modelCalls: 'Model calls',
  toolCalls: 'Tool calls',
  tokens: 'Tokens',
  elapsedMs: 'Active time',
  outputBytes: 'Output',
  costUsd: 'Cost',
};

export const budgetKeys = Object.keys(budgetLabels) as (keyof Budget)[];

/** A run's usage of one budget. An estimate is marked: "about $0.42". */
export function formatUsed(key: keyof Budget, { used, estimated }: RunSummary['budgets']): string {
  const isEstimate = estimated && (key === 'tokens' || key === 'costUsd');
  return formatEstimate(key, used[key], isEstimate);
}

export function formatEstimate(key: keyof Budget, value: number | null, isEstimate?: boolean) {
  return `${isEstimate && value ? 'about ' : ''}${formatBudget(key, value)}`;
}

/** An amount of one budget, in that budget's unit. */
export function formatBudget(key: keyof Budget, value: number | null): string {
  if (key === 'costUsd' || value === null) return formatCost(value);
  if (key === 'elapsedMs') return formatDuration(value);
  return key === 'outputBytes' ? formatBytes(value) : formatCount(value);
}
