// What the code inside a plugin shares with its host. The plugin build bundles it.
export {
  LIMITS,
  type ProcessOutcome,
  type ProcessStart,
  START_VARIABLE,
} from '../../config/plugin-manifest.ts';
export { HostCalls } from '../../plugins/host-calls.ts';
export type { HttpError } from '../../plugins/http.ts';
export { UNCAUGHT } from '../../plugins/wasm/protocol.ts';
export { INVOCATION_KEY } from '../../tools/mcp/link.ts';
export { toText } from '../../util/json.ts';
