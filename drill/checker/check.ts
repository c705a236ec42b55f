import { checkAnswers, checkOrigins, checkRequests, checkService } from './answers.ts';
import type { Breach, Evidence } from './evidence.ts';
import { checkQuarantine, checkRestored } from './loss.ts';
import { checkSlots } from './slots.ts';
import { checkLimits, checkStock } from './stock.ts';

/** Compares what everyone was told with the rows, against the six promises. */
export function check(evidence: Evidence): Breach[] {
  const binding = stillBinding(evidence);
  const breaches = [
    ...checkStock(evidence),
    ...checkLimits(evidence),
    ...checkSlots(evidence),
    ...checkOrigins(evidence),
    ...checkAnswers(binding),
    ...checkRequests(binding),
    ...checkService(evidence),
    ...checkQuarantine(evidence),
    ...checkRestored(evidence),
  ];
  return [...new Map(breaches.map((breach) => [breach.detail, breach])).values()];
}

/** A restored database cannot honour what was said of its lost commits, so only later buyers' answers count in full. */
function stillBinding(evidence: Evidence): Evidence {
  const { restored, answers, pushed } = evidence;
  if (restored === undefined) return evidence;
  const earlier = new Set(answers.filter(({ sentAt }) => sentAt < restored.at).map(({ buyerId }) => buyerId));
  const later = ({ buyerId }: { buyerId: string }): boolean => !earlier.has(buyerId);
  return { ...evidence, answers: answers.filter(later), pushed: pushed.filter(later) };
}
