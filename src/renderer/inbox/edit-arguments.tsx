import { Braces } from 'lucide-react';
import { type KeyboardEvent, Suspense, lazy, useState } from 'react';
import {
  type JsonObject,
  escapeJson,
  escapeText,
  parseJsonText,
} from '../../harness/format/index.ts';
import type { Answering } from '../data/run-actions.ts';
import { Button } from '../ui/button.tsx';
import { Field, Form, takeFocus } from '../ui/form.tsx';
import { type TextField, textFieldsOf, withText } from '../ui/text-fields.ts';
import { Section } from '../ui/values.tsx';

const JsonEditor = lazy(() => import('../editor/json-editor.tsx'));
const ANYTHING = {};
const FIRST_FIELD = { line: 2, column: 3 };

/** The text being edited: one box for each text, or the JSON of them all. */
type Draft = { fields: JsonObject } | { json: string };

/** A text box would hide invisible characters and change line endings, so such text is edited as JSON. */
const isPlain = ({ text }: TextField) => escapeText(text) === text;

const startDraft = (original: JsonObject): Draft =>
  textFieldsOf(original)?.every(isPlain) ? { fields: original } : { json: escapeJson(original) };

/** The arguments, or what is wrong with the text. */
function readDraft(draft: Draft): JsonObject | string {
  if ('fields' in draft) return draft.fields;
  try {
    const value = parseJsonText(draft.json);
    if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value;
    return 'The arguments must be a JSON object.';
  } catch (error) {
    return `This is not valid JSON: ${(error as SyntaxError).message}`;
  }
}

/** Monaco would take Mod+Enter to insert a line. */
function submitFromEditor(event: KeyboardEvent): void {
  if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  event.stopPropagation();
  // Unlike `requestSubmit`, a click passes through the button's guard.
  if (!event.repeat)
    event.currentTarget.closest('form')?.querySelector<HTMLElement>('[type=submit]')?.click();
}

/** In a small window, the boxes would otherwise begin below the change, out of sight. */
function beginAt(box: HTMLElement | null): void {
  takeFocus(box);
  box?.closest('form')?.scrollIntoView({ block: 'nearest' });
}

interface Props {
  original: JsonObject;
  schema?: object;
  answer: Answering;
  onApprove: (edited: JsonObject) => void;
  onCancel: () => void;
}

export function EditArguments({ original, schema = ANYTHING, answer, ...actions }: Props) {
  const [draft, setDraft] = useState(() => startDraft(original));
  const [fault, setFault] = useState<string>();
  const submit = () => {
    const edited = readDraft(draft);
    setFault(typeof edited === 'string' ? edited : undefined);
    if (typeof edited !== 'string') actions.onApprove(edited);
  };

  return (
    <Form
      submit="Approve with changes"
      busy={answer.busy}
      error={fault ?? answer.inputError}
      onSubmit={submit}
      onCancel={actions.onCancel}
      extra={
        'fields' in draft && (
          <Button
            kind="quiet"
            icon={Braces}
            keys="mod+j"
            onPress={() => setDraft({ json: escapeJson(draft.fields) })}
          >
            Edit as JSON
          </Button>
        )
      }
    >
      {'json' in draft ? (
        <Section title="Arguments">
          <div className="arguments-editor" onKeyDownCapture={submitFromEditor}>
            {/* A `Loading` fallback would restart the review delay of arguments that were already shown. */}
            <Suspense>
              <JsonEditor
                validate
                label="Arguments as JSON"
                text={draft.json}
                schema={schema}
                cursor={FIRST_FIELD}
                onChange={(json) => setDraft({ json })}
              />
            </Suspense>
          </div>
        </Section>
      ) : (
        textFieldsOf(draft.fields)?.map(({ path, label, text }, index) => (
          <Field key={index} label={escapeText(label)}>
            <textarea
              ref={index === 0 ? beginAt : undefined}
              className="mono"
              value={text}
              onChange={({ target }) =>
                setDraft({ fields: withText(draft.fields, path, target.value) as JsonObject })
              }
            />
          </Field>
        ))
      )}
    </Form>
  );
}
