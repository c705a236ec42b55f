import { META } from '../../src/platform/sql/table.ts';

const modules = import.meta.glob('../../src/**/tables.ts', { eager: true });

/** Every table that the running code describes. */
export const TABLES = [META, ...Object.values(modules).flatMap((module) => Object.values(module))].filter(
  (value) => value.columns !== undefined,
);
