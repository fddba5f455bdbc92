import { useMutation, useQuery } from '@tanstack/react-query';
import type { Grant } from '../../harness/service/index.ts';
import { describeGrant } from '../../harness/format/index.ts';
import { call } from '../data/bridge.ts';
import { queryFor } from '../data/queries.ts';
import { openRun } from '../run/view-state.ts';
import { reportError, toast } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { Box, BoxRow, Panel } from '../ui/panel.tsx';
import { Loaded } from '../ui/states.tsx';
import { Ago, Text } from '../ui/text.tsx';

/** Grants expire, and the command line makes and revokes them too. */
const REREAD_MS = 3000;

function Terms({ grant: { agent, runId, expiresAt = 0, operator, createdAt } }: { grant: Grant }) {
  return (
    <>
      <Text>{agent}</Text> ·{' '}
      {runId ? (
        <button type="button" className="link" onClick={() => openRun(runId)}>
          run {runId.slice(0, 12)} only
        </button>
      ) : (
        `until ${new Date(expiresAt).toLocaleString()}`
      )}{' '}
      · granted by <Text>{operator}</Text>, <Ago at={createdAt} />
    </>
  );
}

export function GrantsPanel() {
  const query = useQuery({ ...queryFor('grants.list'), gcTime: 0, refetchInterval: REREAD_MS });
  const revoke = useMutation({
    mutationFn: ({ id }: Grant) => call('grants.revoke', { grantId: id }),
    onSuccess: (_, grant) => toast({ tone: 'good', text: `Revoked: ${describeGrant(grant)}` }),
    onError: reportError,
    onSettled: () => query.refetch(),
  });
  return (
    <Panel
      title="Standing grants"
      note="Calls that are sent without asking. A revoked grant asks again from the next call on."
    >
      <Loaded query={query}>
        {(grants) => (
          <Box>
            {grants.length === 0 && (
              <BoxRow title="No grants" note="Make one with “Always allow…” on an approval." />
            )}
            {grants.map((grant) => (
              <BoxRow key={grant.id} title={describeGrant(grant)} note={<Terms grant={grant} />}>
                <Button disabled={revoke.isPending} onPress={() => revoke.mutate(grant)}>
                  Revoke
                </Button>
              </BoxRow>
            ))}
          </Box>
        )}
      </Loaded>
    </Panel>
  );
}
