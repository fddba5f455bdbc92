import { ShieldCheck } from 'lucide-react';
import { formatCount } from '../../harness/format/index.ts';
import type { ArchiveView } from '../../harness/service/index.ts';
import { Path } from '../ui/path.tsx';
import { Notice } from '../ui/states.tsx';
import { Facts, Section } from '../ui/values.tsx';

export function ArchiveNotice({ archive: { records, reportCheckedBy } }: { archive: ArchiveView }) {
  const report =
    reportCheckedBy === 'checksum'
      ? ' Another version of Reins wrote its report, which was only compared with its checksum.'
      : '';
  return (
    <Notice
      tone="good"
      icon={ShieldCheck}
      title="Verified archive, read-only"
      text={`Its ${formatCount(records, 'record')} and every file match their hashes. It is not signed: to know that it is the one you were sent, compare its last hash with the one that the sender gets from opening it or from "reins verify".${report}`}
    />
  );
}

export function ArchiveFacts({ archive }: { archive: ArchiveView }) {
  return (
    <Section title="Archive">
      <Facts>
        {{
          File: <Path>{archive.file}</Path>,
          Exported: `${new Date(archive.exportedAt).toLocaleString()} by ${archive.exportedBy}`,
          'Last hash': <code>{archive.lastHash}</code>,
        }}
      </Facts>
    </Section>
  );
}
