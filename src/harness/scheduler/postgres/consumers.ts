// A worker holds a shared advisory lock for each of its agents. Separate from the source, so that
// checking for one does not load pg-boss.
import type { AgentSource } from '../../config/snapshot.ts';
import { getAgentIdentity } from '../../execution/local-agents.ts';
import { LOCKS } from '../../stores/postgres/schema.ts';
import { getDatabase } from '../../stores/postgres/store.ts';
import type { Store } from '../../stores/store.ts';

export const getConsumerKey = (agent: AgentSource) =>
  Number.parseInt(getAgentIdentity(agent).slice(0, 7), 16);

export async function hasPostgresConsumer(store: Store, agent: AgentSource): Promise<boolean> {
  const rows = await getDatabase(store).query(
    'SELECT WHERE NOT pg_try_advisory_xact_lock($1, $2)',
    [LOCKS.consumer, getConsumerKey(agent)],
  );
  return rows.length > 0;
}
