export const code = (text: string) => `\`${text}\``;

/** Keeps Markdown from reading prose as markup. Code spans are left as they are. */
export const plain = (text: string) =>
  text.replace(/`[^`]*`|[*<]/g, (found) => (found.length > 1 ? found : `\\${found}`));

const cell = (text: string) => plain(text).replaceAll('|', '\\|');

export function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows]
    .map((row) => `| ${row.map(cell).join(' | ')} |`)
    .join('\n');
}
