// The library validates a form's answer and accepts only doubles. So `content` holds doubles, and
// `_meta` carries the exact content to the link, which restores it.
import type { ElicitResult, JSONRPCMessage } from '@modelcontextprotocol/client';
import {
  addNumberSerializers,
  hasExactNumber,
  toValidationValue,
} from '../../util/json-codec/exact-number.ts';
import type { JsonObject } from '../../util/json.ts';

const EXACT_CONTENT_KEY = 'reins/exactContent';

export function wrapExactAnswer(answer: ElicitResult): ElicitResult {
  const { action, content } = answer;
  if (!hasExactNumber(content)) return answer;
  return { action, content: toValidationValue(content), _meta: { [EXACT_CONTENT_KEY]: content } };
}

export function unwrapExactAnswer(message: JSONRPCMessage): JSONRPCMessage {
  if (!('result' in message)) return message;
  const { _meta: metadata, ...answer } = message.result;
  const content = metadata?.[EXACT_CONTENT_KEY] as JsonObject | undefined;
  if (!content) return message;
  return { ...message, result: { ...answer, content: addNumberSerializers(content) } };
}
