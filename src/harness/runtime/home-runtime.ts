import path from 'node:path';
import type { RuntimeOptions } from '../execution/options.ts';
import { fileGrants } from '../policy/grants.ts';
import { getReinsHome } from '../util/home.ts';
import type { Runtime } from './api.ts';
import { createRuntime } from './runtime.ts';

/** Creates the runtime of the CLI and the service, which share the grants and plugins in `REINS_HOME`. */
export function createHomeRuntime(
  options?: Pick<RuntimeOptions, 'agents' | 'secret' | 'lingerMs'>,
): Runtime {
  return createRuntime({ ...options, grants: fileGrants(path.join(getReinsHome(), 'grants')) });
}
