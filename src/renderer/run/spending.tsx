import './spending.css';
import { ChartColumn } from 'lucide-react';
import { formatBudget, formatCount, formatDuration } from '../../harness/format/index.ts';
import type { RunView, Spending, StepBucket } from '../../harness/service/index.ts';
import { Empty } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { Section } from '../ui/values.tsx';
import { showEntry } from './view-state.ts';

type Series = 'model' | 'tools' | 'waiting';

const MOST_TOOLS = 12;
const LABELS: Record<Series, string> = { model: 'Model', tools: 'Tools', waiting: 'Waiting' };

const sum = (amounts: number[]) => amounts.reduce((total, amount) => total + amount, 0);
const formatStepRange = ({ firstStep, lastStep }: StepBucket) =>
  firstStep === lastStep ? `Step ${firstStep}` : `Steps ${firstStep} to ${lastStep}`;

function Key({ series }: { series: Series }) {
  return (
    <span className="chart-key muted">
      <i data-series={series} />
      {LABELS[series]}
    </span>
  );
}

/** The whole of a run's time, in one bar. */
export function TimeShares({ spending: { buckets, waitingMs } }: { spending: Spending }) {
  const shares: [Series, number][] = [
    ['model', sum(buckets.map(({ modelMs }) => modelMs))],
    ['tools', sum(buckets.map(({ toolMs }) => toolMs))],
    ['waiting', waitingMs],
  ];
  const shown = shares.filter(([, ms]) => ms > 0);
  if (shown.length === 0) return null;
  return (
    <Section title="Time">
      <div className="shares" aria-hidden>
        {shown.map(([series, ms]) => (
          <i key={series} data-series={series} style={{ flexGrow: ms }} />
        ))}
      </div>
      {shown.map(([series, ms]) => (
        <div key={series} className="budget">
          <Key series={series} />
          <span className="number">{formatDuration(ms)}</span>
        </div>
      ))}
    </Section>
  );
}

function Columns(props: {
  title: string;
  buckets: StepBucket[];
  parts: [Series, (bucket: StepBucket) => number][];
  format: (amount: number) => string;
}) {
  const { title, buckets, parts, format } = props;
  const totals = buckets.map((bucket) => sum(parts.map(([, of]) => of(bucket))));
  const most = Math.max(...totals);
  if (most === 0) return null;
  const describe = (bucket: StepBucket) =>
    `${formatStepRange(bucket)}: ${parts.map(([series, of]) => `${series} ${format(of(bucket))}`).join(', ')}`;
  return (
    <section className="chart" aria-label={title}>
      <header className="actions">
        <h3>{title}</h3>
        <span className="muted grow">{format(sum(totals))} in all</span>
        {parts.length > 1 && parts.map(([series]) => <Key key={series} series={series} />)}
      </header>
      <div className="chart-scale muted number" aria-hidden>
        <span>{format(most)}</span>
        <span>0</span>
      </div>
      <div className="chart-columns">
        {buckets.map((bucket, index) => (
          <button
            key={bucket.firstStep}
            type="button"
            title={describe(bucket)}
            aria-label={describe(bucket)}
            onClick={() => showEntry(bucket.position)}
          >
            {parts.map(([series, of]) => (
              <i
                key={series}
                data-series={series}
                style={{ height: `${(100 * of(bucket)) / most}%` }}
              />
            ))}
            {index % Math.ceil(buckets.length / 12) === 0 && (
              <span className="muted">{formatCount(bucket.firstStep)}</span>
            )}
          </button>
        ))}
      </div>
    </section>
  );
}

function Tools({ tools }: Pick<Spending, 'tools'>) {
  const most = Math.max(1, tools[0]?.ms ?? 0);
  return (
    <section className="section" aria-label="Time by tool">
      <h3>Time by tool</h3>
      {tools.slice(0, MOST_TOOLS).map(({ name, calls, ms }) => (
        <div key={name} className="tool-time">
          <code className="clip">
            <Text>{name}</Text>
          </code>
          <i data-series="tools" style={{ width: `${(100 * ms) / most}%` }} />
          <span className="muted number">{formatCount(calls, 'call')}</span>
          <span className="number">{formatDuration(ms)}</span>
        </div>
      ))}
      {tools.length > MOST_TOOLS && (
        <p className="muted">And {formatCount(tools.length - MOST_TOOLS, 'quicker tool')}.</p>
      )}
    </section>
  );
}

/** Where the time and the money went. A column leads to its step in the timeline. */
export function SpendingCharts({ view: { spending, run } }: { view: RunView }) {
  const { buckets, tools } = spending;
  if (buckets.length === 0)
    return (
      <Empty
        icon={ChartColumn}
        title="Nothing spent yet"
        text="The time, tokens and cost of each step appear here."
      />
    );
  const priced = run.budgets.used.costUsd !== null;
  const estimateNote = buckets.some(({ estimated }) => estimated) ? ', with estimates' : '';
  return (
    <div className="page charts">
      <Columns
        title="Time by step"
        buckets={buckets}
        parts={[
          ['model', ({ modelMs }) => modelMs],
          ['tools', ({ toolMs }) => toolMs],
        ]}
        format={formatDuration}
      />
      {priced && (
        <Columns
          title={`Cost by step${estimateNote}`}
          buckets={buckets}
          parts={[['model', ({ costUsd }) => costUsd]]}
          format={(usd) => formatBudget('costUsd', usd)}
        />
      )}
      <Columns
        title={`Tokens by step${estimateNote}`}
        buckets={buckets}
        parts={[['model', ({ tokens }) => tokens]]}
        format={formatCount}
      />
      {!priced && (
        <p className="muted">
          The cost is unknown: a reply came without a price or a count of its tokens.
        </p>
      )}
      {tools.length > 0 && <Tools tools={tools} />}
    </div>
  );
}
