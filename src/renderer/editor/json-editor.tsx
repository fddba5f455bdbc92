import { MarkerSeverity, editor } from 'monaco-editor/editor';
import { useEffect, useEffectEvent, useRef } from 'react';
import type { EditorProblem } from '../../harness/service/index.ts';
import { createEditor, retire } from './monaco.ts';

interface Props {
  label: string;
  text: string;
  schema: object;
  /** Whether the editor itself marks what breaks the schema. */
  validate?: boolean;
  problems?: EditorProblem[];
  /** The cursor goes here whenever this is a new object. */
  cursor?: Pick<EditorProblem, 'line' | 'column'>;
  onChange: (text: string) => void;
}

/** Import this lazily: it brings Monaco with it. */
export default function JsonEditor(props: Props) {
  const { label, text, schema, validate = false, problems, cursor, onChange } = props;
  const host = useRef<HTMLDivElement>(null);
  const instance = useRef<editor.IStandaloneCodeEditor>(null);
  const changed = useEffectEvent(onChange);

  useEffect(() => {
    const created = createEditor(host.current as HTMLElement, { label, schema, validate });
    // A flush is text that came from outside, and no edit.
    created.onDidChangeModelContent(({ isFlush }) => isFlush || changed(created.getValue()));
    instance.current = created;
    return () => {
      retire(created.getModel());
      created.dispose();
    };
  }, [label, schema, validate]);

  useEffect(() => {
    if (instance.current?.getValue() !== text) instance.current?.setValue(text);
  }, [text, label, schema]);

  useEffect(() => {
    const model = instance.current?.getModel();
    if (!model) return;
    const markers = problems?.map(({ message, severity, line, column, length }) => {
      const end = model.getPositionAt(model.getOffsetAt({ lineNumber: line, column }) + length);
      return {
        message,
        severity: severity === 'error' ? MarkerSeverity.Error : MarkerSeverity.Warning,
        startLineNumber: line,
        startColumn: column,
        endLineNumber: end.lineNumber,
        endColumn: end.column,
      };
    });
    editor.setModelMarkers(model, 'reins', markers ?? []);
  }, [problems]);

  useEffect(() => {
    if (!cursor) return;
    instance.current?.setPosition({ lineNumber: cursor.line, column: cursor.column });
    instance.current?.revealLineInCenterIfOutsideViewport(cursor.line);
    instance.current?.focus();
  }, [cursor]);

  return <div ref={host} style={{ position: 'absolute', inset: 0 }} />;
}
