// Runs every check in turn and stops at the first that fails. With arguments, only those checks.
import { spawnSync } from 'node:child_process';

const headless = process.platform === 'linux' && !process.env.DISPLAY;
const display = headless ? 'xvfb-run -a -s "-screen 0 1920x1200x24" ' : '';

const checks = {
  format: 'biome format .',
  build: 'node scripts/build.js',
  types: 'tsc -p tsconfig.node.json && tsc -p tsconfig.renderer.json',
  lint: 'oxlint --type-aware --deny-warnings',
  boundaries: 'depcruise src',
  unused: 'knip',
  unit: 'vitest run',
  e2e: `${display}playwright test`,
};

// These run only when named.
const slowChecks = {
  package: 'node scripts/package.js --dir',
  shipped: `${display}playwright test --config shipped/playwright.config.ts`,
};

const all = { ...checks, ...slowChecks };
const chosen = process.argv.slice(2);
const stranger = chosen.find((name) => !Object.hasOwn(all, name));
if (stranger) {
  console.error(`There is no check "${stranger}". The checks: ${Object.keys(all).join(', ')}.`);
  process.exit(2);
}
for (const name of chosen.length > 0 ? chosen : Object.keys(checks)) {
  const line = all[name];
  console.log(`\n== ${name}: ${line}`);
  const { status } = spawnSync(line, { shell: true, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}
