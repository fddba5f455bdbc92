import { editor } from 'monaco-editor/editor';
import { type KeyboardEvent, useEffect, useRef, useState } from 'react';
import { splitEscapedParts } from '../../harness/format/index.ts';
import { useGuardHold } from '../ui/decision-guard.tsx';
import { type DiffLayout, createDiffEditor, retire } from './monaco.ts';

/**
 * It has no width, and comes before the name of each hidden character. As it is hidden itself, no
 * text can pass for such a name, and two texts that differ still differ once they are spelled out.
 */
const MARK = '\u2060';
const MOST_MARKED = 2000;
/** The inline view renders every deleted line, whereas the side-by-side view is virtualized. */
const MAX_INLINE_DELETED_LINES = 1000;

function selectLayout(before: string | null, after: string | null): DiffLayout {
  const remainingLines = new Set(after?.split('\n'));
  const deletedLines = before?.split('\n').filter((line) => !remainingLines.has(line)) ?? [];
  if (deletedLines.length > MAX_INLINE_DELETED_LINES) return 'side-by-side';
  return before === null || after === null ? 'inline' : 'responsive';
}

function modelOf(text: string): editor.ITextModel {
  const parts = splitEscapedParts(text).map((part) =>
    part.hidden ? `${MARK}<${part.text}>` : part.text,
  );
  const model = editor.createModel(parts.join(''), 'plaintext');
  const names = model.findMatches(`${MARK}<[^>]+>`, false, true, true, null, false, MOST_MARKED);
  model.deltaDecorations(
    [],
    names.map(({ range }) => ({
      range,
      options: { inlineClassName: 'spelled-character' },
    })),
  );
  return model;
}

/** Nothing can be typed here, so a letter is one of the window's shortcuts. */
function passOn(event: KeyboardEvent): void {
  if (event.key.length > 1 || event.ctrlKey || event.metaKey || event.altKey) return;
  if ((event.target as Element).closest('.find-widget')) return;
  event.preventDefault();
  event.stopPropagation();
  (event.target as HTMLElement).blur();
  document.body.dispatchEvent(new window.KeyboardEvent('keydown', event.nativeEvent));
}

export interface DiffProps {
  label: string;
  /** Null if there is no such file on that side. */
  before: string | null;
  after: string | null;
}

/** Import this lazily: it brings Monaco with it. */
export default function DiffEditor({ label, before, after }: DiffProps) {
  const host = useRef<HTMLDivElement>(null);
  const [compared, setCompared] = useState<Omit<DiffProps, 'label'>>();
  useGuardHold(compared?.before !== before || compared.after !== after);
  useEffect(() => {
    const element = document.createElement('div');
    host.current?.replaceChildren(element);
    const created = createDiffEditor(element, label, selectLayout(before, after));
    const models = { original: modelOf(before ?? ''), modified: modelOf(after ?? '') };
    const listener = created.onDidUpdateDiff(() => {
      if (created.getLineChanges()) setCompared({ before, after });
    });
    created.setModel(models);
    return () => {
      listener.dispose();
      // The key press that leaves the card does not wait for this.
      requestIdleCallback(() => {
        created.dispose();
        Object.values(models).forEach(retire);
      });
    };
  }, [label, before, after]);
  return <div ref={host} className="diff-host" onKeyDownCapture={passOn} />;
}
