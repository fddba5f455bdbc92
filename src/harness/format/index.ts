// The entry point for text that front ends share, the JSON codec and errors. It runs in a browser.
export { type ErrorCode, ReinsError, getErrorMessage, hasCode } from '../util/errors.ts';
export {
  addNumberSerializers,
  isExactNumber,
  parseNumber,
  toConfigNumbers,
  toNativeNumbers,
} from '../util/json-codec/exact-number.ts';
export { MAX_JSON_DEPTH, parseJsonText, rewriteMessageText } from '../util/json-codec/parse.ts';
export { streamJson, stringifyJson, stringifyNativeValue } from '../util/json-codec/stringify.ts';
export type { Json, JsonObject } from '../util/json.ts';
export * from './changes.ts';
export * from './escape.ts';
export * from './evidence.ts';
export * from './form.ts';
export * from './invocation.ts';
export * from './ledger.ts';
export * from './plugin.ts';
export * from './policy.ts';
export * from './queue.ts';
export * from './review-delay.ts';
export * from './timeline.ts';
export * from './tool-change.ts';
export * from './units.ts';
