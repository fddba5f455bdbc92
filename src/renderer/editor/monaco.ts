// Monaco with JSON as its only language. Its workers are bundled.
/* oxlint-disable import/default -- Vite gives a "?worker" import its default export. */
import { editor } from 'monaco-editor/editor';
import 'monaco-editor/editor/contrib/suggest/browser/suggestController';
import EditorWorker from 'monaco-editor/editor/editor.worker?worker';
// The JSON mode loads every feature later in any case, too late for their services to register,
// and a second editor would then throw.
import 'monaco-editor/features/register.all';
import JsonWorker from 'monaco-editor/languages/features/json/json.worker?worker';
import { jsonDefaults } from 'monaco-editor/languages/features/json/register';

self.MonacoEnvironment = {
  getWorker: (_id, label) => (label === 'json' ? new JsonWorker() : new EditorWorker()),
};

const THEMES = {
  light: {
    base: 'vs',
    page: '#ffffff',
    key: '#3f3fae',
    text: '#17703f',
    literal: '#94560a',
    faint: '#666a76',
  },
  dark: {
    base: 'vs-dark',
    page: '#17181c',
    key: '#aeb2ff',
    text: '#7fd6a2',
    literal: '#eab567',
    faint: '#9498a5',
  },
} as const;

for (const [name, { base, page, key, text, literal, faint }] of Object.entries(THEMES)) {
  editor.defineTheme(name, {
    base,
    inherit: true,
    colors: {
      'editor.background': page,
      'editorLineNumber.foreground': faint,
      ...Object.fromEntries(
        [1, 2, 3].map((depth) => [`editorBracketHighlight.foreground${depth}`, faint]),
      ),
      'diffEditor.insertedLineBackground': '#2da44e1f',
      'diffEditor.insertedTextBackground': '#2da44e33',
      'diffEditor.removedLineBackground': '#e5484d1c',
      'diffEditor.removedTextBackground': '#e5484d30',
      'diffEditor.unchangedRegionBackground': `${faint}14`,
      'diffEditor.unchangedRegionShadow': '#00000000',
      'scrollbarSlider.background': `${faint}33`,
    },
    rules: [
      { token: 'string.key.json', foreground: key },
      { token: 'string.value.json', foreground: text },
      { token: 'number', foreground: literal },
      { token: 'keyword.json', foreground: literal },
      { token: 'comment', foreground: faint },
    ],
  });
}

const dark = matchMedia('(prefers-color-scheme: dark)');
const followSystem = () => editor.setTheme(dark.matches ? 'dark' : 'light');
dark.addEventListener('change', followSystem);
followSystem();

// Monaco measures a font once, so it must be there first.
const fontFamily = '"JetBrains Mono Variable", monospace';
await document.fonts.load(`12px ${fontFamily}`);

const LOOK: editor.IEditorOptions = {
  automaticLayout: true,
  // With a plain text area, the window's shortcuts know that the operator is typing.
  editContext: false,
  fontFamily,
  fontSize: 12.5,
  lineHeight: 21,
  wordWrap: 'on',
  padding: { top: 12, bottom: 12 },
  lineNumbersMinChars: 4,
  links: false,
  stickyScroll: { enabled: false },
  minimap: { enabled: false },
  guides: { indentation: false },
  wrappingIndent: 'indent',
  scrollBeyondLastLine: false,
  overviewRulerBorder: false,
  renderLineHighlight: 'none',
  fixedOverflowWidgets: true,
  scrollbar: { verticalScrollbarSize: 10, useShadows: false },
};

/**
 * The schema gives completion and hover help, and with `validate` its faults too. A config's
 * problems come from the harness instead, so that they match a launch.
 */
export function createEditor(
  host: HTMLElement,
  { label, schema, validate }: { label: string; schema: object; validate: boolean },
) {
  jsonDefaults.setDiagnosticsOptions({
    validate,
    schemaValidation: 'error',
    schemaRequest: 'ignore',
    enableSchemaRequest: false,
    schemas: [{ uri: 'reins://schema', fileMatch: ['*'], schema }],
  });
  return editor.create(host, {
    model: editor.createModel('', 'json'),
    ariaLabel: label,
    ...LOOK,
    tabSize: 2,
    wordBasedSuggestions: 'off',
    quickSuggestions: { strings: true, other: true },
  });
}

/** `responsive` is side by side if the editor is wide enough, and otherwise inline. */
export type DiffLayout = 'inline' | 'responsive' | 'side-by-side';

export function createDiffEditor(host: HTMLElement, label: string, layout: DiffLayout) {
  const created = editor.createDiffEditor(host, {
    ...LOOK,
    readOnly: true,
    domReadOnly: true,
    tabFocusMode: true,
    contextmenu: false,
    padding: { top: 8, bottom: 8 },
    lineNumbersMinChars: 3,
    lineDecorationsWidth: 20,
    hideCursorInOverviewRuler: true,
    folding: false,
    glyphMargin: false,
    matchBrackets: 'never',
    occurrencesHighlight: 'off',
    // An approval covers every character.
    ignoreTrimWhitespace: false,
    stopRenderingLineAfter: -1,
    renderWhitespace: 'trailing',
    unicodeHighlight: { invisibleCharacters: false },
    renderSideBySide: layout !== 'inline',
    useInlineViewWhenSpaceIsLimited: layout === 'responsive',
    renderSideBySideInlineBreakpoint: 760,
    compactMode: layout === 'inline',
    hideUnchangedRegions: { enabled: true, contextLineCount: 3, minimumLineCount: 6 },
    renderGutterMenu: false,
    renderMarginRevertIcon: false,
    renderOverviewRuler: false,
    scrollbar: { ...LOOK.scrollbar, vertical: 'visible', alwaysConsumeMouseWheel: false },
  });
  // Monaco blanks the label of each side whenever its layout changes.
  const sides = { before: created.getOriginalEditor(), after: created.getModifiedEditor() };
  for (const [name, side] of Object.entries(sides)) {
    const relabel = () => side.updateOptions({ ariaLabel: `${label} ${name}` });
    side.onDidChangeConfiguration(relabel);
    relabel();
  }
  return created;
}

const MODEL_GRACE_MS = 30_000;

/** Suggestions that a closed editor had asked its worker for still read the model when they arrive. */
export function retire(model: editor.ITextModel | null): void {
  setTimeout(() => model?.dispose(), MODEL_GRACE_MS);
}
