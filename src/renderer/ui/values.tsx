import type { ReactNode } from 'react';
import {
  type Json,
  isExactNumber,
  parseJsonText,
  stringifyJson,
} from '../../harness/format/index.ts';
import { textFieldsOf } from './text-fields.ts';
import { Code, Text } from './text.tsx';

export const prettyJson = (value: unknown) => stringifyJson(value, 2);

export function jsonOrText(text: string): Json {
  try {
    return parseJsonText(text);
  } catch {
    return text;
  }
}

/** Arguments or a result, whole: an object field by field, and text as it would be written. */
export function Values({ value }: { value: Json }) {
  if (typeof value === 'string') return <Code>{value}</Code>;
  if (typeof value !== 'object' || value === null || Array.isArray(value) || isExactNumber(value))
    return <Code>{prettyJson(value)}</Code>;
  if (Object.keys(value).length === 0) return <p className="muted">None</p>;
  const rows = textFieldsOf(value)?.map(({ label, text }) => [label, text] as const);
  return (
    <dl className="values">
      {(rows ?? Object.entries(value)).map(([name, field], index) => (
        <div key={index}>
          <dt>
            <Text>{name}</Text>
          </dt>
          <dd data-literal={typeof field !== 'string' || undefined}>
            {field === '' ? (
              <i className="muted">empty text</i>
            ) : (
              <Text>{typeof field === 'string' ? field : prettyJson(field)}</Text>
            )}
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Labelled facts. One without a value is left out. */
export function Facts({ children }: { children: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(children)
        .filter(([, value]) => Boolean(value))
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{typeof value === 'string' ? <Text>{value}</Text> : value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="section" aria-label={title}>
      <h3 className="label">{title}</h3>
      {children}
    </section>
  );
}
