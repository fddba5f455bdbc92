// Two runs may not write to the same directory, or to a directory and one of its descendants.
import path from 'node:path';
import { toComparablePath } from '../util/paths.ts';

/** Returns `directory` and its ancestors. */
function listAncestors(directory: string): string[] {
  const parent = path.dirname(directory);
  return parent === directory ? [directory] : [directory, ...listAncestors(parent)];
}

/** Claims on absolute directories. A lookup's cost is independent of the number of claims. */
export class DirectoryClaims<Claim> {
  readonly #all: Claim[] = [];
  /** By directory: the index in `#all` of the first claim on it, and of the first in its subtree. */
  readonly #on = new Map<string, number>();
  readonly #within = new Map<string, number>();

  add(directory: string, claim: Claim): void {
    const index = this.#all.push(claim) - 1;
    const own = toComparablePath(directory);
    if (!this.#on.has(own)) this.#on.set(own, index);
    for (const each of listAncestors(own))
      if (!this.#within.has(each)) this.#within.set(each, index);
  }

  /** Returns the first claim on `directory`, an ancestor or a descendant. */
  findConflict(directory: string): Claim | undefined {
    const own = toComparablePath(directory);
    const indexes = [
      this.#within.get(own),
      ...listAncestors(own).map((each) => this.#on.get(each)),
    ];
    return this.#all[Math.min(...indexes.filter((index) => index !== undefined))];
  }
}
