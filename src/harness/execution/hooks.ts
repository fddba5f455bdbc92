// An application's own checks around model and tool calls. They can block a call, but never allow one.
import type { LanguageModelV4Prompt } from '@ai-sdk/provider';
import type { Effect } from '../config/config.ts';
import type { Json, JsonObject } from '../util/json.ts';

type HookResult<T> = T | void | Promise<T | void>;

export interface ToolCallView {
  runId: string;
  invocationId: string;
  tool: string;
  effect: Effect;
  arguments: JsonObject;
}

/**
 * Each gets a copy, with secrets masked. One that has not returned 2 s after a cancel or an
 * interrupt counts as having thrown. They do not apply to a run that another runtime resumes.
 */
export interface Hooks {
  /** If it throws, no request is made, and the run fails as `hook_failed` until it is resumed. */
  beforeModel?(request: { runId: string; prompt: LanguageModelV4Prompt }): HookResult<void>;
  /** If it throws, none of the reply's calls runs, its text is not an answer, and the model is told why. */
  afterModel?(reply: {
    runId: string;
    text: string;
    calls: Pick<ToolCallView, 'tool' | 'arguments'>[];
  }): HookResult<void>;
  /** Called whenever the gate has not denied a call, so perhaps more than once. Throwing denies it. */
  beforeTool?(call: ToolCallView): HookResult<'ask' | { deny: string }>;
  /** The result is already recorded. If it throws, the run fails as `hook_failed` before the model sees it. */
  afterTool?(result: ToolCallView & { state: string; output: Json }): HookResult<void>;
}
