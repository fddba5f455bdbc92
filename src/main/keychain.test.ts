import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { tempFolder } from '../harness/testing/harness.ts';
import { Keychain } from './keychain.ts';

const VALUE = 'planted-välue-123';

/** A fake of Electron 41's safeStorage, with a random key. */
function createSyncStorage({ prefix = 'v11', isAvailable = true } = {}) {
  const [key, iv] = [randomBytes(32), randomBytes(16)];
  return {
    isEncryptionAvailable: () => isAvailable,
    encryptString: (text) =>
      Buffer.concat([
        Buffer.from(prefix),
        createCipheriv('aes-256-ctr', key, iv).update(`valid${text}`),
      ]),
    decryptString(bytes) {
      const text = createDecipheriv('aes-256-ctr', key, iv).update(bytes.subarray(3)).toString();
      if (!text.startsWith('valid')) throw new Error('The ciphertext has another key.');
      return text.slice(5);
    },
  };
}

/** The same key behind Electron 46's methods. */
const toAsyncStorage = (storage) => ({
  isAsyncEncryptionAvailable: async () => storage.isEncryptionAvailable(),
  encryptStringAsync: async (text) => storage.encryptString(text),
  decryptStringAsync: async (bytes) => ({
    result: storage.decryptString(bytes),
    shouldReEncrypt: false,
  }),
});

const createKeysPath = () => path.join(tempFolder(), 'keys.json');

test('a key saved with the synchronous methods is read with the asynchronous ones', async () => {
  const [file, storage] = [createKeysPath(), createSyncStorage()];
  await new Keychain(file, storage, () => {}).set({ A_KEY: VALUE });
  expect(await new Keychain(file, toAsyncStorage(storage), () => {}).get('A_KEY')).toBe(VALUE);
});

describe.each([
  ['synchronous', (storage) => storage],
  ['asynchronous', toAsyncStorage],
])('with %s safeStorage', (_kind, adaptStorage) => {
  const openKeychain = (file, storage = createSyncStorage()) =>
    new Keychain(file, adaptStorage(storage), () => {});

  test('a key is encrypted on disk, survives a restart, and can be deleted', async () => {
    const [file, storage] = [createKeysPath(), createSyncStorage()];
    const keys = openKeychain(file, storage);
    await Promise.all([keys.set({ A_KEY: VALUE }), keys.set({ B_KEY: 'other' })]);
    const ciphertext = JSON.parse(readFileSync(file, 'utf8')).A_KEY;
    expect(Buffer.from(ciphertext, 'base64').toString()).not.toContain('planted');
    if (process.platform !== 'win32') expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(await openKeychain(file, storage).get('A_KEY')).toBe(VALUE);
    expect(await openKeychain(file, storage).getSource('A_KEY')).toBe('keychain');
    await keys.forget('A_KEY');
    expect(openKeychain(file, storage).names).toEqual(['B_KEY']);
  });

  test.each([
    ['encryption is unavailable', { isAvailable: false }],
    ...(process.platform === 'linux' ? [['the key is hard-coded', { prefix: 'v10' }]] : []),
  ])('a key stays in memory if %s', async (_condition, options) => {
    const file = createKeysPath();
    const keys = openKeychain(file, createSyncStorage(options));
    await keys.set({ A_KEY: VALUE });
    expect(await keys.isPersistent()).toBe(false);
    expect([await keys.get('A_KEY'), await keys.getSource('A_KEY')]).toEqual([VALUE, 'memory']);
    expect(existsSync(file)).toBe(false);
  });

  test('a key that cannot be decrypted has no value, and survives a write of another', async () => {
    const [file, storage] = [createKeysPath(), createSyncStorage()];
    await openKeychain(file, storage).set({ A_KEY: VALUE });
    const keys = openKeychain(file);
    expect([await keys.get('A_KEY'), await keys.getSource('A_KEY')]).toEqual([undefined, 'locked']);
    await keys.set({ B_KEY: 'other' });
    expect(await openKeychain(file, storage).get('A_KEY')).toBe(VALUE);
  });

  test('a corrupt file is reported and not overwritten', async () => {
    const file = createKeysPath();
    writeFileSync(file, '{"A_KEY": "AAAA"');
    const keys = openKeychain(file);
    await keys.set({ B_KEY: VALUE });
    expect(keys.loadError).toContain(file);
    expect(await keys.get('B_KEY')).toBe(VALUE);
    expect(readFileSync(file, 'utf8')).toBe('{"A_KEY": "AAAA"');
  });

  test('a new value gets a name that no other value has', async () => {
    const keys = openKeychain(createKeysPath());
    await keys.set({ A_KEY: VALUE });
    vi.stubEnv('A_KEY_2', 'from the environment');
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await keys.findUnusedName('A_KEY', VALUE, new Set())).toBe('A_KEY');
    expect(await keys.findUnusedName('A_KEY', 'another', new Set(['A_KEY_3']))).toBe('A_KEY_4');
  });

  test('a key that is deleted while it is being saved stays deleted', async () => {
    const file = createKeysPath();
    const keys = openKeychain(file);
    // The large value makes the first write the slower one.
    await Promise.all([keys.set({ A_KEY: 'x'.repeat(2 ** 21) }), keys.forget('A_KEY')]);
    expect(openKeychain(file).names).toEqual([]);
  });
});
