import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, Info, LoaderCircle, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from './button.tsx';
import { useGuardHold } from './decision-guard.tsx';
import { Text } from './text.tsx';

export type Tone = 'neutral' | 'accent' | 'good' | 'warn' | 'bad';

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  text: string;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, text, children }: EmptyProps) {
  return (
    <div className="empty">
      <span className="tile">
        <Icon />
      </span>
      <h2>{title}</h2>
      <p className="muted prose">
        <Text>{text}</Text>
      </p>
      {children && <div className="actions">{children}</div>}
    </div>
  );
}

/** Fades in after a moment, so that a quick load shows nothing. It blocks the enclosing `DecisionGuard`. */
export function Loading({ text = 'Loading…' }: { text?: string }) {
  useGuardHold(true);
  return (
    <output className="loading muted">
      <LoaderCircle className="spin" />
      {text}
    </output>
  );
}

export function Failed({ message, retry }: { message: string; retry: () => void }) {
  return (
    <Empty icon={CircleAlert} title="This could not be shown" text={message}>
      <Button onPress={retry}>Try again</Button>
    </Empty>
  );
}

export function Loaded<Data>(props: {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}) {
  const { query, children } = props;
  if (query.isError)
    return <Failed message={query.error.message} retry={() => void query.refetch()} />;
  return query.isPending ? <Loading /> : children(query.data);
}

interface NoticeProps {
  tone: Tone;
  icon?: LucideIcon;
  title?: string;
  text?: string;
  /** Buttons. */
  children?: ReactNode;
}

export function Notice({ tone, icon, title, text, children }: NoticeProps) {
  const Icon = icon ?? (tone === 'bad' ? CircleAlert : tone === 'warn' ? TriangleAlert : Info);
  return (
    <div className="notice" data-tone={tone} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon className="toned" />
      <div className="grow prose">
        {title && <strong>{title}</strong>}
        {text && <Text>{text}</Text>}
      </div>
      {children}
    </div>
  );
}
