// One operator's machine: a home of its own, the real app and the real command line.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { type ElectronApplication, type Page, _electron } from '@playwright/test';

export const root = path.resolve(import.meta.dirname, '../..');
const cli = path.join(root, 'dist/node/cli.js');

/** A packaged app's executable, to test in place of the checkout. */
const packaged = process.env.REINS_TEST_APP;

export class Desk {
  readonly user = realpathSync(mkdtempSync(path.join(os.tmpdir(), 'reins-desk-')));
  readonly home = path.join(this.user, '.reins');
  readonly work = path.join(this.user, 'shop');
  /** Uncaught errors and content-policy violations in the window. */
  readonly pageErrors: string[] = [];
  readonly env: Record<string, string> = {
    PATH: process.env.PATH ?? '',
    HOME: this.user,
    USERPROFILE: this.user,
    REINS_HOME: this.home,
    DISPLAY: process.env.DISPLAY ?? '',
    XAUTHORITY: process.env.XAUTHORITY ?? path.join(os.homedir(), '.Xauthority'),
  };
  /** If unset, Playwright starts Electron with switches of its own, which disable the keychain. */
  executablePath = packaged;
  #app: ElectronApplication | undefined;

  constructor() {
    mkdirSync(path.join(this.home, 'agents'), { recursive: true });
    mkdirSync(this.work);
    if (packaged) this.#hideNode();
  }

  /** The console asks the login shell for its PATH too. */
  #hideNode(): void {
    this.env.PATH = path.join(this.user, 'bin');
    for (const profile of ['.profile', '.zprofile'])
      writeFileSync(path.join(this.user, profile), `export PATH='${this.env.PATH}'\n`);
  }

  get app(): ElectronApplication {
    if (!this.#app) throw new Error('The console is not open.');
    return this.#app;
  }

  async open(...args: string[]): Promise<Page> {
    const asRoot = process.getuid?.() === 0;
    const app = await _electron.launch({
      executablePath: this.executablePath,
      args: packaged ? args : [root, ...args],
      chromiumSandbox: !asRoot,
      env: this.env,
    });
    this.#app = app;
    app.on('close', () => this.#app === app && (this.#app = undefined));
    const page = await app.firstWindow();
    page.on('pageerror', (error) => this.pageErrors.push(error.message));
    page.on('console', (line) => line.type() === 'error' && this.pageErrors.push(line.text()));
    await page.getByRole('navigation', { includeHidden: true }).waitFor();
    return page;
  }

  /** Starts the app again, as the system does for a double click, and waits for that one to leave. */
  async openAgain(...args: string[]): Promise<void> {
    const file = await this.app.evaluate(() => process.execPath);
    const sandbox = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
    const all = [...(packaged ? [] : [root]), ...sandbox, ...args];
    await once(execFile(file, all, { cwd: this.work, env: this.env }), 'exit');
  }

  async kill(): Promise<void> {
    const child = this.app.process();
    this.#app = undefined;
    // An app with no window quits by itself, and its exit event may already have been emitted.
    if (child.exitCode !== null || child.signalCode !== null) return;
    const exited = once(child, 'exit');
    child.kill('SIGKILL');
    await exited;
  }

  /** The system's file dialog cannot be driven, so it gives this answer. */
  async willChoose(file: string): Promise<void> {
    await this.app.evaluate(({ dialog }, chosen) => {
      dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [chosen] });
      dialog.showSaveDialog = async () => ({ canceled: false, filePath: chosen });
    }, file);
  }

  addAgent(name: string, config: object | string): string {
    const file = path.join(this.home, 'agents', `${name}.json`);
    const whole =
      typeof config === 'string' ? config : { schemaVersion: 1, profile: { name }, ...config };
    writeFileSync(file, typeof whole === 'string' ? whole : JSON.stringify(whole, null, 2));
    return file;
  }

  /** Starts `reins` in the working folder. `done` has its exit code and its JSON. */
  start(...args: string[]) {
    const { promise: done, resolve } = Promise.withResolvers<{
      code: number | null;
      json: ReturnType<typeof JSON.parse>;
    }>();
    const options = { cwd: this.work, env: this.env };
    const child = execFile(process.execPath, [cli, ...args], options, (_error, stdout) =>
      resolve({
        code: child.exitCode,
        // A worker prints a value on each line.
        get json() {
          return stdout ? JSON.parse(stdout) : undefined;
        },
      }),
    );
    return { child, done };
  }

  reins(...args: string[]) {
    return this.start(...args).done;
  }

  /** Runs an agent from the command line until it waits or ends, and gives the report. */
  async run(name: string, config: object, goal: string) {
    return (await this.reins('run', '--config', this.addAgent(name, config), '--goal', goal)).json;
  }

  async clear(): Promise<void> {
    if (this.#app) await this.kill();
    rmSync(this.user, { recursive: true, force: true, maxRetries: 10 });
  }
}
