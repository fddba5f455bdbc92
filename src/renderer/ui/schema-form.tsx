// The controls of a form that is made from a JSON Schema. The harness checks the values against that.
import './schema-form.css';
import type { ReactNode } from 'react';
import {
  type Field as FormField,
  type Json,
  type JsonObject,
  escapeLine,
  getFieldTitle,
  parseNumber,
} from '../../harness/format/index.ts';
import { Field, formText } from './form.tsx';
import { Text } from './text.tsx';
import { jsonOrText } from './values.tsx';

const INPUT_TYPES = new Map<Json | undefined, string>([
  ['email', 'email'],
  ['uri', 'url'],
  ['date', 'date'],
]);

const textOf = (value: Json | undefined) => (typeof value === 'string' ? value : undefined);
const numberOf = (value: Json | undefined) => (typeof value === 'number' ? value : undefined);

/** Controls are named by position: a name such as "submit" would shadow the form's own members. */
export const controlName = (index: number) => `field-${index}`;

const isTextList = ({ type, items }: JsonObject) =>
  type === 'array' && (items as JsonObject | undefined)?.type === 'string';

interface ControlProps {
  field: FormField;
  name: string;
  label: ReactNode;
  /** What it starts with, in place of the schema's default. */
  value?: Json;
}

export function Control({ field, name, label, value: given }: ControlProps) {
  const { schema, options, required } = field;
  const preset = given ?? schema.default;
  if (options.length > 0 && schema.type === 'array') {
    return (
      <fieldset className="tick-list">
        <legend className="label">{label}</legend>
        {options.map((option, index) => (
          <label key={index}>
            <input
              type="checkbox"
              name={name}
              value={index}
              defaultChecked={Array.isArray(preset) && preset.includes(option.value)}
            />
            <Text>{option.label}</Text>
          </label>
        ))}
      </fieldset>
    );
  }
  if (isTextList(schema)) {
    return (
      <Field label={label}>
        <textarea
          name={name}
          required={required}
          placeholder="One on each line"
          defaultValue={[preset].flat().map(textOf).join('\n')}
        />
      </Field>
    );
  }
  const chosen = options.findIndex(({ value }) => value === preset);
  const isNumber = schema.type === 'number' || schema.type === 'integer';
  return (
    <Field label={label}>
      {options.length > 0 ? (
        <select name={name} required={required} defaultValue={chosen < 0 ? '' : chosen}>
          <option value="">Choose…</option>
          {options.map((option, index) => (
            <option key={index} value={index}>
              {escapeLine(option.label)}
            </option>
          ))}
        </select>
      ) : (
        <input
          name={name}
          required={required}
          type={isNumber ? 'number' : (INPUT_TYPES.get(schema.format) ?? 'text')}
          step={schema.type === 'number' ? 'any' : undefined}
          min={numberOf(schema.minimum)}
          max={numberOf(schema.maximum)}
          placeholder={schema.format === 'date-time' ? '2030-01-31T09:00:00Z' : undefined}
          defaultValue={textOf(preset) ?? (preset === undefined ? '' : JSON.stringify(preset))}
        />
      )}
    </Field>
  );
}

/** Undefined for a field that was left empty. */
function valueOf({ schema, options }: FormField, form: FormData, name: string): Json | undefined {
  if (options.length > 0 && schema.type === 'array') {
    const ticked = form.getAll(name).map(Number);
    return options.filter((_, index) => ticked.includes(index)).map(({ value }) => value);
  }
  const text = formText(form, name);
  // An emptied list must not bring back its default.
  if (text === '') return isTextList(schema) && schema.default ? [] : undefined;
  if (options.length > 0) return options[Number(text)]?.value;
  if (isTextList(schema)) return text.split(/\r?\n/).filter((line) => line.trim());
  if (schema.type === 'number' || schema.type === 'integer') return parseNumber(text);
  return schema.type === 'string' ? text : jsonOrText(text);
}

export function contentOf(fields: FormField[], form: FormData): JsonObject {
  return Object.fromEntries(
    fields.flatMap((field, index) => {
      const value = valueOf(field, form, controlName(index));
      // With no box ticked an optional list is left out, unless that would bring back its default.
      const optional = !field.required && field.schema.default === undefined;
      const empty = value === undefined || (optional && Array.isArray(value) && value.length === 0);
      return empty ? [] : [[field.name, value]];
    }),
  );
}

export function labelOf(field: Omit<FormField, 'options'>): string {
  const title = `${getFieldTitle(field)}${field.required ? '' : ' (optional)'}`;
  return [title, textOf(field.schema.description)].filter(Boolean).join(' · ');
}
