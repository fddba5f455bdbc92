// The descriptors of the harness's own tools. They can access only the calling run.
import type { ToolDescriptor } from './tool.ts';

/** Added to a run's tools when a result is first truncated to an excerpt. */
export const READ_ARTIFACT: ToolDescriptor = {
  name: 'reins.read_artifact',
  version: 'v1',
  description: 'Read a page of a result that was too long to show whole.',
  effect: 'read',
  inputSchema: {
    type: 'object',
    properties: {
      id: { type: 'string', description: "The artifact's id." },
      offset: {
        type: 'integer',
        minimum: 0,
        description: 'The first character to read. Default: 0.',
      },
      find: { type: 'string', description: 'Start where this text next occurs.' },
    },
    required: ['id'],
  },
};

/** Available only if the config's `tools` name it, since a question needs an operator to answer. */
export const ASK_OPERATOR: ToolDescriptor = {
  name: 'reins.ask_operator',
  version: 'v1',
  description:
    'Ask the operator a question, and wait for the answer. A question in plain text ends the run unanswered, so ask with this. Writes need no permission from here.',
  effect: 'read',
  inputSchema: {
    type: 'object',
    properties: {
      question: { type: 'string', minLength: 1, maxLength: 4000 },
      choices: {
        type: 'array',
        items: { type: 'string', minLength: 1, maxLength: 200 },
        maxItems: 12,
        description: 'Answers to pick from. The operator may still write another.',
      },
    },
    required: ['question'],
  },
};

export const isBuiltinTool = (name: string) =>
  name === READ_ARTIFACT.name || name === ASK_OPERATOR.name;
