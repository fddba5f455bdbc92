import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { CircleAlert, CircleCheck, TriangleAlert } from 'lucide-react';
import { Suspense, lazy, useState } from 'react';
import type { EditorProblem } from '../../harness/service/index.ts';
import { queryFor, useData } from '../data/queries.ts';
import { Loading } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';

const JsonEditor = lazy(() => import('../editor/json-editor.tsx'));

function Problems({
  problems,
  onPick,
}: {
  problems: EditorProblem[];
  onPick: (at: EditorProblem) => void;
}) {
  return (
    <ul className="problems" aria-label="Problems">
      {problems.length === 0 && (
        <li className="muted">
          <CircleCheck className="toned" data-tone="good" />
          No problems. Hover over a key for help, or press Ctrl+Space for suggestions.
        </li>
      )}
      {problems.map((problem, index) => (
        <li key={index}>
          {problem.severity === 'error' ? (
            <CircleAlert className="toned" data-tone="bad" aria-label="Error" />
          ) : (
            <TriangleAlert className="toned" data-tone="warn" aria-label="Warning" />
          )}
          <button type="button" className="prose" onClick={() => onPick({ ...problem })}>
            <span className="muted">
              Line {problem.line}, column {problem.column}:{' '}
            </span>
            <Text>{problem.message}</Text>
          </button>
        </li>
      ))}
    </ul>
  );
}

export function ConfigEditor({
  text,
  onChange,
}: {
  text: string;
  onChange: (text: string) => void;
}) {
  const [cursor, setCursor] = useState<EditorProblem>();
  const schema = useData('agents.schema').data;
  const problems = useQuery({
    ...queryFor('agents.check', { text }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  }).data;

  return (
    <>
      <div className="editor-area">
        <Suspense fallback={<Loading />}>
          {schema && (
            <JsonEditor
              label="Agent config"
              text={text}
              schema={schema}
              problems={problems}
              cursor={cursor}
              onChange={onChange}
            />
          )}
        </Suspense>
      </div>
      {problems && <Problems problems={problems} onPick={setCursor} />}
    </>
  );
}
