/** Under the 30 s that Kubernetes allows before it kills, so that a stuck drain is at least reported. */
export const DRAIN_DEADLINE_MS = 25_000;

export function nextStopSignal(): Promise<NodeJS.Signals> {
  // The handlers stay on: under `npm start` one Ctrl-C arrives twice, and the second must not cut the drain short.
  return new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
}
