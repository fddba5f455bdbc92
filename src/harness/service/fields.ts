// Schemas that several requests share.
import { z } from 'zod';

export const none = z.undefined();
/** The id of an invocation, artifact, grant or example. */
export const itemId = z.string().min(1).max(200);
export const filePath = z.string().min(1).max(32_768);
export const secretValue = z.string().min(1).max(65_536);
export const nameField = z.string().trim().min(1).max(80);
export const bindingField = z.string().trim().min(1).max(200);
export const lineField = z.string().trim().max(65_536);
/** A file name, never a path. */
export const agentIdField = z.string().regex(/^[^./\\:\0][^/\\:\0]*\.jsonc?$/);
/** The limit exceeds that of a config, so that the config parser is what rejects a large file. */
export const documentText = z.string().max(2 ** 23);

export const agentParameters = z.strictObject({ agentId: agentIdField });
export const runParameters = z.strictObject({ runId: z.string().regex(/^[0-9a-f]{32}$/) });
export const invocationParameters = runParameters.extend({ invocationId: itemId });

/** The filters that the run list and the ledger have in common. */
export const searchFields = {
  text: z.string().max(500),
  agent: z.string().max(1000),
  /** The maximum age, in days. */
  days: z.int().min(1).max(3660),
};

export const ledgerSearch = z
  .strictObject({
    ...searchFields,
    state: z.enum([
      'succeeded',
      'failed',
      'unknown',
      'rejected',
      'awaiting_approval',
      'pending',
      'interrupted',
    ]),
    allowedBy: z.enum(['operator', 'grant', 'rule', 'mode']),
  })
  .partial();
export type LedgerSearch = z.output<typeof ledgerSearch>;
