import { memo } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { escapeText } from '../../harness/format/index.ts';

/** Parsing more than this would stall the window. */
const LONGEST_PARSED = 50_000;

/** Links and images stay text. HTML does too, since no plugin parses it. */
const inert: Components = {
  a: ({ children, href }) => (
    <span>
      {children}
      {href && href !== children && <span className="muted"> ({href})</span>}
    </span>
  ),
  img: ({ alt }) => <span className="muted">[image{alt ? `: ${alt}` : ''}]</span>,
};

export const Markdown = memo(function Markdown({ children }: { children: string }) {
  const text = escapeText(children.replaceAll('\r\n', '\n'));
  if (text.length > LONGEST_PARSED) return <div className="prose">{text}</div>;
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={inert}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
