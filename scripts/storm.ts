// A longer form of the test in which workers are killed and their database crashes.
import { parseArgs } from 'node:util';
import { storm } from '../src/harness/scheduler/postgres/testing/storm.ts';

const number = (fallback: number) => ({ type: 'string', default: String(fallback) }) as const;
const { values } = parseArgs({
  options: { seed: number(1), runs: number(1000), kills: number(40), crashes: number(5) },
});
const counts = await storm({
  seed: Number(values.seed),
  runs: Number(values.runs),
  kills: Number(values.kills),
  crashes: Number(values.crashes),
});
console.table(Object.fromEntries(Object.entries(counts).sort(([a], [b]) => a.localeCompare(b))));
