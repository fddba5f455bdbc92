import type { Site } from './site.ts';
import type { Window } from './window.ts';

/** One thing that a user does, in each front end that can do it. */
export interface Feature {
  /** It is timed whole, in a new process. */
  library?: (site: Site) => Promise<unknown>;
  /** The arguments of `reins`, which must exit with 0, or with 3 if `waits` is set. */
  cli?: (site: Site) => string[];
  waits?: boolean;
  console?: (window: Window, site: Site) => Promise<unknown>;
}

/** An input, and the features that are timed on it. Each front end has its own copy, and takes them in order. */
export interface Scene {
  /** The usual size, and what it counts. */
  usual: [size: number, unit: string];
  /** What it gives to `held` is disposed of once the scene is over. */
  prepare(site: Site, held: DisposableStack): Promise<void> | void;
  features: Record<string, Feature>;
}

export const call = (remoteName: string, args: object) => ({
  tool: `files.${remoteName}`,
  arguments: args,
});

export const turn = (...calls: object[]) => ({ calls });

/** Lines that differ from each other, and from those of another seed. */
export function prose(bytes: number, seed = 0): string {
  const line = (n: number) => `${seed}.${n} the pool of checkout holds ${n * 7919} connections\n`;
  return Array.from({ length: bytes / 40 }, (_, n) => line(n))
    .join('')
    .slice(0, bytes);
}

/** A command on the site's run. */
export const onRun =
  (command: string, ...more: string[]) =>
  (site: Site) => [command, '--run-id', site.runId, ...more];

/** A new run of the site's agent, until it comes to this state. */
export const running = (state: 'succeeded' | 'waiting' = 'succeeded'): Feature => ({
  library: (site) => site.run(state),
  cli: (site) => ['run', '--config', site.config, '--goal', 'Sweep'],
  waits: state === 'waiting',
  console: (window) => window.launch(state === 'waiting' ? 'Waiting' : 'Succeeded'),
});
