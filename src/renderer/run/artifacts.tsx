import { BadgeCheck, Download, Eye, FolderOpen, Package, Sparkles, UserCheck } from 'lucide-react';
import { useState } from 'react';
import { formatBytes } from '../../harness/format/index.ts';
import type { ArtifactContent, ArtifactRow } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { useData } from '../data/queries.ts';
import { useSaveAs } from '../data/run-actions.ts';
import { reportError } from '../shell/toasts.tsx';
import { Badge, type Look } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Code, Text } from '../ui/text.tsx';
import { useIsShared } from './elsewhere.tsx';
import { Facts, Values, jsonOrText } from '../ui/values.tsx';

const PAGE = 50;
const MOST_OPEN_AT_FIRST = 5;

const PROVENANCE: Record<ArtifactRow['provenance'], Look & { meaning: string }> = {
  model: {
    tone: 'neutral',
    icon: Sparkles,
    label: 'Model',
    meaning: "The model's own words, unchecked",
  },
  observed: { tone: 'accent', icon: Eye, label: 'Observed', meaning: 'Reported by a tool' },
  verified: {
    tone: 'good',
    icon: BadgeCheck,
    label: 'Verified',
    meaning: 'Reported by a tool that the config trusts to check',
  },
  attested: {
    tone: 'warn',
    icon: UserCheck,
    label: 'Attested',
    meaning: 'An operator said that the write happened',
  },
};

function Preview({ artifact, content }: { artifact: ArtifactRow; content: ArtifactContent }) {
  switch (content.kind) {
    case 'binary':
      return <p className="muted">There is no preview for this kind of content.</p>;
    case 'image':
      return <img className="preview" src={content.dataUrl} alt={artifact.type} />;
    case 'text':
      if (content.cut) return <Code>{`${content.text}\n… (only the start is shown)`}</Code>;
      if (artifact.mediaType === 'text/markdown') return <Markdown>{content.text}</Markdown>;
      return (
        <Values
          value={artifact.mediaType.includes('json') ? jsonOrText(content.text) : content.text}
        />
      );
  }
}

function Content({ runId, artifact }: { runId: string; artifact: ArtifactRow }) {
  const request = { runId, artifactId: artifact.id };
  const saving = useSaveAs(() => call('run.saveArtifact', request));
  const archived = useData('run.get', { runId }).data?.archive;
  const isShared = useIsShared();
  const reveal = () => void call('run.revealArtifact', request).catch(reportError);
  return (
    <>
      <Loaded query={useData('run.artifact', request)}>
        {(content) => <Preview artifact={artifact} content={content} />}
      </Loaded>
      <Facts>
        {{
          Source: PROVENANCE[artifact.provenance].meaning,
          Check: artifact.status,
          About: artifact.externalId ?? artifact.subjectExternalId ?? artifact.subjectArtifactId,
          'SHA-256': artifact.sha256 && <code>{artifact.sha256}</code>,
        }}
      </Facts>
      {!archived && (
        <div className="actions">
          <Button icon={Download} {...saving}>
            Save as…
          </Button>
          {!isShared && (
            <Button kind="quiet" icon={FolderOpen} onPress={reveal}>
              Show in folder
            </Button>
          )}
        </div>
      )}
    </>
  );
}

function ArtifactPage({ runId, page, open }: { runId: string; page: number; open: boolean }) {
  return (
    <Loaded query={useData('run.artifacts', { runId, offset: page * PAGE, limit: PAGE })}>
      {(artifacts) =>
        artifacts.map((artifact) => (
          <Disclosure
            key={artifact.id}
            boxed
            startsOpen={open}
            summary={
              <>
                <span className="grow">
                  <span className="clip strong">
                    <Text>{artifact.type}</Text>
                  </span>
                  <span className="clip muted small">
                    Step {artifact.step} · {artifact.call ?? "The agent's answer"} ·{' '}
                    {formatBytes(artifact.bytes)}
                  </span>
                </span>
                <Badge {...PROVENANCE[artifact.provenance]} />
              </>
            }
          >
            <Content runId={runId} artifact={artifact} />
          </Disclosure>
        ))
      }
    </Loaded>
  );
}

export function Artifacts({ runId, count }: { runId: string; count: number }) {
  const [pages, setPages] = useState(1);
  if (count === 0) {
    return (
      <Empty
        icon={Package}
        title="No artifacts"
        text="The agent's answer and the results that its config keeps appear here, each with where it came from."
      />
    );
  }
  return (
    <div className="page">
      {Array.from({ length: pages }, (_, page) => (
        <ArtifactPage key={page} runId={runId} page={page} open={count <= MOST_OPEN_AT_FIRST} />
      ))}
      {pages * PAGE < count && <Button onPress={() => setPages(pages + 1)}>Show more</Button>}
    </div>
  );
}
