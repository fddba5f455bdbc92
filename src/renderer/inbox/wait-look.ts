import {
  CirclePause,
  CircleX,
  FileDiff,
  FileWarning,
  FolderX,
  Gauge,
  Hand,
  ListChecks,
  MessageCircleQuestion,
  Repeat,
  TriangleAlert,
} from 'lucide-react';
import { budgetLabels } from '../../harness/format/index.ts';
import type { InboxItem } from '../../harness/service/index.ts';
import type { Look } from '../ui/badge.tsx';

/** The label is the item's heading. */
export function waitLook({ wait, call = '' }: InboxItem): Look {
  if ('budget' in wait)
    return {
      tone: 'warn',
      icon: Gauge,
      label: `Budget reached: ${budgetLabels[wait.budget].toLowerCase()}`,
    };
  switch (wait.reason) {
    case 'approval_required':
      return { tone: 'accent', icon: Hand, label: call };
    case 'unknown_write_outcome':
      return { tone: 'bad', icon: TriangleAlert, label: 'Did this write happen?' };
    case 'damaged':
      return { tone: 'bad', icon: FileWarning, label: 'The journal is damaged' };
    case 'failed':
      return { tone: 'bad', icon: CircleX, label: 'The run failed' };
    case 'paused':
      return { tone: 'neutral', icon: CirclePause, label: 'Paused' };
    case 'input_required':
      return {
        tone: 'accent',
        icon: MessageCircleQuestion,
        label: `${wait.byAgent ? 'The agent' : 'A tool'} has a question`,
      };
    case 'tool_changed':
      return {
        tone: 'warn',
        icon: FileDiff,
        label: wait.after ? 'A tool has changed' : 'A tool is gone',
      };
    case 'directory_unavailable':
      return {
        tone: 'warn',
        icon: FolderX,
        label: wait.replaced ? 'A directory has been replaced' : 'A directory is missing',
      };
    case 'context_overflow':
      return { tone: 'warn', icon: Gauge, label: 'Too long for the model' };
    case 'child_waiting':
      return { tone: 'neutral', icon: CirclePause, label: 'Waiting for another agent' };
    case 'repeating':
      return { tone: 'warn', icon: Repeat, label: 'The agent is repeating itself' };
    case 'solution_artifact_required':
    case 'linked_observed_action_and_verification_required':
    case 'observed_remote_branch_required':
      return { tone: 'warn', icon: ListChecks, label: 'The work is not finished' };
  }
}

/** Whether each word of the filter is in what the item's row says. */
export function matchesWait(item: InboxItem, filter: string): boolean {
  if (!filter) return true;
  const text = [waitLook(item).label, item.call, item.agent, item.goal].join(' ').toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
