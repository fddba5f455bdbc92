import { call } from '../data/bridge.ts';
import { openRun } from '../run/view-state.ts';
import { reportError } from '../shell/toasts.tsx';

/** Asks for a file, verifies it and shows its run. */
export const openArchive = () =>
  void call('archive.open').then((opened) => opened && openRun(opened.runId), reportError);
