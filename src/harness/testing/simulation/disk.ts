// A disk that keeps only what POSIX promises: a file's bytes once the file is flushed, and its
// name once its folder is. Everything else may be kept, lost or torn when the power fails.
import path from 'node:path';

const NOTHING = Buffer.alloc(0);
const systemError = (code) => Object.assign(new Error(code), { code, syscall: 'simulated' });
const newFolder = () => ({ entries: new Map(), durableEntries: new Map() });
const newFile = () => ({
  bytes: NOTHING,
  durable: NOTHING,
  unflushed: [],
  drops: 0,
  locks: new Map(),
});

function written(bytes, offset, content) {
  const result = Buffer.concat([bytes], Math.max(bytes.length, offset + content.length));
  result.set(content, offset);
  return result;
}

const changed = (bytes, { offset, content, length }) =>
  content ? written(bytes, offset, content) : Buffer.concat([bytes], length);

export class SimulatedDisk {
  /** Set once unflushed bytes have been lost from before other bytes. Only then may a run be damaged. */
  holed = false;
  #root = newFolder();
  #world;
  #locks = new Set();

  constructor(world) {
    this.#world = world;
  }

  #find(target, view = 'entries') {
    return target
      .split(path.sep)
      .slice(1)
      .filter(Boolean)
      .reduce((node, name) => node?.[view]?.get(name), this.#root);
  }

  #need(target) {
    const node = this.#find(target);
    if (!node) throw systemError('ENOENT');
    return node;
  }

  #fileAt(target) {
    const { entries } = this.#need(path.dirname(target));
    if (!entries.has(path.basename(target))) entries.set(path.basename(target), newFile());
    return entries.get(path.basename(target));
  }

  /** What is certain to survive a power failure at this moment. */
  durable = (file) => this.#find(file, 'durableEntries')?.durable;
  current = (file) => this.#find(file)?.bytes;
  namesIn = (folder) => [...(this.#find(folder)?.entries.keys() ?? [])];

  releaseLocks(process) {
    for (const lock of this.#locks) if (lock.process === process) lock.unlock();
  }

  losePower(node = this.#root) {
    const { chance, below } = this.#world;
    if (node.entries) {
      for (const name of new Set([...node.entries.keys(), ...node.durableEntries.keys()])) {
        const kept = (chance(0.5) ? node.entries : node.durableEntries).get(name);
        if (kept) node.entries.set(name, kept);
        else node.entries.delete(name);
      }
      node.durableEntries = new Map(node.entries);
      for (const child of node.entries.values()) this.losePower(child);
      return;
    }
    const [count, size] = [below(node.unflushed.length + 1), node.bytes.length];
    let bytes = node.unflushed.slice(0, count).reduce(changed, node.durable);
    const [torn, ...later] = node.unflushed.slice(count);
    if (torn?.content && chance(0.6))
      bytes = written(bytes, torn.offset, torn.content.subarray(0, below(torn.content.length)));
    if (torn && size > bytes.length && chance(0.2)) bytes = Buffer.concat([bytes], size);
    if (later.length > 0 && chance(0.05)) {
      bytes = later.reduce(changed, bytes);
      this.holed = true;
    }
    Object.assign(node, { bytes, durable: bytes, unflushed: [] });
  }

  /** The disk as one process sees it. `fate(operation)` may end the process, or name an error to fail with. */
  forProcess(process, fate) {
    const { turn, chance, below } = this.#world;
    const alive = () => {
      if (process.dead) throw systemError('EDEAD');
    };
    const survive = (operation) => {
      alive();
      const code = fate(operation);
      alive();
      if (code) throw systemError(code);
    };
    const later =
      (operation, work) =>
      async (...args) => {
        await turn();
        survive(operation);
        const result = work(...args);
        await turn();
        survive('return');
        return result;
      };
    const change = (file, edit) => {
      file.bytes = changed(file.bytes, edit);
      file.unflushed.push(edit);
    };
    const write = (file, offset, content) => {
      survive('before write');
      const cut = below(content.length);
      change(file, { offset, content: Buffer.from(content.subarray(0, cut)) });
      survive('write');
      change(file, { offset: offset + cut, content: Buffer.from(content.subarray(cut)) });
      survive('after write');
    };
    const flush = (file, dropsAtOpen = file.drops) => {
      // Linux tells everyone who had the file open.
      if (file.drops > dropsAtOpen) throw systemError('EIO');
      try {
        survive('flush');
      } catch (error) {
        // Linux may drop the pages of a failed flush while it goes on serving them from its cache.
        if (error.code === 'EIO' && file.unflushed.length > 0 && chance(0.3)) {
          file.unflushed = [];
          file.drops++;
          this.holed = true;
        }
        throw error;
      }
      file.durable = file.unflushed.splice(0).reduce(changed, file.durable);
    };
    return {
      makeDirectory: later('create', (folder) => {
        const missing = [];
        for (let at = folder; !this.#find(at); at = path.dirname(at)) missing.unshift(at);
        for (const at of missing)
          this.#need(path.dirname(at)).entries.set(path.basename(at), newFolder());
      }),
      list: later('read', (folder) => [...this.#need(folder).entries.keys()]),
      exists: later('read', (target) => this.#find(target) !== undefined),
      flushDirectory: later('flush', (folder) => {
        this.#need(folder).durableEntries = new Map(this.#need(folder).entries);
      }),
      rename: later('create', (from, to) => {
        if (this.#find(to)?.entries?.size) throw systemError('ENOTEMPTY');
        this.#need(path.dirname(to)).entries.set(path.basename(to), this.#need(from));
        this.#need(path.dirname(from)).entries.delete(path.basename(from));
      }),
      remove: later(
        'read',
        (target) => void this.#find(path.dirname(target))?.entries.delete(path.basename(target)),
      ),
      readFile: later('read', (file) => this.#need(file).bytes),
      writeFile: later('create', (target, content, options) => {
        const file = this.#fileAt(target);
        change(file, { length: 0 });
        write(file, 0, content);
        if (options.flush) flush(file);
      }),
      open: later('read', (target) => {
        const file = this.#need(target);
        const { drops } = file;
        const readSync = (offset, length) => file.bytes.subarray(offset, offset + length);
        return {
          size: () => (alive(), file.bytes.length),
          getChangeStamp: () => (alive(), file.bytes.toString('latin1')),
          read: later('read', readSync),
          readSync,
          writeSync: (offset, content) => write(file, offset, content),
          truncateSync: (length) => (survive('write'), change(file, { length })),
          flush: later('read', () => flush(file, drops)),
          close: async () => {},
        };
      }),
      openLock: later('read', (target) => {
        const { locks } = this.#need(target);
        const lock = {
          process,
          tryLock(mode) {
            alive();
            if (
              [...locks].some(
                ([other, held]) => other !== lock && (held === 'exclusive' || mode === 'exclusive'),
              )
            )
              return false;
            locks.set(lock, mode);
            return true;
          },
          unlock: () => void locks.delete(lock),
          close: async () => lock.unlock(),
        };
        this.#locks.add(lock);
        return lock;
      }),
    };
  }
}
