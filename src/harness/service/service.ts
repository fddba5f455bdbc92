import { type ServiceContext, createServiceContext } from './context.ts';
import type { Directories } from './directories.ts';
import type { Platform } from './platform.ts';
import { defineAgentRequests } from './requests/agents.ts';
import { type IncomingRequest, type ParametersOf, dispatchRequest } from './requests/dispatch.ts';
import { defineHistoryRequests } from './requests/history.ts';
import { defineLaunchRequests } from './requests/launch.ts';
import { definePluginRequests } from './requests/plugins.ts';
import { definePolicyRequests } from './requests/policy.ts';
import { defineRunActionRequests } from './requests/run-actions.ts';
import { defineRunQueryRequests } from './requests/run-queries.ts';
import { defineServerRequests } from './requests/servers.ts';
import { defineSettingsRequests } from './requests/settings.ts';

const defineRequests = (context: ServiceContext) => ({
  ...defineLaunchRequests(context),
  ...defineRunQueryRequests(context),
  ...defineRunActionRequests(context),
  ...defineHistoryRequests(context),
  ...definePolicyRequests(context),
  ...defineAgentRequests(context),
  ...defineServerRequests(context),
  ...definePluginRequests(context),
  ...defineSettingsRequests(context),
});

// The clients' contract, derived from the definitions.
type Requests = ReturnType<typeof defineRequests>;
export type Channel = keyof Requests;
export type Request<C extends Channel> = ParametersOf<Requests[C]>;
export type Replies = { [C in Channel]: Awaited<ReturnType<Requests[C]['handle']>> };
/** The channels that a page may call directly: all but those for a dropped file. */
export type PageChannel = {
  [C in Channel]: Requests[C]['requires'] extends 'drop' ? never : C;
}[Channel];

/** Starts the service that every front end calls. It outlives any one client. */
export function createService(directories: Directories, platform: Platform) {
  const context = createServiceContext(directories, platform);
  const { runtime, settings, activity, attempts, answers, scheduler, emitChange } = context;
  const requests = defineRequests(context);
  return {
    handleRequest: (request: IncomingRequest) =>
      dispatchRequest(requests, platform.desktop, request),
    emitChange,
    listInbox: () => answers.listInbox(),
    areNotificationsEnabled: () => settings.current.notifications,
    /** Offers plugin bundles that the operating system passed to the app. */
    addOpenedBundles(files: string[]): void {
      context.pendingBundleIds.push(...files.map((file) => context.bundleHandles.add(file)));
      emitChange({ type: 'opened' });
    },
    hasWriteInFlight: () => activity.writingRunIds.size > 0,
    /** Resolves when this process drives no run. */
    waitUntilIdle: () => attempts.waitUntilIdle(),
    /** Pauses every run. Without `finishWrites`, the outcome of a write in flight becomes unknown. */
    async close({ finishWrites = false } = {}): Promise<void> {
      if (finishWrites) {
        await (await scheduler).stop();
        await answers.finishWrites();
      }
      await runtime.close();
    },
  };
}

export type Service = ReturnType<typeof createService>;
