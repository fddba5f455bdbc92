import type { ReactNode } from 'react';

export function ScreenHeader({ title, children }: { title: ReactNode; children?: ReactNode }) {
  return (
    <header className="screen-header">
      <h1>{title}</h1>
      {children && <div className="actions end">{children}</div>}
    </header>
  );
}

/** As a `ref`. */
export const bringIntoView = (element: HTMLElement | null) =>
  element?.scrollIntoView({ block: 'nearest' });

interface RowProps {
  selected: boolean;
  onSelect: () => void;
  icon: ReactNode;
  title: ReactNode;
  children: ReactNode;
}

/** A row in the list of a split screen. */
export function ListRow({ selected, onSelect, icon, title, children }: RowProps) {
  return (
    <li ref={selected ? bringIntoView : undefined}>
      <button type="button" className="list-row" aria-current={selected} onClick={onSelect}>
        {icon}
        <span className="list-row-title clip">{title}</span>
        <span className="list-row-note muted">{children}</span>
      </button>
    </li>
  );
}
