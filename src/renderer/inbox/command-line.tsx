import type { InvocationView } from '../../harness/service/index.ts';
import { Code, Text } from '../ui/text.tsx';
import { Section } from '../ui/values.tsx';

export function CommandLine({
  title,
  command,
}: Pick<InvocationView, 'command'> & { title: string }) {
  if (!command) return null;
  return (
    <Section title={title}>
      <Code>{command.line}</Code>
      <p className="muted small">
        <Text>{`In ${command.cwd ?? 'the working folder'}, with no shell.`}</Text>
      </p>
    </Section>
  );
}
