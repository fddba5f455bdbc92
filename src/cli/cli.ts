#!/usr/bin/env node
// This file must load on an old Node too, so it imports the rest only after the check.
import nodeModule from 'node:module';

void import('../harness/runtime/node-check.ts').then(
  async () => {
    nodeModule.enableCompileCache();
    await (await import('./program.ts')).main();
  },
  (error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  },
);
