// What the review of a line needs to know about a place.
import { addColumn, type Migration } from './steps.ts';

export const entrants: Migration = [
  addColumn('spillway_places', 'network', 'key?'),
  addColumn('spillway_places', 'reason', 'text?'),
];
