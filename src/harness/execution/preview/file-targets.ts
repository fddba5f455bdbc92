// Predicts what each write tool of a known file server does to its targets.
import { z } from 'zod';
import { type JsonObject, computeSha256 } from '../../util/json.ts';
import {
  type Edit,
  applyEdits,
  checkSize,
  checkWritable,
  preserveFormat,
  createExistsError,
} from '../../tools/workspace/rules.ts';
import type { TargetRead, PredictionContext, Target } from './binding.ts';
import { type FileServer, getPolicyToolName } from '../../config/file-servers.ts';
import { type TargetState, isAbsent, isPresent } from './target-state.ts';

const editsSchema = z.array(z.object({ oldText: z.string(), newText: z.string() }));

/**
 * The filesystem server converts CRLF to LF throughout and replaces the first occurrence. Returns
 * undefined where it would match loosely, or where an outdated version would expand `$&` and the like.
 */
function applyFilesystemEdits(text: string, edits: Edit[], mayBeOutdated: boolean) {
  const toLf = (input: string) => input.replaceAll('\r\n', '\n');
  let result = toLf(text);
  for (const { oldText, newText } of edits) {
    if (!result.includes(toLf(oldText))) return undefined;
    if (mayBeOutdated && /\$[$&`']/.test(newText)) return undefined;
    result = result.replace(toLf(oldText), () => toLf(newText));
  }
  return result;
}

function checkExists(name: string, state: TargetState): void {
  if (isAbsent(state)) throw new Error(`${name}: no such file or directory.`);
}

export function buildFileRead(server: FileServer, file: string): TargetRead {
  const remoteName = server.kind === 'workspace' ? 'read_file' : 'read_text_file';
  return {
    tool: getPolicyToolName(server, remoteName, 'read'),
    server: { binding: server.config.binding, remoteName },
    arguments: { path: file },
    resultField: 'content',
  };
}

export function getFileTargets(server: FileServer, remoteName: string, args: JsonObject): Target[] {
  const getString = (field: string) => (typeof args[field] === 'string' ? args[field] : undefined);
  const isBundled = server.kind === 'workspace';
  const createTarget = (
    field: string,
    predict: (name: string, before: TargetState[], context: PredictionContext) => TargetState,
  ): Target => {
    const name = getString(field) ?? '';
    return {
      name,
      server,
      read: buildFileRead(server, name),
      predict(before, context) {
        if (isBundled) checkWritable(name);
        return predict(name, before, context);
      },
    };
  };
  const predictRemoval = (name: string, [source = {}]: TargetState[]) => {
    checkExists(name, source);
    return { text: null };
  };
  switch (remoteName) {
    case 'write_file':
      return [
        createTarget('path', (name, [{ text, file } = {}], { isRevert }) => {
          const [content, base64] = [getString('content'), getString('restoreBase64')];
          if (!isBundled || content === undefined) return { text: content };
          if (isRevert && base64 !== undefined)
            return { sha256: computeSha256(Buffer.from(base64, 'base64')) };
          const written = isRevert
            ? content
            : preserveFormat(content, text ?? file?.bytes?.toString());
          checkSize(name, Buffer.byteLength(written));
          return { text: written };
        }),
      ];
    case 'edit_file':
      return [
        createTarget('path', (name, [state = {}], { mayBeOutdated }) => {
          checkExists(name, state);
          if (!isBundled && args.dryRun === true) return state;
          const edits = editsSchema.safeParse(args.edits).data;
          if (typeof state.text !== 'string' || !edits) return {};
          return {
            text: isBundled
              ? applyEdits(name, state.text, edits)
              : applyFilesystemEdits(state.text, edits, mayBeOutdated),
          };
        }),
      ];
    case 'delete_file':
      return [{ ...createTarget('path', predictRemoval), needsMode: true }];
    case 'move_file':
      return [
        createTarget('source', predictRemoval),
        createTarget('destination', (name, [source = {}, destination = {}], { mayBeOutdated }) => {
          if (isPresent(destination) && !mayBeOutdated) throw createExistsError(name);
          return source;
        }),
      ];
    default:
      return [];
  }
}
