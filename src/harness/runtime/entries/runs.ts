// What a front end needs beyond the library to drive and present runs, grants and stores.
export { buildCommandLine } from '../../config/command-arguments.ts';
export type { Question } from '../../config/tool.ts';
export type { StoreContext } from '../../execution/options.ts';
export type { ChangeText } from '../../journal/change.ts';
export type { ReplayedCall, Ruling } from '../../journal/replay-result.ts';
export type { InvocationState, RunStatus } from '../../journal/report.ts';
export type { Contents } from '../../operations/archive/contents.ts';
export type { GrantRequest, Granted } from '../../operations/grant.ts';
export { wasSent } from '../../operations/ledger-entry.ts';
export { suggestGlobs } from '../../policy/suggest.ts';
export { getDisplayAddress, maskPasswords } from '../../stores/postgres/address.ts';
export { createHomeRuntime } from '../home-runtime.ts';
