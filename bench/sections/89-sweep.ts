// Every other feature, on a usual input and on one ten times the size. SWEEP=name,name picks scenes.
import fs from 'node:fs';
import type { Row, Section } from '../section.ts';
import { scratchFolder } from '../subjects/scratch.js';
import { type Figures, frontEnds } from '../sweep/front-ends.ts';
import { scenes } from '../sweep/scenes.ts';
import { Site } from '../sweep/site.ts';

const LABELS = { library: 'Library', cli: 'CLI', console: 'Console' };
/** Work that grows as its input does comes to 10, give or take the noise. */
const MOST_GROWTH = 12;

/** The samples of each feature in each front end. A run knows its folder, so each copy is put back in one place. */
async function play(name: string, size: number, samples: number) {
  const scene = scenes[name];
  const [folder, kept] = [scratchFolder(), scratchFolder()];
  const site = new Site({ folder, size });
  using held = new DisposableStack();
  await scene.prepare(site, held);
  await site.runtime.close();
  fs.renameSync(folder, `${kept}/site`);
  const taken = new Map<string, Figures[]>();
  for (const [frontEnd, label] of Object.entries(LABELS) as [keyof typeof LABELS, string][]) {
    if (!Object.values(scene.features).some((feature) => feature[frontEnd])) continue;
    for (let sample = 0; sample < samples; sample++) {
      fs.cpSync(`${kept}/site`, folder, { recursive: true });
      for (const [feature, figures] of await frontEnds[frontEnd](name, site)) {
        const key = `${label}:${feature}`;
        taken.set(key, [...(taken.get(key) ?? []), figures]);
      }
      fs.rmSync(folder, { recursive: true });
    }
  }
  fs.rmSync(kept, { recursive: true });
  return taken;
}

async function rowsOf(name: string, samples: number): Promise<Row[]> {
  const [size, unit] = scenes[name].usual;
  const usual = await play(name, size, samples);
  const large = await play(name, 10 * size, samples);
  return [...large].map(([key, figures]) => {
    const { ms, ...others } = figures[0];
    const [column, feature] = key.split(/:(.*)/);
    return {
      measure: `${(10 * size).toLocaleString('en')} ${unit}: ${feature}`,
      column,
      unit: 'ms',
      series: {
        Reins: figures.map(({ ms }) => ms),
        'a tenth': usual.get(key)?.map(({ ms }) => ms) ?? [],
        ...Object.fromEntries(
          Object.keys(others).map((other) => [other, figures.map((each) => each[other])]),
        ),
      },
      ratio: 'share',
      target: { atMost: MOST_GROWTH },
    };
  });
}

export default {
  samples: 1,
  needsConsole: true,
  async measure(samples) {
    const rows: Row[] = [];
    for (const name of process.env.SWEEP?.split(',') ?? Object.keys(scenes)) {
      if (!scenes[name]) throw new Error(`The scenes are ${Object.keys(scenes).join(', ')}.`);
      rows.push(...(await rowsOf(name, samples)));
    }
    return rows;
  },
} satisfies Section;
