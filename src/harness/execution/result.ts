// Converts a tool's or an operator's reply to a record's result and artifacts.
import type { ArtifactMapping } from '../config/server-config.ts';
import { isExactNumber } from '../util/json-codec/exact-number.ts';
import { type Json, toText, getValueAt } from '../util/json.ts';
import type { Secrets } from '../config/secrets.ts';
import type { ToolReply } from '../config/tool.ts';
import type { Journal } from '../journal/journal.ts';
import type { Result, StoredArtifact } from '../journal/records.ts';
import type { Invocation } from '../journal/report.ts';

const MAX_INLINE_BYTES = 64 * 1024;
const EXCERPT_CHARACTERS = 16 * 1024;

const getMediaType = (value: Json) =>
  typeof value === 'string' ? 'text/plain' : 'application/json';

/** The ids and the status that a mapping names, from the first source that has each. */
function extractLinks(
  mapping: ArtifactMapping,
  output: Json,
  fallback: Json | undefined,
): Partial<StoredArtifact> {
  const readId = (field: string | undefined) => {
    const values = field ? [getValueAt(output, field), getValueAt(fallback, field)] : [];
    const found = values.find(
      (value) =>
        typeof value === 'number' ||
        isExactNumber(value) ||
        (typeof value === 'string' && value !== ''),
    );
    return found === undefined ? undefined : toText(found);
  };
  // A status never comes from the arguments, or the model could verify its own action.
  const status =
    mapping.verificationStatusField && getValueAt(output, mapping.verificationStatusField);
  const found = {
    externalId: readId(mapping.externalIdField),
    subjectExternalId: readId(mapping.subjectExternalIdField),
    subjectArtifactId: readId(mapping.subjectArtifactIdField),
    status: status === 'passed' || status === 'failed' ? status : undefined,
  };
  return Object.fromEntries(Object.entries(found).filter(([, value]) => value));
}

/** Masks the reply, and stores what is too large for a record. A `late` reply never satisfies a contract. */
export async function buildResult(
  { journal, secrets }: { journal: Journal; secrets: Secrets },
  invocation: Invocation,
  reply: ToolReply,
  source: 'tool' | 'operator' | 'late',
): Promise<Result> {
  const artifacts: StoredArtifact[] = [];
  const prefix = source === 'tool' ? invocation.id : `${invocation.id}-${journal.state.seq}`;
  const provenance = source === 'operator' ? 'attested' : 'observed';
  const addArtifact = (
    fields: Pick<StoredArtifact, 'type' | 'mediaType' | 'bytes'> & Partial<StoredArtifact>,
  ) => {
    const id = `${prefix}-a${artifacts.length + 1}`;
    artifacts.push({ id, schemaVersion: 'v1', provenance, ...fields });
    return id;
  };
  let totalBytes = 0;
  /** Returns small content unchanged, and for large content an excerpt that names its artifact. */
  const inlineOrStore = async <T extends Json>(
    value: T,
    mappedFields?: Partial<StoredArtifact>,
  ): Promise<T | string> => {
    const text = toText(value);
    const bytes = Buffer.byteLength(text);
    const fields = { type: 'tool.output', mediaType: getMediaType(value), bytes, ...mappedFields };
    totalBytes += bytes;
    if (bytes <= MAX_INLINE_BYTES) {
      if (mappedFields) addArtifact(fields);
      return value;
    }
    const id = addArtifact({ ...fields, sha256: await journal.putArtifact(Buffer.from(text)) });
    const excerpt = text.slice(0, EXCERPT_CHARACTERS).toWellFormed();
    return `${excerpt}\n[Excerpt: the first ${excerpt.length} of ${text.length} characters. The whole is artifact ${id}: read on with reins_read_artifact.]`;
  };

  const output = secrets.maskAll(reply.output);
  const mapping =
    reply.state === 'succeeded' && source !== 'late'
      ? journal.state.tools.get(invocation.tool)?.artifact
      : undefined;
  const result: Result = {
    output: await inlineOrStore(
      output,
      mapping && {
        type: mapping.artifactType,
        schemaVersion: mapping.artifactSchemaVersion,
        provenance: source === 'operator' ? 'attested' : mapping.artifactProvenance,
        ...extractLinks(mapping, output, source === 'operator' ? invocation.arguments : undefined),
      },
    ),
  };
  if (reply.text) result.text = await inlineOrStore(secrets.mask(reply.text));
  for (const file of reply.files ?? []) {
    const content = secrets.maskBytes(file.bytes);
    totalBytes += content.length;
    addArtifact({
      type: 'tool.file',
      mediaType: secrets.mask(file.mediaType),
      bytes: content.length,
      sha256: await journal.putArtifact(content),
    });
  }
  result.bytes = totalBytes;
  if (artifacts.length > 0) result.artifacts = artifacts;
  return result;
}
