// The library and the CLI load this first, so that an old Node fails with a clear message.
// The oldest supported Electron embeds Node 24, which also runs the bundled server.
const minMajor = process.versions.electron ? 24 : 26;
const { node } = process.versions;
if (Number.parseInt(node, 10) < minMajor)
  throw new Error(`reins: needs Node ${minMajor} or newer, and this is Node ${node}.`);
export {};
