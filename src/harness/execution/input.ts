import { isDeepStrictEqual } from 'node:util';
import type { InputAnswer, Question, ToolCall } from '../config/tool.ts';
import { Mutex } from '../util/mutex.ts';
import type { Attempt } from './attempt.ts';
import type { Invocation } from '../journal/report.ts';
import { getOpenQuestion } from '../journal/state.ts';

/** A write cannot run again, so its call stays open for the answer until this timeout. */
const INPUT_TIMEOUT_MS = 30 * 60_000;
const MAX_QUESTIONS = 32;
const UNANSWERED: InputAnswer = { action: 'cancel' };

async function waitForInput(attempt: Attempt, invocation: Invocation): Promise<InputAnswer> {
  const { journal } = attempt;
  const openQuestion = getOpenQuestion(invocation);
  const isAnswered = () => getOpenQuestion(invocation) !== openQuestion;
  await journal.commit();
  attempt.onHold?.();
  await attempt.waitUntil(isAnswered, INPUT_TIMEOUT_MS);
  await journal.append(() =>
    isAnswered()
      ? undefined
      : { type: 'input_given', id: invocation.id, operator: '', answer: UNANSWERED },
  );
  // The answer lets the write continue, so it must be durable first, like an intent.
  await journal.flush();
  return (!attempt.aborted.aborted && openQuestion?.answer) || UNANSWERED;
}

/** Creates the `ask` callback for one dispatch of a call. */
export function createInputHandler(attempt: Attempt, invocation: Invocation): ToolCall['ask'] {
  /** The answers from earlier dispatches of a read that this one has not used yet. */
  const earlierInputs = invocation.inputs?.slice() ?? [];
  const ask = async (question: Question): Promise<InputAnswer> => {
    const index = earlierInputs.findIndex((input) => isDeepStrictEqual(input.question, question));
    if (index !== -1) return earlierInputs.splice(index, 1)[0]?.answer ?? UNANSWERED;
    const mayAsk =
      invocation.state === 'pending' &&
      !getOpenQuestion(invocation) &&
      (invocation.inputs?.length ?? 0) < MAX_QUESTIONS;
    if (!mayAsk) return UNANSWERED;
    await attempt.appendRecord({ type: 'input_requested', id: invocation.id, question });
    return invocation.effect === 'write' ? waitForInput(attempt, invocation) : UNANSWERED;
  };
  const mutex = new Mutex();
  // If the store fails, the record of the call's outcome fails too and ends the attempt.
  return (question) =>
    mutex.run(() => ask(attempt.secrets.maskAll(question))).catch(() => UNANSWERED);
}
