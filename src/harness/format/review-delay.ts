/**
 * How long a question must be on screen, with no input aimed at it, before the console or a terminal
 * prompt accepts an answer. It exceeds the interval of a double press and of key repeat.
 */
export const REVIEW_DELAY_MS = 500;
