import type { InterruptedRequest, Note } from '../journal/report.ts';
import { formatBudget, formatCount, formatDuration } from './units.ts';

const INTERRUPTION_LABELS: Record<InterruptedRequest['cause'], string> = {
  stopped: 'Reply stopped',
  budget: 'Reply stopped at a budget',
  failed: 'Request failed',
  lost: 'Request with no recorded outcome',
};

/** "Reply stopped · 1,200 tokens, estimated · about $0.02 · not run: files.write". */
export function describeInterruption({
  cause,
  usage,
  tools,
}: Pick<InterruptedRequest, 'cause' | 'usage' | 'tools'>): string {
  const { inputTokens, outputTokens, estimated, costUsd, estimatedCostUsd } = usage;
  return [
    INTERRUPTION_LABELS[cause],
    `${formatCount(inputTokens + outputTokens, 'token')}${estimated ? ', estimated' : ''}`,
    costUsd && formatBudget('costUsd', costUsd),
    estimatedCostUsd && `about ${formatBudget('costUsd', estimatedCostUsd)}`,
    tools && `not run: ${tools.join(', ')}`,
  ]
    .filter(Boolean)
    .join(' · ');
}

/** A sentence for a record that changes how a run continues. */
export function describeNote(record: Note): string {
  switch (record.type) {
    case 'model_errored': {
      if (record.tooLong) return `${record.message} Trying to shorten it.`;
      if (record.reasoningRefused)
        return `${record.message} Trying again without its earlier reasoning.`;
      if (record.imagesRefused) return `${record.message} Trying again without the images.`;
      const next =
        record.retryInMs === undefined
          ? 'Trying the next model'
          : `Trying again in ${formatDuration(record.retryInMs)}`;
      return `${record.message} ${next}.`;
    }
    case 'forked':
      return record.message
        ? `${record.operator} said: ${record.message}`
        : `${record.operator} forked run ${record.from.slice(0, 12)} at step ${record.step}. Everything above is its history.`;
    case 'compacted':
      return "Earlier steps were condensed to fit the model's context. The journal keeps them whole.";
    case 'tool_changed':
      return `The tool ${record.tool} ${record.descriptor ? 'has changed' : 'is gone'}`;
    case 'tool_accepted':
      return `${record.operator} accepted the change to ${record.tool}`;
    case 'tool_dropped':
      return `${record.operator} dropped the tool ${record.tool}`;
    case 'directory_unavailable':
      return `The directory ${record.path} ${record.replaced ? 'has been replaced' : 'is missing'}`;
    case 'directory_accepted':
      return `${record.operator} accepted the new directory at ${record.path}`;
    case 'detached':
      return `${record.operator} put the run in the queue`;
    case 'event_folded':
      return 'The event fired again, and was folded into this run';
    case 'wait_announced':
      return `Nobody may have heard of a wait: the onWait command ${record.fault}`;
    case 'rebound':
      return `${record.operator} corrected ${record.fields.join(', ')}`;
  }
}
