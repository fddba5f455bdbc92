// Persists the window's bounds across restarts.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { type BrowserWindow, screen } from 'electron';
import { z } from 'zod';

const pixels = z.int32();
const stateSchema = z.object({
  x: pixels,
  y: pixels,
  width: pixels.positive(),
  height: pixels.positive(),
  maximized: z.boolean(),
});
type WindowState = z.output<typeof stateSchema>;

const DEFAULT_STATE = { width: 1280, height: 820, maximized: false };

/** Returns the saved bounds, clamped to a connected display. */
export function readWindowState(file: string): Partial<WindowState> {
  try {
    const { maximized, ...saved } = stateSchema.parse(JSON.parse(readFileSync(file, 'utf8')));
    const area = screen.getDisplayMatching(saved).workArea;
    const width = Math.min(saved.width, area.width);
    const height = Math.min(saved.height, area.height);
    const x = Math.max(area.x, Math.min(saved.x, area.x + area.width - width));
    const y = Math.max(area.y, Math.min(saved.y, area.y + area.height - height));
    return { x, y, width, height, maximized };
  } catch {
    return DEFAULT_STATE;
  }
}

export function saveWindowStateOnClose(window: BrowserWindow, file: string): void {
  window.on('close', () => {
    const state: WindowState = { ...window.getNormalBounds(), maximized: window.isMaximized() };
    try {
      // Synchronous, unlike `replaceFile`, since the process may be about to exit.
      writeFileSync(`${file}.tmp`, JSON.stringify(state));
      renameSync(`${file}.tmp`, file);
    } catch {
      // A full disk must not prevent the window from closing.
    }
  });
}
