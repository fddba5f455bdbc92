import { ReinsError } from '../util/errors.ts';

/** Values that a client can refer to only by an issued id, so that it cannot supply one of its own. */
export class HandleTable<Value> {
  readonly #values = new Map<string, Value>();
  readonly #notFoundMessage: string;

  constructor(notFoundMessage: string) {
    this.#notFoundMessage = notFoundMessage;
  }

  add(value: Value): string {
    const id = crypto.randomUUID();
    this.#values.set(id, value);
    return id;
  }

  get(id: string): Value {
    const value = this.#values.get(id);
    if (value === undefined) throw new ReinsError('not_found', this.#notFoundMessage);
    return value;
  }

  remove(id: string): void {
    this.#values.delete(id);
  }
}
