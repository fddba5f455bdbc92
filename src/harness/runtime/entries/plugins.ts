// Building, packing, verifying and opening a plugin outside a run.
export { pluginId } from '../../config/fields.ts';
export type { BuiltCode, PluginSettings } from '../../config/plugin-api.ts';
export {
  BUNDLE_EXTENSION,
  CODE_FILES,
  COMPONENT_HEADER,
  IMPLEMENTATIONS,
  type Implementation,
  MANIFEST_FILE,
  type PluginDescriptor,
} from '../../config/plugin-manifest.ts';
export type { ToolOutcome } from '../../config/tool.ts';
export { openPlugin, readCatalog } from '../../plugins/open.ts';
export { type BundleFiles, buildBundleFiles, packBundle } from '../../plugins/pack.ts';
export { addVariables as withVariables } from '../../plugins/settings.ts';
export { verifyBundle } from '../../plugins/verify.ts';
