import type { Problem } from '../api/common.ts';

/**
 * A call that did not succeed. Besides the engine's codes, `code` can be `unreachable` (no answer came, and `status`
 * is 0) or `bad_response` (something else answered, such as a proxy's error page).
 */
export class SpillwayError extends Error {
  override name = 'SpillwayError';
  readonly problem: Problem;
  readonly code: string;
  readonly status: number;
  /** From `Retry-After`, or 0. */
  readonly retryAfterMs: number;

  constructor(problem: Problem, { retryAfterMs = 0, ...options }: ErrorOptions & { retryAfterMs?: number } = {}) {
    super(problem.detail, options);
    this.problem = problem;
    this.code = problem.code;
    this.status = problem.status;
    this.retryAfterMs = retryAfterMs;
  }

  /** Whether the call may have taken effect all the same. */
  get outcomeUnknown(): boolean {
    if (this.problem.shed) return false;
    return this.status === 0 || this.status >= 500 || (this.code === 'bad_response' && this.status < 300);
  }

  /** Whether the same call may fare better later. */
  get transient(): boolean {
    return this.outcomeUnknown || this.status === 503 || this.status === 408 || this.status === 429;
  }
}

/** A problem that the client found itself. */
export function localProblem(status: number, code: string, detail: string): Problem {
  return { type: 'about:blank', title: code, status, code, detail };
}
