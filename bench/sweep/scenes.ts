import type { Scene } from './scene.ts';
import { fileScenes } from './scenes/files.ts';
import { runScenes } from './scenes/runs.ts';
import { setUpScenes } from './scenes/set-up.ts';
import { storeScenes } from './scenes/stores.ts';

export const scenes: Record<string, Scene> = {
  ...runScenes,
  ...fileScenes,
  ...storeScenes,
  ...setUpScenes,
};
