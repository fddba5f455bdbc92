/** One line of the table. Each series holds one figure per sample. */
export interface Row {
  measure: string;
  unit: string;
  /** Rows that have one are gathered into a grid, with a line for each measure. */
  column?: string;
  /** Reins first, then what it is compared with, then anything else worth seeing beside them. */
  series: Record<string, number[]>;
  /** `lead` is the second series over the first, and `share` the first over the second. */
  ratio?: 'lead' | 'share';
  /** A bound on the ratio or, where there is none, on the largest of Reins's figures. */
  target?: { atLeast: number } | { atMost: number };
}

/** The default export of each file in sections/. A file's number gives its place in the table. */
export interface Section {
  /** Samples of each contender, unless the command line says otherwise. */
  samples: number;
  /** It opens the console, which takes a whole build and a display. */
  needsConsole?: boolean;
  measure(samples: number): Promise<Row[]>;
}

/** One figure out of every sample of every contender. */
export function seriesOf<Sample>(
  samples: Record<string, Sample[]>,
  figure: (sample: Sample) => number,
): Row['series'] {
  return Object.fromEntries(
    Object.entries(samples).map(([name, taken]) => [name, taken.map(figure)]),
  );
}

export function median(figures: number[]): number {
  const sorted = figures.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}
