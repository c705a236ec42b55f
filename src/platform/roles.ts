/** The parts of the program. One process runs all of them unless `SPILLWAY_ROLES` names some. */
export const ROLES = ['catalog', 'gateway', 'push', 'admin', 'worker', 'scheduler'] as const;

export type Role = (typeof ROLES)[number];
