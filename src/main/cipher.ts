// Adapts Electron's safeStorage. Electron 41 has only its synchronous methods, and Electron 46 only
// the asynchronous ones. Both use the same key and ciphertext format.

interface SyncStorage {
  isEncryptionAvailable(): boolean;
  encryptString(plaintext: string): Buffer;
  decryptString(ciphertext: Buffer): string;
}

interface AsyncStorage {
  isAsyncEncryptionAvailable(): Promise<boolean>;
  encryptStringAsync(plaintext: string): Promise<Buffer>;
  decryptStringAsync(ciphertext: Buffer): Promise<{ result: string }>;
}

export type SafeStorage = SyncStorage | AsyncStorage;

/** Any call may make the system prompt for keychain access, so none is made before it is needed. */
export interface Cipher {
  /** Whether the encryption key is held by the system's keychain. */
  isAvailable(): Promise<boolean>;
  encrypt(plaintext: string): Promise<Buffer>;
  decrypt(ciphertext: Buffer): Promise<string>;
}

export function createCipher(storage: SafeStorage): Cipher {
  const isAsync = 'encryptStringAsync' in storage;
  const encrypt = async (plaintext: string) =>
    isAsync ? storage.encryptStringAsync(plaintext) : storage.encryptString(plaintext);
  return {
    encrypt,
    decrypt: async (ciphertext) =>
      isAsync
        ? (await storage.decryptStringAsync(ciphertext)).result
        : storage.decryptString(ciphertext),
    async isAvailable() {
      if (!(isAsync ? await storage.isAsyncEncryptionAvailable() : storage.isEncryptionAvailable()))
        return false;
      if (process.platform !== 'linux') return true;
      // Without a keyring, Chromium can fall back to a hard-coded key, which it tags "v10".
      const probe = await encrypt('probe').catch(() => undefined);
      return probe !== undefined && !probe.toString().startsWith('v10');
    },
  };
}
