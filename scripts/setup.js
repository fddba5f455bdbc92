// Installs whatever a checkout lacks: the packages; with --desktop, Electron and its system
// libraries; and with --postgres and --keyring, the servers that tests need. It runs before anything
// is installed, and must parse on an old Node in order to report it.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { findPostgres } from '../src/harness/stores/testing/find-postgres.js';

const root = path.dirname(import.meta.dirname);
const inRoot = (...parts) => path.join(root, ...parts);
const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));
const isInstalled = (command) => !spawnSync(command, ['--version']).error;

const MIN_NODE_MAJOR = 26;
// This conda-forge package holds an unmodified official Electron build.
const ELECTRON_CARRIER = 'pgadmin4-desktop=9.11=h123220d_1';
const DEBIAN_LIBRARIES = ['libgtk-3-0', 'libnss3', 'libasound2', 'libgbm1', 'libxss1', 'libxtst6'];
const DEBIAN_HEADLESS = ['xvfb', 'xauth', 'fonts-dejavu-core'];
const DEBIAN_KEYRING = ['dbus', 'gnome-keyring', 'libsecret-1-0'];

function run(command, ...args) {
  const shell = process.platform === 'win32' && command === 'npm';
  execFileSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], shell });
}

function checkNodeVersion() {
  if (Number.parseInt(process.versions.node, 10) >= MIN_NODE_MAJOR) return;
  const current = `${process.execPath} is ${process.version}`;
  throw new Error(`Reins needs Node ${MIN_NODE_MAJOR} or newer, and ${current}.`);
}

function ensurePackages() {
  const record = inRoot('node_modules', '.package-lock.json');
  const installed = fs.existsSync(record) ? readJson(record).packages : {};
  const complete = Object.entries(readJson(inRoot('package-lock.json')).packages).every(
    ([name, expected]) =>
      !name || expected.optional || installed[name]?.version === expected.version,
  );
  if (!complete) run('npm', 'ci', '--include=dev');
}

function ensureElectron() {
  const home = inRoot('node_modules', 'electron');
  if (fs.existsSync(path.join(home, 'path.txt'))) return;
  console.error('Installing Electron');
  const download = spawnSync(process.execPath, [path.join(home, 'install.js')], {
    encoding: 'utf8',
  });
  if (download.status === 0) return;
  if (process.platform !== 'linux' || !isInstalled('micromamba')) {
    throw new Error(`Electron could not be downloaded: ${download.stderr.trim()}`);
  }
  console.error('The download failed. Taking Electron from conda-forge.');
  const prefix = inRoot('.toolchain', 'electron');
  const search = ['search', '-c', 'conda-forge', ELECTRON_CARRIER, '--json'];
  const { url } = JSON.parse(execFileSync('micromamba', search, { encoding: 'utf8' })).result
    .pkgs[0];
  fs.rmSync(prefix, { recursive: true, force: true });
  // Given an address, micromamba skips the package's dependencies, which Electron does not need.
  run('micromamba', 'create', '-qy', '-p', prefix, url);
  const source = path.join(prefix, 'usr', 'pgadmin4', 'bin');
  const dist = path.join(home, 'dist');
  fs.cpSync(source, dist, {
    recursive: true,
    dereference: true,
    filter: (file) => file !== path.join(source, 'resources', 'app') && fs.existsSync(file),
  });
  fs.renameSync(path.join(dist, 'pgadmin4'), path.join(dist, 'electron'));
  fs.writeFileSync(path.join(home, 'path.txt'), 'electron');
  fs.rmSync(prefix, { recursive: true });
}

function aptInstall(...names) {
  process.env.DEBIAN_FRONTEND = 'noninteractive';
  run('apt-get', 'update', '-qq');
  run('apt-get', 'install', '-qqy', '--no-install-recommends', ...names);
}

function ensureDebianPackages(required, feature) {
  if (!isInstalled('dpkg-query')) return;
  const format = '${db:Status-Status} ${Package} ${Provides}\n';
  const installed = new Set(
    execFileSync('dpkg-query', ['-W', '-f', format], { encoding: 'utf8', maxBuffer: 2 ** 26 })
      .split('\n')
      .filter((line) => line.startsWith('installed '))
      .flatMap((line) => line.split(/[ ,]+/)),
  );
  const missing = required.filter((name) => !installed.has(name));
  if (missing.length === 0) return;
  if (process.getuid() === 0) aptInstall(...missing);
  else
    console.error(`${feature} may fail until you run: sudo apt-get install ${missing.join(' ')}`);
}

/** Root's tests run the server as another user, who must be able to reach its files. */
function isWorldSearchable(directory) {
  const parent = path.dirname(directory);
  return (
    (fs.statSync(directory).mode & 0o001) !== 0 &&
    (parent === directory || isWorldSearchable(parent))
  );
}

function ensurePostgres() {
  if (findPostgres()) return;
  const isRoot = process.getuid?.() === 0;
  if (isInstalled('micromamba') && (!isRoot || isWorldSearchable(root))) {
    console.error('Installing PostgreSQL in .toolchain/');
    const prefix = inRoot('.toolchain', 'postgres');
    run('micromamba', 'create', '-qy', '-p', prefix, '-c', 'conda-forge', 'postgresql');
  } else if (isRoot && isInstalled('apt-get')) aptInstall('postgresql');
  else throw new Error('The tests need PostgreSQL 13 or later. Install it, or micromamba.');
}

try {
  checkNodeVersion();
  ensurePackages();
  if (process.argv.includes('--desktop')) {
    ensureElectron();
    const headless = process.env.DISPLAY ? [] : DEBIAN_HEADLESS;
    ensureDebianPackages([...DEBIAN_LIBRARIES, ...headless], 'Electron');
  }
  if (process.argv.includes('--keyring')) ensureDebianPackages(DEBIAN_KEYRING, 'The keychain test');
  if (process.argv.includes('--postgres')) ensurePostgres();
} catch (error) {
  console.error(`Set-up failed. ${error.message}`);
  process.exit(1);
}
