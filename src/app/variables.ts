export type Env = Record<string, string | undefined>;

/** Every setting of `spillway serve`. */
export const SETTINGS: readonly string[] = [
  'SPILLWAY_HOST',
  'SPILLWAY_PORT',
  'SPILLWAY_DATABASE_URL',
  'SPILLWAY_DATA_DIR',
  'SPILLWAY_REDIS_URL',
  'SPILLWAY_QUEUE_URL',
  'SPILLWAY_ADMIN_KEY',
  'SPILLWAY_JWT_SECRET',
  'SPILLWAY_JWKS_URL',
  'SPILLWAY_JWKS_ISSUER',
  'SPILLWAY_JWKS_AUDIENCE',
  'SPILLWAY_JWT_ISSUER',
  'SPILLWAY_JWT_AUDIENCE',
  'SPILLWAY_JWT_BUYER_CLAIM',
  'SPILLWAY_TRUSTED_PROXIES',
  'SPILLWAY_BEACON_URL',
  'SPILLWAY_BEACON_CHAIN',
  'SPILLWAY_ROLES',
  'SPILLWAY_PROCESSES',
  'SPILLWAY_LOG_LEVEL',
  'SPILLWAY_ACCEPT_RISKS',
];

/** Read by the other commands, which often share a shell with the engine. */
const OF_COMMANDS: readonly string[] = ['SPILLWAY_URL'];

/** Compose files and templates turn a missing variable into an empty one. */
export function withoutEmpty(env: Env): Env {
  return Object.fromEntries(Object.entries(env).filter(([, value]) => value));
}

/** They may be misspelt settings. They cannot be refused: Kubernetes adds some for each Service named spillway. */
export function unknownVariables(env: Env): string[] {
  const isKnown = (name: string): boolean => SETTINGS.includes(name) || OF_COMMANDS.includes(name);
  return Object.keys(env).filter((name) => /^\s*spillway_/i.test(name) && !isKnown(name));
}
