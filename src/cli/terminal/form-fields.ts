import { parseJson, toText } from '../../harness/runtime/entries/config.ts';
import { type Field, type Json, escapeLine } from '../../harness/format/index.ts';

/** What the field takes and what it is for, on one line. */
export function fieldText({ required, schema, options }: Field): string {
  const values = options.map(({ value }) => JSON.stringify(value)).join(' | ');
  const kind = toText(schema.format ?? schema.type ?? 'JSON');
  const terms = [
    values && schema.type === 'array' ? `array of ${values}` : values || kind,
    required ? 'required' : 'optional',
    schema.default !== undefined && `default ${JSON.stringify(schema.default)}`,
    schema.description && toText(schema.description),
  ];
  return escapeLine(terms.filter((term) => typeof term === 'string' && term).join(' · '));
}

/** What typed text means for a field: itself if the field takes text, and otherwise JSON. */
export function typedValue({ name, schema }: Field, text: string): Json {
  if (schema.type === 'string') return text;
  try {
    return parseJson(text, name);
  } catch {
    // The schema then says what kind of value it wants.
    return text;
  }
}
