import { type Row, median } from './section.ts';

const HEADINGS = ['Measure', 'Reins', 'Compared with', 'Also', 'Ratio', 'Target', 'Result'];
const digits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

function spread(figures: number[]): string {
  const [middle, least, most] = [median(figures), Math.min(...figures), Math.max(...figures)].map(
    (figure) => digits.format(figure),
  );
  return least === most ? `${middle}` : `${middle} (${least} to ${most})`;
}

function cellsOf({ measure, column, unit, series, ratio, target }: Row): string[] {
  const [ours = [], theirs = []] = Object.values(series);
  const [, peer = '', ...others] = Object.entries(series).map(
    ([name, figures]) => `${name} ${spread(figures)}`,
  );
  const share = median(ours) / median(theirs);
  const score = ratio ? { share, lead: 1 / share }[ratio] : Math.max(...ours);
  const times = ratio ? '×' : '';
  const [bound, met] = !target
    ? ['']
    : 'atLeast' in target
      ? [`≥ ${target.atLeast}${times}`, score >= target.atLeast]
      : [`≤ ${target.atMost}${times}`, score <= target.atMost];
  return [
    [measure, column, unit].filter(Boolean).join(', '),
    spread(ours),
    peer,
    others.join('; '),
    ratio ? `${digits.format(score)}×` : '',
    bound,
    target ? (met ? 'met' : '**missed**') : '',
  ];
}

/** Markdown, padded so that it also reads well on a terminal. */
function markdown(headings: string[], body: string[][]): string {
  const widths = headings.map((heading, column) =>
    Math.max(heading.length, ...body.map((cells) => cells[column]?.length ?? 0)),
  );
  return [headings, widths.map((width) => '-'.repeat(width)), ...body]
    .map(
      (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`,
    )
    .join('\n');
}

export const tableOf = (rows: Row[]) => markdown(HEADINGS, rows.map(cellsOf));

/** Only each row's figure and ratio. */
export function gridOf(rows: Row[]): string {
  const columns = [...new Set(rows.map(({ column = '' }) => column))];
  const brief = (row?: Row) => {
    if (!row) return '';
    const [, figure, , , ratio, , result] = cellsOf(row);
    return `${figure} ${row.unit}, ${ratio}${result === 'met' ? '' : ` ${result}`}`;
  };
  const body = [...Map.groupBy(rows, ({ measure }) => measure)].map(([measure, own]) => [
    measure,
    ...columns.map((name) => brief(own.find(({ column }) => column === name))),
  ]);
  return markdown(['Measure', ...columns], body);
}
