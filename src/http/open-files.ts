// How many connections a process can afford. Each takes one open file.

/** Kept for the stores, webhooks and static files: this many, and a fiftieth of the limit. */
const RESERVED_FILES = 256;

/** Above each share of the files that connections may have, one more thing is given up. */
export const FILE_SHARES = {
  /** New WebSockets are refused. Their buyers poll instead. */
  sockets: 0.7,
  /** A buyer's connection is closed after each answer. */
  keepAlive: 0.8,
  /** Each new connection closes an idle one. */
  idle: 0.9,
  /** Buyers get `busy`, which leaves the rest to operators and health checks. */
  buyers: 0.95,
} as const;

export interface OpenFiles {
  openFilesLimit: number;
  /** HTTP connections and WebSockets together. */
  connectionsLimit: number;
}

let known: OpenFiles | undefined;

export function openFiles(): OpenFiles {
  if (known) return known;
  // Otherwise the report looks up the name of every socket's peer.
  Object.assign(process.report, { excludeNetwork: true });
  const { userLimits } = process.report.getReport() as { userLimits?: { open_files: { soft: number | 'unlimited' } } };
  const limit = Number(userLimits?.open_files.soft) || Number.MAX_SAFE_INTEGER;
  const reserved = Math.min(RESERVED_FILES + limit / 50, limit / 2);
  known = { openFilesLimit: limit, connectionsLimit: Math.floor(limit - reserved) };
  return known;
}
