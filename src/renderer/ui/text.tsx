import { create } from 'zustand';
import { escapeText, formatAgo, splitEscapedParts } from '../../harness/format/index.ts';

/** Past this, an element for each hidden character would slow the window. */
const MOST_MARKED_PARTS = 2000;

/** Text from a user, a model or a tool, with its hidden characters made visible. */
export function Text({ children }: { children: string }) {
  const parts = splitEscapedParts(children);
  if (parts.length > MOST_MARKED_PARTS) return escapeText(children);
  return parts.map(({ text, hidden }, index) =>
    hidden ? (
      <mark key={index} className="hidden-character" title="A character that is normally invisible">
        {text}
      </mark>
    ) : (
      text
    ),
  );
}

export function Code({ children }: { children: string }) {
  return (
    <pre className="code">
      <Text>{children}</Text>
    </pre>
  );
}

const useNow = create(() => Date.now());
setInterval(() => useNow.setState(Date.now()), 10_000);

export function Ago({ at }: { at: number }) {
  const now = useNow();
  // A run that cannot be read has no times.
  if (at === 0) return <span>unknown</span>;
  return <time title={new Date(at).toLocaleString()}>{formatAgo(at, now)}</time>;
}

export function TimeOfDay({ at }: { at: number }) {
  const date = new Date(at);
  return <time title={date.toLocaleString()}>{date.toTimeString().slice(0, 8)}</time>;
}

export const capitalise = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
