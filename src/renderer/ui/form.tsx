import type { ReactNode } from 'react';
import { Button } from './button.tsx';
import { Notice } from './states.tsx';

export function formText(form: FormData, name: string): string {
  const value = form.get(name);
  return typeof value === 'string' ? value : '';
}

export function Field({ label, children }: { label: ReactNode; children: ReactNode }) {
  return (
    <label className="field">
      <span className="label">{label}</span>
      {children}
    </label>
  );
}

/** As a `ref`, puts the cursor in the field that the operator has just asked for. */
export const takeFocus = (element: HTMLElement | null) => element?.focus();

export interface FormProps {
  children?: ReactNode;
  submit: string;
  kind?: 'primary' | 'danger';
  busy: boolean;
  /** There is nothing to submit. */
  disabled?: boolean;
  error?: string;
  onSubmit: (form: FormData) => void;
  onCancel?: () => void;
  /** The name of the button that backs out. */
  cancel?: string;
  /** Whether Mod+Enter and Escape press the buttons. A dialog has keys of its own. */
  shortcuts?: boolean;
  extra?: ReactNode;
}

export function Form({ shortcuts = true, cancel = 'Cancel', ...props }: FormProps) {
  return (
    <form
      className="form"
      onSubmit={(event) => {
        event.preventDefault();
        // React would pass it on from a dialog to the form that opened the dialog.
        event.stopPropagation();
        props.onSubmit(new FormData(event.currentTarget));
      }}
    >
      {props.children}
      {props.error && <Notice tone="bad" text={props.error} />}
      <div className="actions">
        <Button
          decides
          kind={props.kind ?? 'primary'}
          keys={shortcuts ? 'mod+enter' : undefined}
          busy={props.busy}
          disabled={props.disabled}
        >
          {props.submit}
        </Button>
        {props.onCancel && (
          <Button keys={shortcuts ? 'escape' : undefined} onPress={props.onCancel}>
            {cancel}
          </Button>
        )}
        {props.extra && <span className="end">{props.extra}</span>}
      </div>
    </form>
  );
}
