// Computes a write's result and checks its preconditions, for both the server and its previews.
export const MAX_FILE_MIB = 8;
export const MAX_FILE_BYTES = MAX_FILE_MIB * 2 ** 20;
/** The end of the error message for a file that may be read and is not text. */
export const NOT_UTF8 = 'is not UTF-8 text.';
/** The key of `WriteOptions` in a request's `_meta`, which a model cannot set. */
export const WRITE_OPTIONS_KEY = 'reins/write';

export type WriteOptions = {
  /** The write fails unless `path` or `source` has this version. Null means absent. */
  expectedVersion?: string | null;
  /** Content is written verbatim, and the `restore…` arguments apply. */
  isRevert?: boolean;
};

const BYTE_ORDER_MARK = '\uFEFF';

export interface Edit {
  oldText: string;
  newText: string;
}

export function checkSize(name: string, bytes: number): void {
  if (bytes > MAX_FILE_BYTES)
    throw new Error(`${name} has ${bytes} bytes, over the limit of ${MAX_FILE_MIB} MiB.`);
}

/** Includes the aliases that Windows and macOS resolve to `.git`. */
export const isGitDirectoryName = (name: string) =>
  /^(\.git|git~1)[. ]*(:.*)?$/i.test(name.replace(/\p{Cf}/gu, ''));

/** Devices, streams and trailing dots: Node can create them, but other programs cannot open or delete them. */
const INVALID_WINDOWS_NAME = /^(con|prn|aux|nul|com[1-9]|lpt[1-9])(\.|$)|:|[. ]$/i;

export const createPathError = (input: string, cause: string) =>
  new Error(`The path ${JSON.stringify(input)} ${cause}.`);

export function checkPathSyntax(input: string): void {
  if (input.includes('\0')) throw createPathError(input, 'contains a null character');
  if (input.split(process.platform === 'win32' ? /[\\/]/ : '/').includes('..'))
    throw createPathError(input, 'contains "..", which is refused');
}

export function checkWritable(name: string): void {
  checkPathSyntax(name);
  const segments = name.replace(/^[a-z]:(?=[\\/])/i, '').split(/[\\/]/);
  if (
    process.platform === 'win32' &&
    segments.some((segment) => segment !== '.' && INVALID_WINDOWS_NAME.test(segment))
  )
    throw createPathError(name, 'has a name that Windows does not allow');
  if (name.endsWith('/')) throw new Error(`${name} names a folder, not a file.`);
  if (segments.some(isGitDirectoryName))
    throw new Error(`${name} cannot be changed: git runs the hooks and settings in .git as code.`);
}

export const createExistsError = (name: string) =>
  new Error(`${name} already exists, and a move never overwrites.`);

function countMatches(text: string, search: string): number {
  let count = 0;
  for (let index = text.indexOf(search); index !== -1; index = text.indexOf(search, index + 1))
    count++;
  return count;
}

/**
 * Gives `content` the byte-order mark and the prevailing line ending of `existing`, the text that
 * it replaces. Content with a carriage return keeps its own line endings.
 */
export function preserveFormat(content: string, existing = ''): string {
  const usesCrlf = 2 * countMatches(existing, '\r\n') > countMatches(existing, '\n');
  const text = usesCrlf && !content.includes('\r') ? content.replaceAll('\n', '\r\n') : content;
  const needsMark = existing.startsWith(BYTE_ORDER_MARK) && !text.startsWith(BYTE_ORDER_MARK);
  return needsMark && text ? BYTE_ORDER_MARK + text : text;
}

/** Maps `index` in the LF-normalized text to the corresponding index in `text`. */
function toCrlfIndex(text: string, index: number): number {
  for (let at = text.indexOf('\r\n'); at !== -1 && at < index; at = text.indexOf('\r\n', at + 2))
    index++;
  return index;
}

function applyEdit(text: string, { oldText, newText }: Edit, label: string): string {
  if (!oldText) throw new Error(`${label} is empty.`);
  if (!oldText.isWellFormed()) throw new Error(`${label} holds half of a character.`);
  // An `oldText` with a carriage return is matched byte for byte.
  const exact = oldText.includes('\r');
  const searched = exact ? text : text.replaceAll('\r\n', '\n');
  const at = searched.indexOf(oldText);
  if (at === -1) throw new Error(`${label} does not occur. Read the file, and copy it exactly.`);
  if (searched.includes(oldText, at + 1))
    throw new Error(`${label} occurs more than once. Add some of the text around it.`);
  if (exact) return text.slice(0, at) + newText + text.slice(at + oldText.length);

  const start = toCrlfIndex(text, at);
  const end = toCrlfIndex(text, at + oldText.length);
  const lineEnd = Math.max(text.indexOf('\n', start), text.lastIndexOf('\n', start));
  const replacement = text[lineEnd - 1] === '\r' ? newText.replace(/\r?\n/g, '\r\n') : newText;
  return text.slice(0, start) + replacement + text.slice(end);
}

/** Applies `edits` in sequence. Inserted lines take the line ending of the line that they edit. */
export function applyEdits(name: string, text: string, edits: Edit[]): string {
  return edits.reduce((result, edit, index) => {
    const next = applyEdit(result, edit, `${name} is unchanged: the oldText of edit ${index + 1}`);
    checkSize(name, Buffer.byteLength(next));
    return next;
  }, text);
}
