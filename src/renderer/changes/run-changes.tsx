import './run-changes.css';
import { FileDiff, Undo2 } from 'lucide-react';
import { useEffect, useState } from 'react';
import type { FileChange, Reverted, RunChanges, RunView } from '../../harness/service/index.ts';
import { describeFile, describeFiles, formatCount } from '../../harness/format/index.ts';
import { call } from '../data/bridge.ts';
import { applyChange, useFreshData } from '../data/queries.ts';
import { useSubmit } from '../data/submit.ts';
import { withSecrets } from '../shell/secrets.tsx';
import { toast } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Mentions } from '../ui/mentions.tsx';
import { Empty, Loaded, Notice } from '../ui/states.tsx';
import { FileRow } from './file-row.tsx';

const PAGE = 100;
/** Each open file is an editor. */
const MOST_OPEN_AT_FIRST = 6;

const MOST_NAMED = 3;

const UNDOING: Record<FileChange['kind'], string> = {
  new: 'Is deleted',
  changed: 'Gets its old content',
  deleted: 'Is restored',
  moved: 'Goes back as it was',
};

function announce({ run, reverted, refused }: Reverted): void {
  const done = formatCount(reverted.length + refused.length, 'file');
  if (refused.length === 0)
    return toast({ tone: 'good', text: `Reverted ${done}`, runId: run?.id });
  const named = refused.slice(0, MOST_NAMED).map(({ path, why }) => `${path}: ${why}`);
  const text = [`Reverted ${reverted.length} of ${done}.`, ...named].join('\n');
  toast({ tone: 'bad', text, runId: run?.id });
}

interface DialogProps {
  runId: string;
  files: FileChange[];
  close: (result?: Reverted) => void;
}

function RevertDialog({ runId, files, close }: DialogProps) {
  const revert = useSubmit(
    () =>
      withSecrets(() => call('changes.revert', { runId, files: files.map(({ path }) => path) })),
    async (result) => {
      if (!result) return;
      await applyChange({ type: 'run', runId });
      announce(result);
      close(result);
    },
  );
  const action = `Revert ${formatCount(files.length, 'file')}`;
  return (
    <FormDialog
      wide
      title={`${action}?`}
      description="Each goes back to how it was before the run, in a write that is recorded under your name. A file that has changed since is left alone."
      submit={action}
      {...revert}
      onCancel={() => revert.busy || close()}
    >
      <Mentions
        title="What happens"
        rows={files.map((file) => ({
          id: file.path,
          title: describeFile(file),
          note: UNDOING[file.kind],
        }))}
      />
    </FormDialog>
  );
}

function Files({ view: { run, archive }, changes }: { view: RunView; changes: RunChanges }) {
  const { files, unlisted, whyNotRevert } = changes;
  const [shown, setShown] = useState(PAGE);
  const [chosen, setChosen] = useState<FileChange[]>();
  const [refusals, setRefusals] = useState(new Map<string, string>());
  const left = files.filter((file) => !file.revertedBy && !file.whyNotRevert);
  const mayRevert = !archive && !whyNotRevert;
  const close = (result?: Reverted) => {
    setChosen(undefined);
    if (result) setRefusals(new Map(result.refused.map(({ path, why }) => [path, why])));
  };
  return (
    <div className="page run-changes">
      <div className="actions">
        <p className="strong grow">
          {files.length > 0 ? describeFiles(files) : 'No change can be shown.'}
        </p>
        {mayRevert && left.length > 0 && (
          <Button icon={Undo2} onPress={() => setChosen(left)}>
            Revert all
          </Button>
        )}
      </div>
      {archive && (
        <p className="muted">
          This is what the run did. An archive does not say what was undone afterwards.
        </p>
      )}
      {!archive && whyNotRevert && left.length > 0 && (
        <Notice tone="neutral" text={`Nothing can be reverted yet. ${whyNotRevert}`} />
      )}
      <Mentions
        title="Writes that are not part of this"
        total={unlisted.length}
        rows={unlisted
          .slice(0, PAGE)
          .map(({ invocationId: id, call: title, why: note }) => ({ id, title, note }))}
      />
      <ul className="section" aria-label="Files">
        {files.flatMap((file, index) =>
          index < shown || refusals.has(file.path) ? (
            <FileRow
              key={`${file.revertedBy} ${file.path}`}
              runId={run.id}
              file={archive ? { ...file, whyNotRevert: undefined } : file}
              startsOpen={!file.revertedBy && files.length <= MOST_OPEN_AT_FIRST}
              refusal={refusals.get(file.path)}
              onRevert={
                mayRevert
                  ? () =>
                      setChosen(
                        left.filter(
                          (other) => other === file || file.revertsWith?.includes(other.path),
                        ),
                      )
                  : undefined
              }
            />
          ) : (
            []
          ),
        )}
      </ul>
      {shown < files.length && <Button onPress={() => setShown(shown + PAGE)}>Show more</Button>}
      {chosen && <RevertDialog runId={run.id} files={chosen} close={close} />}
    </div>
  );
}

/** What the run's writes add up to, and the way back. */
export function ChangesTab({ view }: { view: RunView }) {
  // Refetched on each visit and window focus: another run's revert emits no change event for this run.
  const query = useFreshData('changes.list', { runId: view.run.id });
  const { refetch } = query;
  useEffect(() => {
    const handleFocus = () => void refetch({ cancelRefetch: false });
    window.addEventListener('focus', handleFocus);
    return () => window.removeEventListener('focus', handleFocus);
  }, [refetch]);
  return (
    <Loaded query={query}>
      {(changes) =>
        changes.files.length + changes.unlisted.length > 0 ? (
          <Files view={view} changes={changes} />
        ) : (
          <Empty
            icon={FileDiff}
            title="No changes"
            text={
              view.archive
                ? 'The run changed no file.'
                : 'Each file that the run changes appears here with its diff, and can be reverted once the run has ended.'
            }
          />
        )
      }
    </Loaded>
  );
}
