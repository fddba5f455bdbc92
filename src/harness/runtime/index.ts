export type { Config, ConfigInput, Effect } from '../config/config.ts';
export { loadAgent, loadEvent } from '../config/document.ts';
export type { EventInput, RunEvent } from '../config/event.ts';
export type { AgentSnapshot, AgentSource } from '../config/snapshot.ts';
export type { Runtime } from './api.ts';
export type { RunContext, RuntimeOptions } from '../execution/options.ts';
export type { CheckedTool, Fact, Finding } from '../operations/findings.ts';
export { type ErrorCode, ReinsError } from '../util/errors.ts';
export type { ExactNumber } from '../util/json-codec/exact-number.ts';
export { parseJsonText } from '../util/json-codec/parse.ts';
export { stringifyJson } from '../util/json-codec/stringify.ts';
export type { Json, JsonObject } from '../util/json.ts';
export type { InstalledPlugin, PluginBuild, PluginReview, Plugins } from '../config/plugin-api.ts';
export type { Answer } from '../journal/answer-schema.ts';
export type { Budget, JournalRecord } from '../journal/records.ts';
export type {
  Artifact,
  Invocation,
  RunReport,
  RunSummary,
  RunUpdate,
  TimelineEntry,
  Wait,
} from '../journal/report.ts';
export type { RunQueue } from '../operations/enqueue.ts';
export { fileQueue } from '../scheduler/file-source.ts';
export { createRuntime } from './runtime.ts';
export { fileStore } from '../stores/file-store.ts';
export { memoryStore } from '../stores/memory-store.ts';
export { openStore } from '../stores/open-store.ts';
export { type PostgresStore, postgresStore } from '../stores/postgres/store.ts';
export type { Store, StoredRun } from '../stores/store.ts';
export {
  type Tool,
  type ToolContext,
  type ToolDefinition,
  ToolError,
  defineTool,
} from '../tools/define-tool.ts';
export { fileGrants, type Grant, type GrantBook } from '../policy/grants.ts';
export type { AgentValues } from './agent-values.ts';
export type { Hooks } from '../execution/hooks.ts';
export type { Outcome, Ticket } from '../operations/tickets.ts';
export type { Gate, GateRequest, Verdict } from '../policy/gate.ts';
export type { Archive } from '../operations/archive/open.ts';
export { ledgerCsv } from '../projections/ledger/csv.ts';
export { type LedgerEntry, ledgerOf } from '../operations/ledger-entry.ts';
export type { FileChange, Reverted, RunChanges } from '../journal/run-changes.ts';
export type { Replay } from '../journal/replay-result.ts';
export type { WorkerEvent, WorkerOptions } from '../scheduler/worker.ts';
