// Fills in a tool's form, a field at a time.
import {
  type Field,
  type Json,
  type JsonObject,
  escapeLine,
  listFormFields,
} from '../../harness/format/index.ts';
import { findSchemaViolation, toText } from '../../harness/runtime/entries/config.ts';
import type { Answer } from '../../harness/runtime/index.ts';
import type { Question } from '../../harness/runtime/entries/runs.ts';
import { printError, printNote } from '../output.ts';
import { typedValue } from './form-fields.ts';
import { argumentsText } from './invocation-text.ts';
import { section } from './layout.ts';
import { LEAVE, askText, choose, chooseSome } from './questions.ts';

/** Undefined leaves the field out. */
async function askValue(field: Field, signal?: AbortSignal): Promise<Json | undefined> {
  const { name, required, schema, options } = field;
  const preset = schema.default;
  const hint = preset === undefined ? !required && 'optional' : `default ${toText(preset)}`;
  const message = escapeLine(`${toText(schema.title ?? name)}${hint ? ` (${hint})` : ''}:`);
  const choices = options.map(({ label, value }) => ({ name: escapeLine(label), value }));
  if (choices.length === 0) {
    const text = await askText(message, signal);
    return text === undefined ? preset : typedValue(field, text);
  }
  if (schema.type === 'array') {
    const checked = (value: Json) => [preset].flat().includes(value);
    const boxes = choices.map((choice) => ({ ...choice, checked: checked(choice.value) }));
    const chosen = await chooseSome(message, boxes, signal);
    return chosen.length > 0 || required || preset !== undefined ? chosen : undefined;
  }
  const numbered = choices.map((choice, index) => ({
    ...choice,
    key: String(index + 1),
    value: String(index),
  }));
  const skip = hint ? [{ key: 's', name: 'Skip', value: 'skip' }] : [];
  const chosen = await choose(message, [...numbered, ...skip], signal);
  return chosen === 'skip' ? preset : choices[Number(chosen)]?.value;
}

async function askField(field: Field, signal?: AbortSignal): Promise<Json | undefined> {
  const { name, required, schema } = field;
  const alone = {
    type: 'object',
    properties: { [name]: schema },
    required: required ? [name] : [],
  };
  for (;;) {
    const value = await askValue(field, signal);
    const fault = findSchemaViolation(
      alone,
      value === undefined ? {} : { [name]: value },
      'the answer',
    );
    if (!fault) return value;
    printError(fault);
  }
}

/** Undefined leaves the question open. Nothing is sent before the operator has seen the whole answer. */
export async function askForm(
  invocationId: string,
  question: Question,
  signal?: AbortSignal,
): Promise<Answer | undefined> {
  const fields = listFormFields(question);
  let content: JsonObject | undefined = fields.length === 0 ? {} : undefined;
  for (;;) {
    const choice = await choose(
      content ? 'Send this answer?' : 'Answer the tool?',
      [
        ...(content ? [{ key: 'a', name: 'Accept and send', value: 'send' }] : []),
        ...(fields.length > 0 ? [{ key: 'f', name: 'Fill in the form', value: 'fill' }] : []),
        { key: 'd', name: 'Decline', value: 'decline' },
        LEAVE,
      ],
      signal,
    );
    if (choice === 'leave') return undefined;
    if (choice === 'decline') return { type: 'input', invocationId };
    if (choice === 'send') return { type: 'input', invocationId, content };
    const entries: [string, Json][] = [];
    for (const field of fields) {
      const value = await askField(field, signal);
      if (value !== undefined) entries.push([field.name, value]);
    }
    content = Object.fromEntries(entries);
    printNote(`\n${section('Your answer', argumentsText(content))}\n`);
  }
}
