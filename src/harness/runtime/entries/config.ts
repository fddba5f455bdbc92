// Parsing and validating configs, events and JSON values, and importing other clients' servers.
export {
  parseConfig,
  parseEvent,
  parseJson,
  parseJsonObject,
  parsePayload,
  parseText,
  readDocument,
} from '../../config/document.ts';
export { createUniqueEvent } from '../../config/event.ts';
export { parseDuration } from '../../config/fields.ts';
export { addServers, buildConfigWithServers } from '../../config/import-merge.ts';
export { type ServerInput, listLiteralSettings } from '../../config/import-server.ts';
export { type ImportNote, importFile } from '../../config/import.ts';
export { findSchemaViolation } from '../../tools/json-schema.ts';
export { toText } from '../../util/json.ts';
