import './mentions.css';
import { formatCount } from '../../harness/format/index.ts';
import type { ListItem } from '../../harness/service/index.ts';
import { Text } from './text.tsx';
import { Section } from './values.tsx';

interface Props {
  title: string;
  rows: ListItem[];
  /** If there are more than the rows. */
  total?: number;
}

/** The calls or runs that an action is about to touch. Nothing, if there are none. */
export function Mentions({ title, rows, total = rows.length }: Props) {
  if (total === 0) return null;
  return (
    <Section title={title}>
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- The keyboard must be able to scroll it. */}
      <ul className="mentions" tabIndex={0}>
        {rows.map((row, index) => (
          <li key={index}>
            <span className="prose">
              <Text>{row.title}</Text>
            </span>
            <span className="muted small prose">
              <Text>{row.note}</Text>
            </span>
          </li>
        ))}
        {total > rows.length && (
          <li className="muted">and {formatCount(total - rows.length)} more</li>
        )}
      </ul>
    </Section>
  );
}
