// Gives a test run a place for one PostgreSQL. The first test that needs the server starts it.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { removeServer, serverFolder } from './postgres.ts';

export function setup(project) {
  const folder = serverFolder();
  project.provide('postgresFolder', folder);
  // Deleting a run changes the indexes and grants in REINS_HOME, which must not be the developer's.
  const home = (process.env.REINS_HOME = fs.mkdtempSync(path.join(os.tmpdir(), 'reins-home-')));
  return () => {
    fs.rmSync(home, { recursive: true, force: true });
    return removeServer(folder);
  };
}
