import { useQuery } from '@tanstack/react-query';
import { TriangleAlert } from 'lucide-react';
import { useEffect } from 'react';
import type { Offer, PluginReview } from '../../harness/service/index.ts';
import {
  NO_CHANGES,
  MORE_ACCESS,
  actionLabels,
  describeInstallation,
  describePluginChange,
  escapeLine,
  formatReviewTitle,
} from '../../harness/format/index.ts';
import { call, unwrap } from '../data/bridge.ts';
import { useSubmit } from '../data/submit.ts';
import { navigate } from '../shell/navigation.ts';
import { toast } from '../shell/toasts.tsx';
import { Badge } from '../ui/badge.tsx';
import { FormDialog, Modal, Refusal } from '../ui/dialog.tsx';
import { takeFocus } from '../ui/form.tsx';
import { Box, BoxRow, Panel } from '../ui/panel.tsx';
import { Loading, Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { BuildFacts, Description, Trust } from './build-facts.tsx';
import { type Turn, endTurn } from './offers.ts';

function Changes({ changes, installed }: PluginReview) {
  if (!installed) return null;
  return (
    <Panel
      title={`Changes from ${escapeLine(installed.version)}`}
      note={changes.length === 0 ? NO_CHANGES : undefined}
    >
      {changes.length > 0 && (
        <Box>
          {changes.map((change, index) => (
            <BoxRow key={index} title={<Text>{describePluginChange(change)}</Text>}>
              {change.widens && <Badge tone="warn" icon={TriangleAlert} label={MORE_ACCESS} />}
            </BoxRow>
          ))}
        </Box>
      )}
    </Panel>
  );
}

function Review({ offer: { offerId, fileName, review }, end }: { offer: Offer; end: () => void }) {
  const { action, build, warnings } = review;
  const show = () => {
    navigate({ screen: 'plugins', pluginId: build.id });
    end();
  };
  const install = useSubmit(
    () => call('plugins.install', { offerId }),
    () => {
      toast({ tone: 'good', text: describeInstallation(review) });
      show();
    },
    'plugins',
  );
  const dialog = {
    title: escapeLine(formatReviewTitle(review)),
    onCancel: () => install.busy || end(),
  };
  if (action === 'same') {
    const description = `${escapeLine(fileName)} is the very build that is in use.`;
    return (
      <FormDialog
        {...dialog}
        description={description}
        submit="Show"
        busy={false}
        onSubmit={show}
      />
    );
  }
  return (
    <FormDialog
      {...dialog}
      wide
      {...install}
      description={`From ${escapeLine(fileName)}. None of its code has run.`}
      submit={actionLabels[action].ask}
    >
      {/* It takes the focus, so that the keys scroll it and a stray Enter installs nothing. */}
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex */}
      <section ref={takeFocus} className="plugin-review" aria-label="Review" tabIndex={0}>
        <Trust build={build} />
        {warnings.map((warning) => (
          <Notice key={warning} tone="warn" text={warning} />
        ))}
        <Changes {...review} />
        {/* However much its author says, it cannot push the permissions out of sight. */}
        <div className="clamp">
          <Description build={build} />
        </div>
        <BuildFacts build={build} />
      </section>
    </FormDialog>
  );
}

function offerOf(file: Turn['file']) {
  if (typeof file === 'string') return call('plugins.open', { openedId: file });
  return file ? window.reins.dropPlugin(file).then(unwrap) : call('plugins.choose');
}

export function ReviewTurn({ id, file }: Turn) {
  const end = () => endTurn(id);
  const { data: offer, error } = useQuery({
    queryKey: ['plugin review', id],
    queryFn: () => offerOf(file),
    gcTime: 0,
  });
  useEffect(() => {
    if (offer === null) endTurn(id);
  }, [id, offer]);

  if (offer) return <Review offer={offer} end={end} />;
  if (error) {
    return (
      <Refusal
        title="This file cannot be installed"
        description="None of it has run, and nothing was changed."
        onCancel={end}
      >
        <Notice tone="bad" text={error.message} />
      </Refusal>
    );
  }
  return (
    <Modal title="Review a plugin" description="None of its code runs." onCancel={end}>
      <Loading
        text={
          file instanceof File ? `Checking ${escapeLine(file.name)}…` : 'Waiting for the bundle…'
        }
      />
    </Modal>
  );
}
