// The service's entry point. The renderer and the preload script import only its types.
export { resolveDirectories } from './directories.ts';
export { createService } from './service.ts';
export type { Channel, PageChannel, Replies, Request, Service } from './service.ts';
export type { Desktop } from './platform.ts';
export type { Failure, Outcome } from './requests/dispatch.ts';
export type { Change, Command } from './change-events.ts';

// The types that requests and replies contain.
export type * from './views.ts';
export type * from '../projections/runs/view-types.ts';
export type { AgentEdit } from './agents/agent-edits.ts';
export type { ModelForm } from './agents/model-services.ts';
export type { ServerForm } from './agents/server-form.ts';
export type { LedgerSearch } from './fields.ts';
export type { Effect } from '../config/config.ts';
export type { PluginBuild, PluginReview } from '../config/plugin-api.ts';
export type { Question } from '../config/tool.ts';
export type { Answer } from '../journal/answer-schema.ts';
export type { ChangeText, Content, Finding } from '../journal/change.ts';
export type { Budget, RecordOf, RevertedFile } from '../journal/records.ts';
export type { Ruling } from '../journal/replay-result.ts';
export type {
  Invocation,
  InvocationState,
  RunStatus,
  RunSummary,
  Wait,
} from '../journal/report.ts';
export type { FileChange, Reverted, RunChanges } from '../journal/run-changes.ts';
export type { CheckedTool, Fact } from '../operations/findings.ts';
export type { Grant } from '../policy/grants.ts';
export type { RuleProblem } from '../policy/rule-problems.ts';
