// Selects the service's store. A new selection takes effect at the next start.
import path from 'node:path';
import { unescape } from 'node:querystring';
import { z } from 'zod';
import { ReinsError } from '../../util/errors.ts';
import { computeSha256 } from '../../util/json.ts';
import { getDisplayAddress } from '../../stores/postgres/address.ts';
import { postgresStore } from '../../stores/postgres/store.ts';
import type { Directories } from '../directories.ts';
import type { StoreView } from '../views.ts';
import type { SecretStore } from '../platform.ts';
import { JsonFile } from '../json-file.ts';
import type { StoreLocation } from '../workers/threads.ts';

const databaseSchema = z.object({
  url: z.url({ protocol: /^postgres(ql)?$/ }),
  hasPassword: z.boolean(),
});
const fileSchema = z.object({ database: databaseSchema.optional().catch(undefined) });

const getAddressTag = (url: string) => computeSha256(getDisplayAddress(url)).slice(0, 8);

/** Each address has its own key, so that a password is never sent to another server. */
const getPasswordKeyName = (url: string) =>
  `REINS_STORE_PASSWORD_${getAddressTag(url).toUpperCase()}`;

function extractPassword(input: string): { url: string; password: string } {
  getDisplayAddress(input);
  const url = new URL(input);
  // The lenient decoder, since a password can hold a lone "%".
  const password = url.searchParams.get('password') ?? unescape(url.password);
  url.password = '';
  url.searchParams.delete('password');
  return { url: url.href, password };
}

export class StoreChoice {
  readonly location: StoreLocation;
  readonly indexFile: string;
  readonly #directories: Directories;
  readonly #secrets: SecretStore;
  readonly #file: JsonFile<z.output<typeof fileSchema>>;
  readonly #activeDatabase: z.output<typeof databaseSchema> | undefined;

  constructor(
    directories: Directories,
    secrets: SecretStore,
    ready: Promise<void>,
    onChange: () => void,
  ) {
    this.#directories = directories;
    this.#secrets = secrets;
    this.#file = new JsonFile(path.join(directories.profile, 'store.json'), fileSchema, onChange);
    this.#activeDatabase = directories.pinned ? undefined : this.#file.current.database;
    const url = directories.storeUrl ?? this.#activeDatabase?.url;
    // No secret can be decrypted before the platform is ready.
    const password = this.#activeDatabase && (() => ready.then(() => this.#requirePassword()));
    this.location = url ? { url, password } : { dir: directories.runs };
    this.indexFile = path.join(
      directories.profile,
      `index${url ? `-${getAddressTag(url)}` : ''}.sqlite`,
    );
  }

  /** The name of the chosen database's password among the keys. */
  get keyName(): string | undefined {
    const { database: chosen } = this.#file.current;
    return chosen?.hasPassword ? getPasswordKeyName(chosen.url) : undefined;
  }

  async getView(): Promise<StoreView> {
    const { pinned, runs } = this.#directories;
    const url = this.#file.current.database?.url;
    return {
      folder: runs,
      address: 'url' in this.location ? getDisplayAddress(this.location.url) : undefined,
      pinned,
      chosen: url,
      needsRestart: !pinned && url !== this.#activeDatabase?.url,
      lacksPassword: this.#activeDatabase?.hasPassword === true && !(await this.#getPassword()),
    };
  }

  /** Saves nothing unless the connection succeeds. Without a password, it tries the stored one. */
  async useDatabase(form: { url: string; password: string }): Promise<void> {
    const { url, password: urlPassword } = extractPassword(form.url);
    const password =
      form.password || urlPassword || (await this.#secrets.get(getPasswordKeyName(url))) || '';
    const probe = postgresStore(url, async () => password);
    await probe.listingStamp().finally(() => probe.close());
    if (password) await this.#secrets.set({ [getPasswordKeyName(url)]: password });
    await this.#file.update({ database: { url, hasPassword: password !== '' } });
  }

  useFiles(): Promise<void> {
    return this.#file.update({ database: undefined });
  }

  async #getPassword(): Promise<string | undefined> {
    const name = this.#activeDatabase && getPasswordKeyName(this.#activeDatabase.url);
    return name && (process.env[name] || this.#secrets.get(name));
  }

  async #requirePassword(): Promise<string> {
    const password = await this.#getPassword();
    if (!password && this.#activeDatabase?.hasPassword)
      throw new ReinsError('store_failed', 'Its password has not been entered.');
    return password ?? '';
  }
}
