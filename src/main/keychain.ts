// The secrets that the operator has entered. On disk they are encrypted with a key that the system's
// keychain holds. Without a keychain, they are kept only in memory.
import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { ReinsError, getErrorMessage, hasCode } from '../harness/format/index.ts';
import { Mutex, replaceFile } from '../harness/runtime/entries/files.ts';
import type { KeySource } from '../harness/service/index.ts';
import { type Cipher, type SafeStorage, createCipher } from './cipher.ts';

const ciphertextsSchema = z.record(z.string(), z.base64());

export class Keychain {
  readonly #file: string;
  readonly #cipher: Cipher;
  readonly #onChange: () => void;
  readonly #inMemory = new Map<string, string>();
  /** Applies `set` and `forget` in call order, although encryption is asynchronous. */
  readonly #mutex = new Mutex();
  #ciphertexts = new Map<string, string>();
  /** Why the file could not be read. It is then never written. */
  readonly loadError: string | undefined;

  constructor(file: string, storage: SafeStorage, onChange: () => void) {
    this.#file = file;
    this.#cipher = createCipher(storage);
    this.#onChange = onChange;
    try {
      const stored = ciphertextsSchema.parse(JSON.parse(readFileSync(file, 'utf8')));
      this.#ciphertexts = new Map(Object.entries(stored));
    } catch (error) {
      if (!hasCode(error, 'ENOENT'))
        this.loadError = `${file} cannot be read. Restore or delete it, then restart Reins.`;
    }
  }

  /** Whether `set` persists its values. */
  isPersistent(): Promise<boolean> {
    return this.loadError ? Promise.resolve(false) : this.#cipher.isAvailable();
  }

  get names(): string[] {
    return [...this.#inMemory.keys(), ...this.#ciphertexts.keys()];
  }

  /** Also undefined if decryption fails, so that the operator is prompted for the value again. */
  async get(name: string): Promise<string | undefined> {
    const ciphertext = this.#ciphertexts.get(name);
    if (this.#inMemory.has(name) || !ciphertext) return this.#inMemory.get(name);
    return this.#cipher.decrypt(Buffer.from(ciphertext, 'base64')).catch(() => undefined);
  }

  /** Where a run would read the value. The environment takes precedence. */
  async getSource(name: string): Promise<KeySource> {
    if (process.env[name]) return 'environment';
    if (this.#inMemory.has(name)) return 'memory';
    if (!this.#ciphertexts.has(name)) return 'missing';
    return (await this.get(name)) === undefined ? 'locked' : 'keychain';
  }

  /** Returns a name for `value` that replaces no other secret, and that no variable shadows. */
  async findUnusedName(preferredName: string, value: string, taken: ReadonlySet<string>) {
    for (let suffix = 1; ; suffix++) {
      const name = suffix === 1 ? preferredName : `${preferredName}_${suffix}`;
      if (suffix > 1 && taken.has(name)) continue;
      if ((await this.getSource(name)) === 'missing') return name;
      if ((process.env[name] || (await this.get(name))) === value) return name;
    }
  }

  async set(values: Record<string, string>): Promise<void> {
    const entries = Object.entries(values);
    if (entries.length === 0) return;
    await this.#mutex.run(async () => {
      const isPersistent = await this.isPersistent();
      for (const [name, value] of entries) {
        if (isPersistent) {
          this.#ciphertexts.set(name, (await this.#cipher.encrypt(value)).toString('base64'));
          this.#inMemory.delete(name);
        } else this.#inMemory.set(name, value);
      }
      if (isPersistent) await this.#writeFile();
    });
    this.#onChange();
  }

  async forget(name: string): Promise<void> {
    await this.#mutex.run(async () => {
      this.#inMemory.delete(name);
      if (this.#ciphertexts.delete(name)) await this.#writeFile();
    });
    this.#onChange();
  }

  async #writeFile(): Promise<void> {
    const text = JSON.stringify(Object.fromEntries(this.#ciphertexts));
    await replaceFile(this.#file, text, 0o600).catch((error: unknown) => {
      const reason = getErrorMessage(error);
      throw new ReinsError('store_failed', `The keys could not be saved: ${reason}`);
    });
  }
}
