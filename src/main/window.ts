// The window and its security restrictions: it loads only bundled files and cannot navigate.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import {
  BrowserWindow,
  type IpcMainInvokeEvent,
  dialog,
  nativeTheme,
  protocol,
  session,
} from 'electron';
import { getBundledPath } from '../harness/runtime/entries/files.ts';
import { saveWindowStateOnClose, readWindowState } from './window-state.ts';

const SCHEME = 'reins';
const ORIGIN = `${SCHEME}://console`;

const MAX_RELOADS = 3;
const CRASH_WINDOW_MS = 30_000;

const CONTENT_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  // Monaco writes style elements and attributes.
  "style-src 'self' 'unsafe-inline'",
  "font-src 'self' data:",
  "img-src 'self' data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

const MEDIA_TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.ttf': 'font/ttf',
  '.woff2': 'font/woff2',
};

/** Must be called before the app is ready. */
export function registerScheme(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true, codeCache: true } },
  ]);
}

async function serveFile({ url }: Request): Promise<Response> {
  // Parsing has resolved every "..", and the path is not decoded, so it stays in the directory.
  const file = getBundledPath('dist', 'renderer', new URL(url).pathname);
  const type = MEDIA_TYPES[path.extname(file)];
  const body = type && (await readFile(file).catch(() => undefined));
  if (!body) return new Response(null, { status: 404 });
  return new Response(body, {
    headers: { 'content-type': type, 'content-security-policy': CONTENT_POLICY },
  });
}

export function prepareSession(): void {
  const { defaultSession } = session;
  protocol.handle(SCHEME, serveFile);
  defaultSession.setPermissionRequestHandler((_contents, _permission, grant) => grant(false));
  defaultSession.setPermissionCheckHandler(() => false);
  // The spelling checker would download dictionaries.
  defaultSession.setSpellCheckerLanguages([]);
  defaultSession.webRequest.onBeforeRequest(({ url }, respond) =>
    respond({ cancel: !url.startsWith(`${ORIGIN}/`) && !url.startsWith('devtools:') }),
  );
}

export function isFromConsole({ sender, senderFrame }: IpcMainInvokeEvent): boolean {
  return senderFrame === sender.mainFrame && senderFrame.origin === ORIGIN;
}

/** Reloads a crashed renderer. After `MAX_RELOADS` crashes within `CRASH_WINDOW_MS`, asks the operator. */
function reloadAfterCrashes(window: BrowserWindow): void {
  let crashTimes: number[] = [];
  window.webContents.on('render-process-gone', (_event, { reason }) => {
    if (reason === 'clean-exit') return;
    crashTimes = [...crashTimes.filter((time) => time > Date.now() - CRASH_WINDOW_MS), Date.now()];
    // Electron itself crashes if the page is reloaded from within this event.
    if (crashTimes.length <= MAX_RELOADS)
      return void setTimeout(() => window.isDestroyed() || window.reload());
    void dialog
      .showMessageBox(window, {
        type: 'error',
        message: 'The window keeps crashing.',
        detail: `Runs go on, and nothing that was recorded is lost. The last cause was "${reason}".`,
        buttons: ['Try again', 'Close the window'],
        cancelId: 1,
      })
      .then(({ response }) => (response === 0 ? window.reload() : window.close()));
  });
}

/** Focuses the window, or opens it with the bounds saved in `stateFile`. */
export function showWindow(stateFile: string): BrowserWindow {
  const [existing] = BrowserWindow.getAllWindows();
  if (existing) {
    if (existing.isMinimized()) existing.restore();
    existing.show();
    return existing;
  }
  const { maximized, ...bounds } = readWindowState(stateFile);
  const window = new BrowserWindow({
    ...bounds,
    minWidth: 1024,
    minHeight: 680,
    autoHideMenuBar: true,
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#101114' : '#f6f6f8',
    icon: getBundledPath('resources', 'icons', 'icon.png'),
    webPreferences: {
      preload: getBundledPath('dist', 'preload', 'preload.cjs'),
      sandbox: true,
      contextIsolation: true,
      spellcheck: false,
    },
  });
  const { webContents } = window;
  webContents.setWindowOpenHandler(() => ({ action: 'deny' }));
  webContents.on('will-frame-navigate', (event) => event.preventDefault());
  if (maximized) window.maximize();
  saveWindowStateOnClose(window, stateFile);
  reloadAfterCrashes(window);
  void window.loadURL(`${ORIGIN}/index.html`);
  return window;
}
