/** A directory of the harness imports only those before it, types included. */
const LAYERS = [
  'util',
  'config',
  'stores',
  'journal',
  'format',
  'policy',
  'sandbox',
  'tools',
  'models',
  'plugins',
  'execution',
  'operations',
  'scheduler',
  'projections',
  'runtime',
  'service',
];
const FRONT_ENDS = ['cli', 'main', 'preload', 'renderer', 'plugin-sdk'];
const ENTRY_POINT =
  '^src/harness/((format|runtime|service)/index|runtime/(node-check|entries/[^/]+))\\.ts$';
const BROWSER_SAFE = '^src/harness/(format/|util/(json-codec/|errors\\.ts))';

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });
const matchLayers = (layers) => `^src/harness/(${layers.join('|')})/`;
const atRunTime = { dependencyTypesNot: ['type-only'] };

module.exports = {
  forbidden: [
    ...LAYERS.map((layer, index) =>
      forbid(
        `${layer}-imports-only-lower-layers`,
        { path: matchLayers([layer]) },
        { path: '^src/', pathNot: matchLayers(LAYERS.slice(0, index + 1)) },
      ),
    ),
    forbid(
      'harness-file-is-in-a-layer',
      {},
      { path: '^src/harness/', pathNot: matchLayers(LAYERS) },
    ),
    forbid(
      'harness-has-no-ui',
      { path: '^src/harness/' },
      { path: 'node_modules/(electron|react|react-dom)/' },
    ),
    forbid(
      'only-projections-use-sqlite',
      { pathNot: matchLayers(['projections']) },
      { path: 'node_modules/better-sqlite3/' },
    ),
    forbid(
      'front-ends-import-entry-points',
      { path: `^src/(${FRONT_ENDS.join('|')})/` },
      { path: '^src/harness/', pathNot: ENTRY_POINT },
    ),
    forbid(
      'front-ends-are-independent',
      { path: `^src/(${FRONT_ENDS.join('|')})/` },
      // The preload script declares the IPC bridge, and the CLI runs the plugin build.
      { path: '^src/(cli|main|renderer)/', pathNot: '^src/$1/' },
    ),
    forbid(
      'window-runs-only-browser-safe-code',
      { path: ['^src/(renderer|preload)/', BROWSER_SAFE] },
      { path: '^src/harness/', pathNot: BROWSER_SAFE, ...atRunTime },
    ),
    forbid(
      'window-has-no-node',
      { path: ['^src/renderer/', BROWSER_SAFE] },
      { dependencyTypes: ['core'] },
    ),
    forbid('window-has-no-electron', { path: '^src/renderer' }, { path: 'node_modules/electron/' }),
    forbid('no-cycles', {}, { circular: true, viaOnly: atRunTime }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: { path: ['\\.test\\.tsx?$', '/testing/'] },
    tsPreCompilationDeps: true,
  },
};
