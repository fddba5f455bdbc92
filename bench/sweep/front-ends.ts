// Plays a scene's features through each front end.
import { withConsole } from '../console/homes.ts';
import { watchStalls } from '../console/stopwatch.ts';
import { CLI, EXIT_WAITING, inProject, node } from '../sampling.ts';
import type { Feature } from './scene.ts';
import { scenes } from './scenes.ts';
import type { Site } from './site.ts';
import { Window } from './window.ts';

/** The time, and whatever else the front end measures. */
export type Figures = { ms: number } & Record<string, number>;

type Play = (scene: string, site: Site) => Promise<Map<string, Figures>>;

async function inOrder<Key extends 'library' | 'cli' | 'console'>(
  scene: string,
  key: Key,
  take: (act: NonNullable<Feature[Key]>, name: string, feature: Feature) => Promise<Figures>,
) {
  const figures = new Map<string, Figures>();
  for (const [name, feature] of Object.entries(scenes[scene].features))
    if (feature[key]) figures.set(name, await take(feature[key], name, feature));
  return figures;
}

export const frontEnds: Record<'library' | 'cli' | 'console', Play> = {
  library: (scene, site) =>
    inOrder(scene, 'library', async (_act, name) => {
      const args = [inProject('bench/sweep/library.ts'), scene, name, JSON.stringify(site.facts)];
      return JSON.parse((await node(args, site.home)).stdout) as Figures;
    }),

  cli: (scene, site) =>
    inOrder(scene, 'cli', async (argsFor, _name, { waits }) => {
      const place = { cwd: site.work, status: waits ? EXIT_WAITING : 0 };
      return { ms: (await node([CLI, ...argsFor(site)], site.home, place)).ms };
    }),

  async console(scene, site) {
    const count = (await site.store.ids()).length;
    return withConsole({ home: site.home, count }, (page, desk) =>
      inOrder(scene, 'console', async (act) => {
        const longestStall = await watchStalls(desk);
        const window = new Window(page, desk, site);
        await act(window, site);
        return { ms: window.ms, 'main stall': await longestStall() };
      }),
    );
  },
};
