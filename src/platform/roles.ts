/** The parts of the program. One process runs all of them unless `SPILLWAY_ROLES` names some. */
export const ROLES = ['catalog', 'gateway', 'push', 'admin', 'worker', 'scheduler'] as const;

export type Role = (typeof ROLES)[number];

/** What does not happen while no process has the role. */
export const WITHOUT_ROLE: Readonly<Record<Role, string>> = {
  catalog: 'Sale pages are not served.',
  gateway: 'Nobody can buy.',
  push: 'Results are not pushed, so buyers poll for them.',
  admin: 'Payments cannot be reported, and operators cannot act.',
  worker: 'Purchases that Redis admits do not become orders.',
  scheduler: 'No order expires, no line is served and no webhook is sent.',
};
