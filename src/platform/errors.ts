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
