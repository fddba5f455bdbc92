import { ASK_OPERATOR, READ_ARTIFACT } from '../config/builtin-tools.ts';
import type { Journal } from '../journal/journal.ts';
import { type JsonObject, toText } from '../util/json.ts';
import type { ToolCall, ToolOutcome } from '../config/tool.ts';

const PAGE_CHARACTERS = 16_000;

async function readArtifact({ arguments: args }: ToolCall, journal: Journal): Promise<ToolOutcome> {
  const artifact = journal.state.artifacts.find(({ id }) => id === args.id);
  if (!artifact) return { state: 'failed', output: 'The run has no such artifact.' };
  if (artifact.type === 'tool.file' && !artifact.mediaType.startsWith('text/')) {
    return { state: 'failed', output: `The artifact is ${artifact.mediaType}, not text.` };
  }
  const text = artifact.sha256
    ? String(await journal.getArtifact(artifact.sha256))
    : toText(artifact.content ?? null);
  const start = text.indexOf(toText(args.find ?? ''), Number(args.offset ?? 0));
  if (start === -1)
    return { state: 'failed', output: 'The text does not occur from that offset on.' };
  const page = text.slice(start, start + PAGE_CHARACTERS).toWellFormed();
  return {
    state: 'succeeded',
    output: `${page}\n[Characters ${start} to ${start + page.length} of ${text.length}.]`,
  };
}

function buildAnswerForm(choices: string[]): JsonObject {
  const toField = (title: string) => ({ type: 'string', title, minLength: 1 });
  if (choices.length === 0)
    return { type: 'object', properties: { answer: toField('Answer') }, required: ['answer'] };
  const choice = { type: 'string', title: 'Choice', enum: choices };
  return { type: 'object', properties: { choice, answer: toField('In your own words') } };
}

async function askOperator({ arguments: args, ask }: ToolCall): Promise<ToolOutcome> {
  const { question, choices } = args as { question: string; choices?: string[] };
  const answer = await ask({ message: question, schema: buildAnswerForm([...new Set(choices)]) });
  return answer.action === 'accept' && Object.keys(answer.content).length > 0
    ? { state: 'succeeded', output: answer.content }
    : { state: 'succeeded', output: 'The operator chose not to answer.' };
}

export const BUILTIN_TOOLS = new Map([
  [READ_ARTIFACT.name, readArtifact],
  [ASK_OPERATOR.name, askOperator],
]);
