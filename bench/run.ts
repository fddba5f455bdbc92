// `npm run bench`: installs the peers, builds Reins, measures the chosen sections and prints a table.
import { execFileSync, execSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import { Argument, InvalidArgumentError, program } from 'commander';
import { inProject } from './sampling.ts';
import type { Row, Section } from './section.ts';
import { gridOf, tableOf } from './table.ts';

const PAGE = 'docs/performance.md';
const FIGURES = /(?<=<!-- figures -->\n)[^]*(?=<!-- \/figures -->)/;

const files = new Map(
  fs
    .readdirSync(inProject('bench/sections'))
    .sort()
    .map((file) => [file.replace(/^\d+-|\.ts$/g, ''), file]),
);

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text))
    throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

function installPeers(): void {
  const cwd = inProject('bench/peers');
  if (spawnSync('npm ls', { cwd, shell: true }).status === 0) return;
  execSync('npm install --no-save', { cwd, stdio: ['ignore', 2, 2] });
}

function conditions(): string {
  const { dependencies } = JSON.parse(
    fs.readFileSync(inProject('bench/peers/package.json'), 'utf8'),
  );
  return [
    `Measured on ${new Date().toISOString().slice(0, 10)}: ${os.availableParallelism()} cores of ${os.cpus()[0]?.model},`,
    `${Math.round(os.totalmem() / 2 ** 30)} GiB, ${os.type()} ${os.machine()}, Node ${process.versions.node},`,
    `LangGraph ${dependencies['@langchain/langgraph']}, AI SDK ${dependencies.ai}.`,
  ].join(' ');
}

program
  .name('npm run bench --')
  .addArgument(new Argument('[sections...]', 'default: all').choices([...files.keys()]))
  .option(
    '--samples <count>',
    "samples of each contender, in place of each section's own count",
    count,
  )
  .option('--no-build', 'measure dist/ as it is')
  .option('--write', `put the figures of a whole run in ${PAGE}`)
  .parse();
const options = program.opts<{ samples?: number; build: boolean; write?: boolean }>();
if (options.write && program.args.length > 0)
  program.error('--write replaces the whole table, so it takes no sections.');

const sections = new Map<string, Section>();
for (const name of program.args.length > 0 ? program.args : files.keys())
  sections.set(name, (await import(`./sections/${files.get(name)}`)).default);
const needsConsole = [...sections.values()].some((section) => section.needsConsole);

if (needsConsole && process.platform === 'linux' && !process.env.DISPLAY) {
  const display = ['-a', '-s', '-screen 0 1920x1200x24'];
  const { status, error } = spawnSync('xvfb-run', [...display, ...process.argv], {
    stdio: 'inherit',
  });
  if (error) program.error(`The console needs a display, or xvfb-run: ${error.message}`);
  process.exit(status ?? 1);
}

// Exiting, unlike dying of the signal, removes the scratch folders.
process.on('SIGINT', () => process.exit(130));
installPeers();
if (options.build) {
  const parts = needsConsole ? ['node', 'preload', 'renderer'] : ['node'];
  execFileSync(process.execPath, [inProject('scripts/build.js'), ...parts], {
    stdio: ['ignore', 2, 2],
  });
}

const rows: Row[] = [];
for (const [name, section] of sections) {
  const samples = options.samples ?? section.samples;
  const start = performance.now();
  process.stderr.write(`${name}: ${samples} of each`);
  const measured = await section.measure(samples);
  rows.push(...measured);
  process.stderr.write(`, ${Math.round((performance.now() - start) / 1000)} s\n`);
  if (sections.size > 1) process.stderr.write(`${tableOf(measured)}\n\n`);
}

const { grid, list = [] } = Object.groupBy(rows, ({ column }) => (column ? 'grid' : 'list'));
const tables = grid && list.length > 0 ? [tableOf(list), gridOf(grid)] : [tableOf(rows)];
const figures = `\n${[conditions(), ...tables].join('\n\n')}\n`;
console.log(figures);
if (options.write) {
  const page = fs.readFileSync(inProject(PAGE), 'utf8');
  if (!FIGURES.test(page)) program.error(`${PAGE} has lost the marks around its figures.`);
  fs.writeFileSync(
    inProject(PAGE),
    page.replace(FIGURES, () => `${figures}\n`),
  );
}
