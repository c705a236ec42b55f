import { SpillwayError } from '../client/error.ts';
import { StartError } from '../platform/errors.ts';
import { CommandError } from './command-error.ts';
import { printable } from './terminal.ts';

const ADVICE: Readonly<Record<string, string>> = {
  unreachable: 'Is the engine running? Name it with --url or SPILLWAY_URL.',
  bad_response: 'Check --url or SPILLWAY_URL.',
  not_found: "Check the address, and that the instance's SPILLWAY_ROLES include admin, or catalog for a proof.",
  unknown_sale: '`spillway sale list --all` shows the ids.',
  unknown_order: '`spillway orders find ID` finds an order by any id.',
  unknown_webhook: '`spillway webhooks list` shows the ids.',
  unknown_key: '`spillway keys list` shows the names.',
};

/** What to tell the operator, or nothing if the error is a bug and its stack is wanted. */
export function explainFailure(error: unknown): string | undefined {
  if (error instanceof StartError) return error.message;
  if (error instanceof CommandError) return error.lines.map(printable).join('\n');
  if (!(error instanceof SpillwayError)) return undefined;
  if (error.code === 'unauthenticated') {
    return 'The engine does not accept this key. It may be wrong, revoked or expired. Check SPILLWAY_ADMIN_KEY or, if that is unset, SPILLWAY_DATA_DIR.';
  }
  return printable(`${error.message} ${ADVICE[error.code] ?? `(${error.code})`}`);
}
