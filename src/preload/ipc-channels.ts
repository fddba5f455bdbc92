/** Electron's IPC channels. Only the preload script's own drop functions send on `drop`. */
export const IPC_CHANNELS = { call: 'reins:call', drop: 'reins:drop', changes: 'reins:changes' };
