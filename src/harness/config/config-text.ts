// Edits a config's text in place, preserving comments, indentation and line endings.
import { isDeepStrictEqual } from 'node:util';
import {
  type JSONPath,
  type Node,
  type Segment,
  getNodeValue,
  applyEdits,
  findNodeAtLocation,
  modify,
  parseTree,
  visit,
} from 'jsonc-parser';

function findNode(text: string, path: JSONPath): Node | undefined {
  const tree = parseTree(text);
  return tree && findNodeAtLocation(tree, path);
}

/** jsonc-parser's own removal also deletes the comments next to the value. */
function removeNode(text: string, path: JSONPath): string {
  const value = findNode(text, path);
  const node = value?.parent?.type === 'property' ? value.parent : value;
  if (!node?.parent) return text;
  const { offset, length, parent } = node;
  const commas: number[] = [];
  visit(text, {
    onSeparator(separator, index) {
      if (separator === ',') commas.push(index);
    },
  });
  const comma =
    commas.find((index) => index >= offset + length && index < parent.offset + parent.length) ??
    commas.findLast((index) => index > parent.offset && index < offset);

  // Also removes the preceding line break, unless the following text would join a comment.
  const before = text.slice(0, offset).trimEnd().length;
  const endsLine = /^[ \t]*,?[ \t]*[\r\n]/.test(text.slice(offset + length));
  const start = endsLine || !/[\r\n]/.test(text.slice(before, offset)) ? before : offset;
  return applyEdits(text, [
    { offset: start, length: offset + length - start, content: '' },
    ...(comma === undefined ? [] : [{ offset: comma, length: 1, content: '' }]),
  ]);
}

/** `fields` in the letter case of the text's keys, and the path of an ancestor that is null. */
function findWrittenPath(text: string, fields: JSONPath): { path: JSONPath; nullPath?: JSONPath } {
  const tree = parseTree(text);
  const path = [...fields];
  for (const [depth, field] of fields.entries()) {
    const parent = tree && findNodeAtLocation(tree, path.slice(0, depth));
    if (parent?.type === 'null') return { path, nullPath: path.slice(0, depth) };
    if (parent?.type !== 'object') continue;
    const keys = parent.children?.map(({ children }) => String(children?.[0]?.value));
    path[depth] = keys?.find((key) => key.toLowerCase() === String(field).toLowerCase()) ?? field;
  }
  return { path };
}

/** The node at the path `fields`, ignoring the letter case of the text's keys. */
export const findField = (text: string, fields: JSONPath) =>
  findNode(text, findWrittenPath(text, fields).path);

const detectIndent = (text: string) => /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';

/** Serialises values with the indentation and line ending of the line that contains `offset`. */
function createFormatter(text: string, offset: number): (value: unknown) => string {
  const lineStart = text.lastIndexOf('\n', offset) + 1;
  const margin = /^[ \t]*/.exec(text.slice(lineStart, offset))?.[0] ?? '';
  const lineBreak = text.includes('\r\n') ? '\r\n' : '\n';
  const indent = detectIndent(text);
  return (value) => JSON.stringify(value, null, indent).replaceAll('\n', lineBreak + margin);
}

/** A comma, then any comments, up to the end of the line. */
const LINE_TAIL = /^(?:[ \t]|\/\*.*?\*\/)*(?<comma>,)?(?:[ \t]*\/\*.*?\*\/)*(?:[ \t]*\/\/.*)?/;

/** Inserts elements, or with `key` a property, after `previous`, which keeps its layout and trailing comment. */
function insertAfter(text: string, previous: Node, values: unknown[], key?: string): string {
  const end = previous.offset + previous.length;
  const prefix = key === undefined ? '' : `${JSON.stringify(key)}: `;
  const preceding = text.slice(previous.parent?.offset, previous.offset);
  const lineBreak = /\r?\n[ \t]*$/.exec(preceding)?.[0];
  if (lineBreak === undefined) {
    const members = values.map((value) => `, ${prefix}${JSON.stringify(value)}`).join('');
    return text.slice(0, end) + members + text.slice(end);
  }
  const { 0: tail, groups } = LINE_TAIL.exec(text.slice(end)) as RegExpExecArray;
  const format = createFormatter(text, previous.offset);
  const members = values.map((value) => lineBreak + prefix + format(value)).join(',');
  const inserted = groups?.comma ? `${tail}${members},` : `,${tail}${members}`;
  return text.slice(0, end) + inserted + text.slice(end + tail.length);
}

/** Rewrites only the elements between the common prefix and the common suffix. */
function updateList(text: string, path: JSONPath, current: unknown[], values: unknown[]): string {
  const minLength = Math.min(current.length, values.length);
  let suffixLength = 0;
  // The first element is always overwritten in place, so that an insertion has a predecessor.
  while (
    suffixLength < minLength - 1 &&
    isDeepStrictEqual(current.at(-1 - suffixLength), values.at(-1 - suffixLength))
  )
    suffixLength++;
  const pairCount = minLength - suffixLength;
  let edited = text;
  for (let index = 0; index < values.length - suffixLength; index++) {
    const previous = index >= pairCount && findNode(edited, [...path, index - 1]);
    edited = previous
      ? insertAfter(edited, previous, [values[index]])
      : setField(edited, [...path, index], values[index]);
  }
  for (let count = current.length; count > values.length; count--)
    edited = removeNode(edited, [...path, pairCount]);
  return edited;
}

/**
 * Sets the value at a path of the config's fields, or removes it if `undefined`. An index of -1
 * appends. Text that already holds the requested value is not rewritten.
 */
export function setField(text: string, fields: JSONPath, value: unknown): string {
  const { path, nullPath } = findWrittenPath(text, fields);
  if (nullPath && value !== undefined) return setField(removeNode(text, nullPath), fields, value);
  if (value === undefined) return removeNode(text, path);

  const node = findNode(text, path);
  if (node) {
    const current: unknown = structuredClone(getNodeValue(node));
    if (isDeepStrictEqual(current, value)) return text;
    if (Array.isArray(current) && Array.isArray(value))
      return updateList(text, path, current, value);
    const { offset, length } = node;
    return applyEdits(text, [{ offset, length, content: createFormatter(text, offset)(value) }]);
  }

  const key = path.at(-1) as Segment;
  const parentPath = path.slice(0, -1);
  const parent = findNode(text, parentPath);
  const name = typeof key === 'string' ? key : undefined;
  if (!parent) return setField(text, parentPath, name === undefined ? [value] : { [name]: value });
  const last = parent.children?.at(-1);
  if (last) return insertAfter(text, last, [value], name);
  const indent = detectIndent(text);
  const formattingOptions = indent.startsWith('\t')
    ? { insertSpaces: false }
    : { insertSpaces: true, tabSize: indent.length };
  return applyEdits(text, modify(text, path, value, { formattingOptions }));
}

/** Appends to a list. Only the first value uses `setField`, which parses the whole text. */
export function appendItems(source: string, fields: JSONPath, [first, ...rest]: unknown[]): string {
  if (first === undefined) return source;
  const text = setField(source, [...fields, -1], first);
  const last = findField(text, fields)?.children?.at(-1);
  return last && rest.length > 0 ? insertAfter(text, last, rest) : text;
}
