import { Dialog } from 'radix-ui';
import { type ReactNode, useLayoutEffect } from 'react';
import { Button } from './button.tsx';
import { DecisionGuard, GuardContext, notifyUncovered } from './decision-guard.tsx';
import { Form, type FormProps } from './form.tsx';

interface Props extends FormProps {
  title: string;
  description: string;
  /** For a dialog with a list or long fields. */
  wide?: boolean;
  /** For a dialog that answers waits: identifies what its decision covers. See `DecisionGuard`. */
  decisionSubject?: unknown;
  onCancel: () => void;
}

interface ModalProps extends Pick<Props, 'title' | 'description' | 'wide' | 'onCancel'> {
  children?: ReactNode;
}

/** Open for as long as it is rendered. */
export function Modal({ title, description, wide, onCancel, children }: ModalProps) {
  useLayoutEffect(() => notifyUncovered, []);
  return (
    <Dialog.Root open onOpenChange={onCancel}>
      <Dialog.Portal>
        <Dialog.Overlay className="overlay" />
        <Dialog.Content className="dialog" data-wide={wide}>
          <Dialog.Title>{title}</Dialog.Title>
          <Dialog.Description className="muted">{description}</Dialog.Description>
          <GuardContext value={undefined}>{children}</GuardContext>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

export function FormDialog({ title, description, wide, decisionSubject, ...form }: Props) {
  const body = <Form shortcuts={false} {...form} />;
  return (
    <Modal title={title} description={description} wide={wide} onCancel={form.onCancel}>
      {decisionSubject === undefined ? (
        body
      ) : (
        <DecisionGuard subject={decisionSubject}>{body}</DecisionGuard>
      )}
    </Modal>
  );
}

/** Says why something cannot be done. */
export function Refusal({ children, ...modal }: ModalProps) {
  return (
    <Modal {...modal}>
      <div className="form">
        {children}
        <div className="actions">
          <Button onPress={modal.onCancel}>Close</Button>
        </div>
      </div>
    </Modal>
  );
}
