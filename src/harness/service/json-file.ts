import { readFileSync } from 'node:fs';
import type { z } from 'zod';
import { replaceFile } from '../util/replace-file.ts';
import { Mutex } from '../util/mutex.ts';

/** A JSON file that the service owns. `schema` must have a default for every field. */
export class JsonFile<Values> {
  readonly #file: string;
  readonly #schema: z.ZodType<Values>;
  readonly #onChange: (values: Values) => void;
  readonly #writeMutex = new Mutex();
  #current: Values;

  /** `onChange` is called now, and after each change. */
  constructor(file: string, schema: z.ZodType<Values>, onChange: (values: Values) => void) {
    this.#file = file;
    this.#schema = schema;
    this.#onChange = onChange;
    try {
      this.#current = schema.parse(JSON.parse(readFileSync(file, 'utf8')));
    } catch {
      this.#current = schema.parse({});
    }
    onChange(this.#current);
  }

  get current(): Values {
    return this.#current;
  }

  async update(changes: Partial<Values>): Promise<void> {
    this.#current = this.#schema.parse({ ...this.#current, ...changes });
    this.#onChange(this.#current);
    const text = JSON.stringify(this.#current, null, 2);
    await this.#writeMutex.run(() => replaceFile(this.#file, text, 0o600));
  }
}
