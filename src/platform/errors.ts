/** The program cannot start as configured. The message names the setting and the fix, and holds no secret. */
export class StartError extends Error {
  override name = 'StartError';
}

/** The work could not be done or confirmed just now. Its outcome is unknown, and asking again is safe. */
export class BusyError extends Error {
  override name = 'BusyError';
}

/** A call that was never sent, or was turned away unread, and so is known to have done nothing. */
export class NotSentError extends BusyError {
  override name = 'NotSentError';
}

/** The store is up, but a grant, table or column that the call needs is missing. Other calls may well succeed. */
export class DeniedError extends BusyError {
  override name = 'DeniedError';
}

/** Whether an error says that the store is in trouble, and so says nothing about the call that met it. */
export function isOutage(error: unknown): error is BusyError {
  return error instanceof BusyError && !(error instanceof DeniedError);
}
