// Tests the keychain against a real GNOME keyring, on a private session bus in a temporary home.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { LLMock } from '@copilotkit/aimock';
import { button, expect, expectState, goTo, launch, test } from './testing/test.ts';

// Release 0.2.0 created this keyring entry, and encrypted OLD_VALUE with it. Never regenerate them.
const OLD_VALUE = 'sk-planted-by-0.2.0';
const OLD_CIPHERTEXT = 'djEx3lr2wWVkuw+YXOPuXNGkooUpNZQw+e5/1vulLXZOnDU=';
// A keyring with no password is stored as text, and is unlocked without a prompt.
const KEYRING = `[keyring]
display-name=login

[1]
item-type=0
display-name=Chromium Safe Storage
secret=CyZEtZQXQwXFxe9KFN01aQ==

[1:attribute0]
name=application
type=string
value=Reins

[1:attribute1]
name=xdg:schema
type=string
value=chrome_libsecret_os_crypt_password_v2
`;

/** The bus starts gnome-keyring-daemon on demand, and the daemon exits with the bus. */
async function startSessionBus(desk) {
  const keyringDirectory = path.join(desk.user, '.local/share/keyrings');
  mkdirSync(keyringDirectory, { recursive: true });
  writeFileSync(path.join(keyringDirectory, 'default'), 'login');
  writeFileSync(path.join(keyringDirectory, 'login.keyring'), KEYRING);
  Object.assign(desk.env, { XDG_RUNTIME_DIR: desk.user, XDG_CURRENT_DESKTOP: 'GNOME' });
  // `cat` keeps the session open until stdin closes, which also happens if this process dies.
  const session = spawn('dbus-run-session', ['sh', '-c', 'echo $DBUS_SESSION_BUS_ADDRESS; cat'], {
    env: desk.env,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  await once(session, 'spawn');
  const [address] = await once(session.stdout, 'data');
  desk.env.DBUS_SESSION_BUS_ADDRESS = String(address).trim();
  return async () => {
    session.stdin.end();
    await once(session, 'exit');
  };
}

test.skip(process.platform !== 'linux', 'GNOME Keyring runs only on Linux.');

test('a key survives a restart, and one that 0.2.0 saved is decrypted', async ({ desk }) => {
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(await startSessionBus(desk));
  const model = new LLMock({ port: 0, auth: { apiKeys: [OLD_VALUE] } });
  model.on({ hasToolResult: false }, { content: 'Authenticated.' });
  await model.start();
  cleanup.defer(() => model.stop());
  desk.addAgent('greeter', {
    provider: { mode: 'openai', model: 'gpt-4o', baseUrl: model.url, apiKeyEnv: 'OLD_KEY' },
  });
  desk.executablePath ??= createRequire(import.meta.url)('electron');

  let page = await desk.open();
  await goTo(page, 'Settings');
  await button(page, 'Add a key').click();
  await page.getByLabel('Name', { exact: true }).fill('NEW_KEY');
  await page.getByLabel('Value').fill('planted-new-value');
  await button(page, 'Save').click();
  await expect(page.getByRole('region', { name: 'Keys' })).toContainText('NEW_KEYIn the keychain');
  const profile = await desk.app.evaluate(({ app }) => app.getPath('userData'));
  await desk.kill();

  const keysFile = path.join(profile, 'keys.json');
  const ciphertexts = JSON.parse(readFileSync(keysFile, 'utf8'));
  expect(atob(ciphertexts.NEW_KEY)).not.toMatch(/^v10|planted/);
  writeFileSync(keysFile, JSON.stringify({ ...ciphertexts, OLD_KEY: OLD_CIPHERTEXT }));

  page = await desk.open();
  await goTo(page, 'Settings');
  await expect(page.getByRole('region', { name: 'Keys' })).toContainText(
    /NEW_KEYIn the keychain.*OLD_KEYIn the keychain/,
  );
  await launch(desk, page, 'Say hello');
  await expectState(page, 'Succeeded');
  await desk.kill();
});
