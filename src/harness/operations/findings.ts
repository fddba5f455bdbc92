// The results of a check. The renderer shows these too, so they import nothing that needs Node.
import type { Effect } from '../config/config.ts';
import type { JsonObject } from '../util/json.ts';

/** One thing that was tested. `text` is a sentence. */
export interface Fact {
  status: 'passed' | 'warning' | 'failed';
  text: string;
  /** For a problem with a rule: its index in `policy.rules`. */
  ruleIndex?: number;
}

export interface CheckedTool {
  /** The name that policy uses or, for an unused tool, the server's. */
  name: string;
  remoteName?: string;
  description: string;
  /** These two are absent for an unused tool. */
  effect?: Effect;
  inputSchema?: JsonObject;
  /**
   * The policy for a call that no rule on arguments matches. Tools that are `never` allowed,
   * `disabled` by an error or `unused` by the config are not offered to the model.
   */
  standing: 'allowed' | 'asks' | 'never' | 'disabled' | 'unused';
  /** The 1-based numbers of the rules that decide by a call's arguments. */
  rules: number[];
  /** The server's own claim. It suggests an effect, and never sets one. */
  readOnlyHint?: boolean;
}

/** The result for one model, server or plugin, or the rest of the config. Plain JSON, with secrets masked. */
export interface Finding {
  kind: 'config' | 'model' | 'server' | 'plugin' | 'command';
  name: string;
  /** No fact failed. */
  ok: boolean;
  facts: Fact[];
  missingSecrets: string[];
  tools: CheckedTool[];
  log?: string;
}
