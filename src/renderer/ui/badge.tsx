import {
  Ban,
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleX,
  Clock,
  Eye,
  FileWarning,
  LoaderCircle,
  type LucideIcon,
  PenLine,
  TriangleAlert,
  Unplug,
} from 'lucide-react';
import type {
  Invocation,
  InvocationState,
  RunRow,
  RunStatus,
} from '../../harness/service/index.ts';
import { invocationStateLabels, runStateLabels } from '../../harness/format/index.ts';
import type { Tone } from './states.tsx';

export interface Look {
  tone: Tone;
  icon: LucideIcon;
  label: string;
}

const LOOKS: Record<RunStatus | InvocationState, Omit<Look, 'label'>> = {
  queued: { tone: 'neutral', icon: CircleDashed },
  pending: { tone: 'neutral', icon: CircleDashed },
  running: { tone: 'accent', icon: LoaderCircle },
  waiting: { tone: 'warn', icon: Clock },
  awaiting_approval: { tone: 'warn', icon: Clock },
  succeeded: { tone: 'good', icon: CircleCheck },
  failed: { tone: 'bad', icon: CircleX },
  rejected: { tone: 'bad', icon: Ban },
  cancelled: { tone: 'neutral', icon: Ban },
  unknown: { tone: 'bad', icon: TriangleAlert },
  interrupted: { tone: 'warn', icon: Unplug },
};

export const effectLooks = {
  read: { tone: 'neutral', icon: Eye, label: 'Read' },
  write: { tone: 'warn', icon: PenLine, label: 'Write' },
} as const;

export function runLook(run: Pick<RunRow, 'state' | 'reason' | 'interrupted'>): Look {
  if (run.reason === 'damaged') return { tone: 'bad', icon: FileWarning, label: 'Damaged' };
  if (run.reason === 'unreadable') return { tone: 'bad', icon: FileWarning, label: 'Unreadable' };
  if (run.interrupted) return { ...LOOKS.interrupted, label: invocationStateLabels.interrupted };
  if (run.reason === 'paused') return { tone: 'neutral', icon: CirclePause, label: 'Paused' };
  return { ...LOOKS[run.state], label: runStateLabels[run.state] };
}

export function invocationLook({
  state,
  sentAt,
  checkFailed,
}: Pick<Invocation, 'state' | 'sentAt' | 'checkFailed'>): Look {
  if (state === 'succeeded' && checkFailed) return { ...LOOKS.failed, label: 'Check failed' };
  if (state === 'pending' && sentAt !== undefined) return { ...LOOKS.running, label: 'Sent' };
  return { ...LOOKS[state], label: invocationStateLabels[state] };
}

export function Badge({ tone, icon: Icon, label }: Look) {
  return (
    <span className="badge" data-tone={tone}>
      <Icon className={Icon === LoaderCircle ? 'spin' : undefined} />
      {label}
    </span>
  );
}
