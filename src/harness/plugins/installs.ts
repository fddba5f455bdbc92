import path from 'node:path';
import { z } from 'zod';
import { parseValue } from '../config/document.ts';
import { secretRefs } from '../config/plugin-config.ts';
import type { Clock } from '../util/clock.ts';
import { ReinsError } from '../util/errors.ts';
import type { DamagedPlugin, InstalledPlugin, PluginBuild, Plugins } from '../config/plugin-api.ts';
import { storeBuild } from './builds.ts';
import { getActiveBuild, type PluginRecord, PluginRecords } from './records.ts';
import { buildReview } from './review.ts';
import { validateSettings, addVariables } from './settings.ts';
import { verifyFile, verifyDirectory } from './verify.ts';

const settingsSchema = z.strictObject({
  config: z.record(z.string(), z.json()).optional(),
  secretRefs: secretRefs.optional(),
});

/** A linked directory may have been rebuilt, or be partly built. */
async function readCurrentBuild(record: PluginRecord): Promise<PluginBuild> {
  const known = getActiveBuild(record);
  const linked = record.link && (await verifyDirectory(record.link.folder).catch(() => undefined));
  return linked?.build.id === known.id ? linked.build : known;
}

async function buildInstalledView(record: PluginRecord): Promise<InstalledPlugin> {
  const { enabled, installedAt, settings, link, builds } = record;
  const build = await readCurrentBuild(record);
  const errorMessage = validateSettings(build, settings);
  return {
    build: { ...build, secrets: addVariables(build.id, build.secrets, settings.secretRefs) },
    enabled,
    installedAt,
    ...(link && { linkedFrom: link.folder }),
    settings,
    ...(errorMessage && { settingsFault: errorMessage }),
    earlier: builds.slice(link ? 0 : 1).map(({ version, digest }) => ({ version, digest })),
  };
}

function checkVersionIsFree({ id, version, digest }: PluginBuild, record?: PluginRecord): void {
  const clash = record?.builds.find((each) => each.version === version && each.digest !== digest);
  if (!clash) return;
  throw new ReinsError(
    'refused',
    `${id} ${version} is already installed as another build (${clash.digest.slice(0, 12)}, not ${digest.slice(0, 12)}). Give this one a new version, or remove the plugin first.`,
  );
}

function withCurrentBuild(build: PluginBuild, { link, ...record }: PluginRecord): PluginRecord {
  const others = record.builds.filter(({ digest }) => digest !== build.digest);
  return { ...record, builds: [build, ...others] };
}

export function createPluginOperations(pluginsDir: string, clock: Clock): Plugins {
  const records = new PluginRecords(pluginsDir);
  const createRecord = (): PluginRecord => ({
    builds: [],
    enabled: true,
    installedAt: clock.now(),
    settings: { config: {}, secretRefs: {} },
  });
  const save = (id: string, next: () => Promise<PluginRecord>) =>
    records
      .withLock(async () => {
        const record = await next();
        await records.put(id, record);
        return record;
      })
      .then(buildInstalledView);

  return {
    async review(file) {
      const bundle = await verifyFile(file);
      const record = await records.find(bundle.build.id);
      checkVersionIsFree(bundle.build, record);
      // A linked build was never reviewed, so it is not a baseline.
      const review = buildReview(bundle, record?.builds[0]);
      if (!record?.link) return review;
      const action = review.action === 'same' ? 'install' : review.action;
      const warnings = [...review.warnings, `It takes the place of ${record.link.folder}.`];
      return { ...review, action, warnings };
    },

    async install(file, digest) {
      const bundle = await verifyFile(file);
      const { build } = bundle;
      if (build.digest !== digest) {
        const message = `${path.basename(file)} has changed since it was reviewed. Review it again.`;
        throw new ReinsError('refused', message);
      }
      return save(build.id, async () => {
        const record = (await records.find(build.id)) ?? createRecord();
        checkVersionIsFree(build, record);
        await storeBuild(pluginsDir, bundle);
        const isNew = record.builds[0]?.digest !== digest;
        return { ...withCurrentBuild(build, record), ...(isNew && { installedAt: clock.now() }) };
      });
    },

    async list() {
      const found = await Promise.all(
        (await records.listIds()).map((id) => records.find(id).catch(() => undefined)),
      );
      return Promise.all(found.filter((record) => record !== undefined).map(buildInstalledView));
    },

    async damaged() {
      const found: DamagedPlugin[] = [];
      for (const id of await records.listIds())
        await records.find(id).catch((error: Error) => found.push({ id, message: error.message }));
      return found;
    },

    configure: (id, input) =>
      save(id, async () => {
        const record = await records.get(id);
        const { config = record.settings.config, secretRefs = record.settings.secretRefs } =
          parseValue(settingsSchema, input, 'settings');
        const settings = { config, secretRefs };
        const errorMessage = validateSettings(await readCurrentBuild(record), settings, {
          partial: true,
        });
        if (errorMessage) throw new ReinsError('invalid_input', `${id}: ${errorMessage}`);
        return { ...record, settings };
      }),

    setEnabled: (id, enabled) => save(id, async () => ({ ...(await records.get(id)), enabled })),

    rollBack: (id, version) =>
      save(id, async () => {
        const record = await records.get(id);
        const earlier = record.builds.slice(record.link ? 0 : 1);
        const build = earlier.find((each) => version === undefined || each.version === version);
        if (build) return withCurrentBuild(build, record);
        const known = earlier.map((each) => each.version).join(', ');
        throw new ReinsError(
          'refused',
          known
            ? `${id} has no earlier build of version ${version}. It has: ${known}.`
            : `${id} has no earlier build to return to.`,
        );
      }),

    // The record is not read, so a damaged one can be removed.
    remove: (id) =>
      records.withLock(async () => {
        if (!(await records.listIds()).includes(id)) throw await records.createNotFoundError(id);
        await records.delete(id);
      }),

    async link(input) {
      const directory = path.resolve(input);
      const bundle = await verifyDirectory(directory);
      const { build } = bundle;
      return save(build.id, async () => {
        const record = (await records.find(build.id)) ?? createRecord();
        await storeBuild(pluginsDir, bundle);
        return { ...record, link: { folder: directory, build } };
      });
    },
  };
}
