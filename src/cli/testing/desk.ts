// A temporary working folder and REINS_HOME, in which tests run the built CLI.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished, vi } from 'vitest';
import { getBundledPath } from '../../harness/util/home.ts';

export const CLI = getBundledPath('dist/node/cli.js');

export const until = (check) => vi.waitFor(check, { timeout: 45_000, interval: 20 });

/** The options that run a bundled example. */
export const example = (name) => [
  '--config',
  getBundledPath('resources/examples', `${name}.config.json`),
  '--event',
  getBundledPath('resources/examples', `${name}.event.json`),
];

export const scripted = (script, rest = {}) => ({
  schemaVersion: 1,
  provider: { mode: 'fixture', script },
  ...rest,
});

/** An agent that adds each text through the gated server, in one turn, and then says "Done." */
export const adding = (mode, ...texts) =>
  scripted(
    [
      { calls: texts.map((text) => ({ tool: 'notes.add', arguments: { text } })) },
      { text: 'Done.' },
    ],
    {
      policy: { mode },
      mcp: [
        {
          binding: 'notes',
          command: process.execPath,
          args: [path.join(import.meta.dirname, 'gated-server.ts')],
          tools: [{ name: 'notes.add', remoteName: 'add', effect: 'write' }],
        },
      ],
    },
  );

/** An agent that writes files in `workspace/`. Each turn gives their contents by path. */
export const writing = (mode, ...turns) =>
  scripted(
    [
      ...turns.map((files) => ({
        calls: Object.entries(files).map(([file, content]) => ({
          tool: 'files.write',
          arguments: { path: file, content },
        })),
      })),
      { text: 'Done.' },
    ],
    {
      policy: { mode },
      mcp: [
        {
          binding: 'files',
          command: 'reins',
          args: ['mcp-workspace', '--root', 'workspace'],
          tools: [{ name: 'files.write', remoteName: 'write_file', effect: 'write' }],
        },
      ],
    },
  );

/** `atEnd` is given the cleaning up to do. Outside a test, the caller must supply it. */
export function openDesk(atEnd: (clean: () => void) => void = onTestFinished) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'reins-cli-')));
  const dir = path.join(root, 'work');
  const runsDir = path.join(root, 'home/runs');
  fs.mkdirSync(dir);
  atEnd(() => fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  const env: NodeJS.ProcessEnv = {
    PATH: `${path.dirname(process.execPath)}${path.delimiter}${process.env.PATH}`,
    REINS_HOME: path.dirname(runsDir),
    TERM: 'xterm-256color',
  };

  /** In a process group of its own, as a shell starts a command. */
  function launch(command, args) {
    const child = spawn(command, args, { cwd: dir, env, detached: true });
    const seen = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (seen.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (seen.stderr += text));
    atEnd(() => void child.kill('SIGKILL'));
    const ended = once(child, 'close').then(([code]) => ({
      code,
      ...seen,
      json: () => JSON.parse(seen.stdout),
    }));
    return { child, seen, ended };
  }

  const start = (...args) => launch(process.execPath, [CLI, ...args]);

  function write(name, content) {
    const text = typeof content === 'string' ? content : JSON.stringify(content, null, 2);
    fs.writeFileSync(path.join(dir, name), text);
    return name;
  }

  const read = (name) => {
    const file = path.join(dir, name);
    return fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : undefined;
  };

  /** Runs the CLI on a pseudo-terminal, through util-linux's `script`. */
  function onTerminal(...args) {
    const line = [process.execPath, CLI, ...args].map((word) => `'${word}'`).join(' ');
    const command = `stty cols 120 rows 40; exec ${line}`;
    const { child, seen, ended } = launch('script', ['-qefc', command, '/dev/null']);
    const screen = () => stripVTControlCharacters(seen.stdout).replaceAll('\r', '');
    let mark = 0;
    return {
      ended,
      screen,
      type: (keys) => child.stdin.write(keys),
      /** Waits for a question that comes after the last answer, then types. */
      async answer(question, keys) {
        await until(() => expect(screen().slice(mark)).toContain(question));
        mark = screen().length;
        child.stdin.write(keys);
      },
    };
  }

  return {
    dir,
    runsDir,
    env,
    start,
    write,
    read,
    onTerminal,
    reins: (...args) => start(...args).ended,
    /** The options that run this config on a fixed event. */
    files: (config, event: object = { goal: 'Take notes.' }) => [
      '--config',
      write('agent.json', config),
      '--event',
      write('event.json', event),
    ],
    runFolders: () => (fs.existsSync(runsDir) ? fs.readdirSync(runsDir) : []),
  };
}
