// Settings that can lose confirmed orders, give wrong answers or expose secrets. Each stops the start, unless the
// operator has named it in SPILLWAY_ACCEPT_RISKS. docs/configuration.md describes them.
import { StartError } from './errors.ts';

export const RISK_NAMES = [
  'fsync',
  'full_page_writes',
  'server_encoding',
  'innodb_flush_log_at_trx_commit',
  'innodb_doublewrite',
  'sync_binlog',
  'binlog_format',
  'sysdate_is_now',
  'maxmemory_policy',
  'redis_unchecked',
  'file_modes',
  'kafka_plain_password',
  'jwks_without_tls',
  'tls_unverified',
] as const;

export type RiskName = (typeof RISK_NAMES)[number];
export type AcceptedRisks = ReadonlySet<RiskName>;

export interface Risk {
  name: RiskName;
  /** A sentence that names the setting and says what can go wrong. It holds no secret. */
  problem: string;
  fix: string;
}

export function parseAcceptedRisks(text = ''): AcceptedRisks {
  const words = text.split(/[\s,]+/).filter(Boolean);
  const unknown = words.findIndex((word) => !RISK_NAMES.includes(word as RiskName));
  if (unknown < 0) return new Set(words as RiskName[]);
  throw new StartError(
    `SPILLWAY_ACCEPT_RISKS has an unknown name in place ${unknown + 1} of its list. The names are ${RISK_NAMES.join(', ')}.`,
  );
}

/** One message for all the risks that are not accepted, so that the operator can fix them in one go. */
export function refusalOf(found: readonly Risk[], accepted: AcceptedRisks): string | undefined {
  const refused = found.filter(({ name }) => !accepted.has(name));
  if (refused.length === 0) return undefined;
  const names = new Set([...accepted, ...refused.map(({ name }) => name)]);
  const reasons = refused.map(({ problem, fix }) => `${problem} ${fix}`).join(' ');
  return `${reasons} To take the risk anyway, set SPILLWAY_ACCEPT_RISKS=${[...names].join()}`;
}

/** Stops the start unless every risk is accepted. Returns a warning for each, for the log. */
export function checkRisks(found: readonly Risk[], accepted: AcceptedRisks): string[] {
  const refusal = refusalOf(found, accepted);
  if (refusal !== undefined) throw new StartError(refusal);
  return found.map(({ name, problem }) => `${problem} SPILLWAY_ACCEPT_RISKS accepts this as ${name}.`);
}
