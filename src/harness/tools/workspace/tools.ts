import { isUtf8 } from 'node:buffer';
import type { Dirent } from 'node:fs';
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { getSystemErrorMessage } from 'node:util';
import type { CallToolResult, McpServer, ServerContext } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { hasCode, getErrorMessage } from '../../util/errors.ts';
import type { Boundary, WorkspacePath } from './boundary.ts';
import { deleteFile, moveFile, readBytes, writeBytes } from './files.ts';
import {
  MAX_FILE_MIB,
  NOT_UTF8,
  WRITE_OPTIONS_KEY,
  type WriteOptions,
  applyEdits,
  checkWritable,
  preserveFormat,
} from './rules.ts';
import { MAX_MATCHES, searchFiles } from './search.ts';

const MAX_ENTRIES = 5000;
const MAX_EDITS = 100;

const pathField = z
  .string()
  .max(4096)
  .describe('Relative to the workspace, such as "notes/plan.md".');
const actionId = z
  .string()
  .optional()
  .describe('An id of your choice. Give a write and its check the same one.');
const removeIfEmpty = pathField
  .optional()
  .describe('A folder above the file. It and those between are removed if they are left empty.');

const octalMode = z.string().regex(/^[0-7]{3,4}$/);
const restoreSchema = z.object({
  restoreMode: octalMode.optional(),
  restoreDirectoryModes: z.record(z.string(), octalMode).optional(),
  /** Replaces `content`, for bytes that are not UTF-8. */
  restoreBase64: z.base64().optional(),
});
const writeOptionsSchema = z.object({
  expectedVersion: z.string().nullish(),
  isRevert: z.boolean().optional(),
}) satisfies z.ZodType<WriteOptions>;

/**
 * Accepts the arguments of `restoreSchema` without listing them: a model has no use for them, and a
 * changed schema would stop every waiting run and end every grant for the tool.
 */
function withRestoreArguments<Shape extends z.ZodRawShape>(listed: z.ZodObject<Shape>) {
  const { jsonSchema } = listed['~standard'];
  return { '~standard': { ...listed.extend(restoreSchema.shape)['~standard'], jsonSchema } };
}

/** Combines a request's `_meta` with its `restore…` arguments, which apply only in a revert. */
function parseWriteOptions({ mcpReq }: ServerContext, input?: z.infer<typeof restoreSchema>) {
  const options = writeOptionsSchema.parse(mcpReq._meta?.[WRITE_OPTIONS_KEY] ?? {});
  const { restoreMode, restoreDirectoryModes, restoreBase64 } = (options.isRevert && input) || {};
  return {
    ...options,
    mode: restoreMode === undefined ? undefined : Number.parseInt(restoreMode, 8),
    directoryModes: restoreDirectoryModes,
    bytes: restoreBase64 === undefined ? undefined : Buffer.from(restoreBase64, 'base64'),
  };
}

type Fields = Record<string, unknown>;

async function readText(target: WorkspacePath) {
  const bytes = await readBytes(target);
  if (!isUtf8(bytes)) throw new Error(`${target.name} ${NOT_UTF8}`);
  return { content: bytes.toString(), bytes: bytes.length };
}

async function verifyContent(target: WorkspacePath, expected: string): Promise<Fields> {
  const actual = await readBytes(target).catch((error: unknown) => {
    if (!hasCode(error, 'ENOENT')) throw error;
  });
  if (!actual) return { status: 'failed', reason: 'The file does not exist.' };
  const expectedBytes = Buffer.from(preserveFormat(expected, actual.toString()));
  if (actual.equals(expectedBytes)) return { status: 'passed' };
  const mismatchIndex = actual.findIndex((byte, index) => byte !== expectedBytes[index]);
  const commonLength = mismatchIndex < 0 ? actual.length : mismatchIndex;
  const reason = `The file has ${actual.length} bytes and the expected text ${expectedBytes.length}. They differ after ${commonLength}.`;
  return { status: 'failed', reason };
}

function getEntryType(entry: Dirent): string {
  if (entry.isFile()) return 'file';
  if (entry.isDirectory()) return 'directory';
  return entry.isSymbolicLink() ? 'symlink' : 'other';
}

async function listDirectory({ file }: WorkspacePath, boundary: Boundary): Promise<Fields> {
  const all = (await readdir(file, { withFileTypes: true }))
    .filter((entry) => !boundary.isProtected(path.join(file, entry.name)))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const entries = all
    .slice(0, MAX_ENTRIES)
    .map((entry) => ({ name: entry.name, type: getEntryType(entry) }));
  return { entries, ...(all.length > MAX_ENTRIES && { omitted: all.length - MAX_ENTRIES }) };
}

/** A system error's own message names a call and an absolute path, which tell a model nothing. */
function describeError(error: unknown, input: string): string {
  const errno = error instanceof Error && 'errno' in error ? error.errno : undefined;
  return typeof errno === 'number'
    ? `${input}: ${getSystemErrorMessage(errno)}.`
    : getErrorMessage(error);
}

export function registerTools(
  server: McpServer,
  boundary: Boundary,
  afterWrite?: () => Fields,
): void {
  async function handleCall(
    input: { path: string; actionId?: string },
    run: (target: WorkspacePath) => Promise<Fields>,
  ): Promise<CallToolResult> {
    try {
      const target = await boundary.resolvePath(input.path);
      const result: Fields = {
        path: target.name,
        actionId: input.actionId,
        ...(await run(target)),
      };
      const text = typeof result.content === 'string' ? result.content : JSON.stringify(result);
      return { content: [{ type: 'text', text }], structuredContent: result };
    } catch (error) {
      return { content: [{ type: 'text', text: describeError(error, input.path) }], isError: true };
    }
  }
  const handleWrite: typeof handleCall = (input, run) =>
    handleCall(input, (target) => {
      checkWritable(input.path);
      return run(target).then(afterWrite);
    });
  const parseRemovalOptions = async (
    context: ServerContext,
    input: z.infer<typeof restoreSchema> & { removeIfEmpty?: string },
  ) => ({
    ...parseWriteOptions(context, input),
    removeIfEmpty: input.removeIfEmpty
      ? await boundary.resolvePath(input.removeIfEmpty)
      : undefined,
  });
  const destructive = { destructiveHint: true, openWorldHint: false };
  const readOnly = { readOnlyHint: true, openWorldHint: false };

  server.registerTool(
    'read_file',
    {
      description: `Read a UTF-8 text file of at most ${MAX_FILE_MIB} MiB.`,
      inputSchema: z.object({ path: pathField }),
      annotations: readOnly,
    },
    (input) => handleCall(input, readText),
  );
  server.registerTool(
    'write_file',
    {
      description: `Create or replace a text file of at most ${MAX_FILE_MIB} MiB, and any folders above it.`,
      inputSchema: withRestoreArguments(
        z.object({
          path: pathField,
          content: z.string().describe('The whole text of the file.'),
          actionId,
        }),
      ),
      annotations: { ...destructive, idempotentHint: true },
    },
    (input, context) =>
      handleWrite(input, async (target) => {
        const options = parseWriteOptions(context, input);
        // A file that is absent, unreadable or over the size limit has no format to preserve.
        const existing = options.isRevert ? undefined : await readBytes(target).catch(() => {});
        const content = preserveFormat(input.content, existing?.toString());
        return writeBytes(target, options.bytes ?? Buffer.from(content), options);
      }),
  );
  server.registerTool(
    'edit_file',
    {
      description:
        'Replace parts of a text file. The edits apply in order, all or none. Use \\n for line breaks: the file keeps its own kind.',
      inputSchema: z.object({
        path: pathField,
        edits: z
          .array(
            z.object({
              oldText: z.string().describe('Text that occurs exactly once in the file.'),
              newText: z.string().describe('What takes its place.'),
            }),
          )
          .min(1)
          .max(MAX_EDITS),
        actionId,
      }),
      annotations: destructive,
    },
    (input, context) =>
      handleWrite(input, async (target) => {
        const { content } = await readText(target);
        const bytes = Buffer.from(applyEdits(input.path, content, input.edits));
        return writeBytes(target, bytes, parseWriteOptions(context));
      }),
  );
  server.registerTool(
    'move_file',
    {
      description:
        'Move or rename one file, and create any folders above its new place. It never overwrites.',
      inputSchema: withRestoreArguments(
        z.object({
          source: pathField,
          destination: pathField.describe("The new path, with the file's name."),
          removeIfEmpty,
          actionId,
        }),
      ),
      annotations: destructive,
    },
    (input, context) =>
      handleWrite({ ...input, path: input.source }, async (source) => {
        checkWritable(input.destination);
        const destination = await boundary.resolvePath(input.destination);
        const options = await parseRemovalOptions(context, input);
        return { destination: destination.name, ...(await moveFile(source, destination, options)) };
      }),
  );
  server.registerTool(
    'delete_file',
    {
      description: 'Delete one file.',
      inputSchema: z.object({ path: pathField, removeIfEmpty, actionId }),
      annotations: destructive,
    },
    (input, context) =>
      handleWrite(input, async (target) => {
        const options = await parseRemovalOptions(context, input);
        return { deleted: true, ...(await deleteFile(target, options)) };
      }),
  );
  server.registerTool(
    'search_files',
    {
      description: `Find files by name, or lines by text, in a folder and all below it. With neither, it lists every file. It gives up to ${MAX_MATCHES} matches, and skips .git, node_modules, links and the content of binary files.`,
      inputSchema: z.object({
        path: pathField.default('.'),
        name: z.string().max(500).optional().describe('A glob, such as "*.md" or "docs/**".'),
        text: z.string().max(1000).optional().describe('Text to find within a line.'),
        regex: z.boolean().optional().describe('Read the text as a JavaScript regular expression.'),
        caseSensitive: z.boolean().optional(),
      }),
      annotations: readOnly,
    },
    (input) => handleCall(input, (target) => searchFiles(target, boundary, input)),
  );
  server.registerTool(
    'verify_file',
    {
      description: 'Check that a file holds exactly some text. The status is "passed" or "failed".',
      inputSchema: z.object({
        path: pathField,
        expected: z.string().describe('The whole text that the file should hold.'),
        actionId,
      }),
      annotations: readOnly,
    },
    (input) => handleCall(input, (target) => verifyContent(target, input.expected)),
  );
  server.registerTool(
    'list_directory',
    {
      description: `List the first ${MAX_ENTRIES} entries of a folder, by default the workspace itself.`,
      inputSchema: z.object({ path: pathField.default('.') }),
      annotations: readOnly,
    },
    (input) => handleCall(input, (target) => listDirectory(target, boundary)),
  );
}
