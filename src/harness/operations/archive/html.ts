// Only a template's literal text is markup. Every interpolated value is escaped.
import { splitEscapedParts } from '../../format/escape.ts';

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

export class Html {
  readonly markup: string;

  constructor(markup: string) {
    this.markup = markup;
  }
}

export type Content = Html | string | number | false | null | undefined | Content[];

function toMarkup(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (Array.isArray(content)) return content.map(toMarkup).join('');
  if (!content && content !== 0) return '';
  return String(content).replace(/[&<>"]/g, (character) => ENTITIES[character] ?? '');
}

export function html(strings: TemplateStringsArray, ...contents: Content[]): Html {
  return new Html(String.raw({ raw: strings }, ...contents.map(toMarkup)));
}

const MAX_TEXT_LENGTH = 20_000;

/** Renders text from a user, a model or a tool, with invisible characters marked. */
export function renderText(value: string): Html {
  const parts = splitEscapedParts(value.slice(0, MAX_TEXT_LENGTH)).map((part) =>
    part.hidden ? html`<mark>${part.text}</mark>` : part.text,
  );
  const excess = value.length - MAX_TEXT_LENGTH;
  return html`${parts}${excess > 0 && html`<i> … ${excess} more characters are in the journal.</i>`}`;
}
