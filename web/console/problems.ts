// The engine explains a refusal to programmers, in English. This says it to an operator, in the operator's language.

import type { Problem } from '../../src/api/common.ts';
import { SpillwayError } from '../../src/client/error.ts';
import { count } from './money.ts';
import { span } from './time.ts';
import { say as codeWords } from './words/codes.ts';
import { say } from './words/problems.ts';

const { faults } = say;

/** The first pattern that matches a problem's `detail` gives its sentence, from what the pattern captures. */
const SENTENCES: readonly [RegExp, (first: string, second: string) => string][] = [
  [/repeats the code (".*")/, codeWords.faults.repeated],
  [/^The code (".*") was revoked/, codeWords.faults.wasRevoked],
  [/^The code (".*") exists, and its uses are (\d+)/, codeWords.faults.otherUses],
  [/is (".*"), which is no code of this sale/, codeWords.faults.unknown],
  [/^codes\S+ must have more than spaces/, () => codeWords.faults.blank],
  [/^codes\S+ must be at most/, () => codeWords.faults.tooLong],
  [/cannot become codeOnly/, () => codeWords.faults.inLine],
  [/Seconds must be a whole number from (\d+) to (\d+)/, (least, most) => faults.range(span(+least), span(+most))],
  [/\.price must be a whole number/, () => faults.price],
  [/must be a whole number from (\d+) to (\d+)/, (least, most) => faults.range(count(+least), count(+most))],
  [/^payBy must be later .* at most (\d+) seconds/, (seconds) => faults.payBy(span(+seconds))],
  [/ (is required|must not be empty)\.$/, () => faults.required],
  [/more than (\d+) characters/, faults.tooLong],
  [/more than (\d+) items/, faults.tooMany],
  [/must be 1 to 64 of a-z/, () => faults.name],
  [/must be 1 to \d+ bytes of well-formed/, () => faults.id],
  [/ISO 4217 code in capitals, such as CNY\.$/, () => faults.currency],
  [/not an ISO 4217 code\. You may mean (\w+)/, faults.currencyMeant],
  [/not an ISO 4217 code/, () => faults.currency],
  [/but the sale's limitPerBuyer is (\d+)/, faults.aboveSaleLimit],
  [/^This buyer is blocked/, () => faults.blockedBuyer],
  [/^The buyer would be over a limit\. Raise/, () => faults.overLimit],
  [/^Too few units are on sale/, () => faults.tooFewUnits],
  [/only placeholders are (\S+) and (\S+)\.$/, faults.urlWith],
  [/must be an http or https URL/, () => faults.url],
  [/no user or password/, () => faults.password],
  [/or an origin such as/, () => faults.origin],
  [/IPv4 or IPv6 address/, () => faults.address],
  [/must be after startsAt/, () => faults.afterStart],
  [/must be before startsAt/, () => faults.beforeStart],
  [/needs "mode": "draw"/, () => faults.onlyForDraw],
  [/is required for a draw/, () => faults.drawTime],
  [/must not be below the price/, () => faults.belowPrice],
  [/must be no later than drawAt/, () => faults.notAfterDraw],
  [/must not be before drawAt/, () => faults.notBeforeDraw],
  [/must be no later than endsAt/, () => faults.notAfterEnd],
  [/list of this draw is final/, () => faults.listFinal],
  [/(?:paces|closes) a line/, () => faults.onlyForLine],
  [/\.sku repeats/, () => faults.repeated],
  [/ repeats (".*")\.$/, faults.twice],
  [/(".*"), which is not the id of one of the pools/, faults.noPool],
  [/(".*"), which is not the id of one of the slots/, faults.noSlot],
  [/(".*"), which is not the sku of another item/, faults.noSku],
  [/must lead to an item that is sold alone/, () => faults.neverAlone],
  [/needs an order of (\d+) lines/, faults.needsLines],
  [/must not be (before|after) the sale's/, () => faults.withinSale],
  [/must be after the slot's startsAt/, () => faults.afterStart],
  [/^slots cannot be used in a draw/, () => faults.slotsInDraw],
  [/must not be longer than \d+ bytes/, () => faults.id],
  [/^room\.opensAt must be no later/, () => faults.byStart],
  [/because the waiting room has admitted/, () => faults.roomAdmits],
  [/^Buyers are in line for .*, so it cannot (require|move)/, () => faults.inLine],
  [/cannot change, because a buyer/, () => faults.fixed],
  [/but (\d+) units of .* are taken/, faults.held],
  [/cannot become a draft/, () => faults.noDraft],
  [/^(".*") has orders and cannot be removed\. Lower its stock to (\d+)/, faults.hasOrders],
  [/^Buyers are in line for (".*")\./, faults.wanted],
  [/^Buyers are waiting in the line/, () => faults.inLine],
  [/is being drawn/, () => faults.drawing],
  [/cannot be lowered until the draw/, () => faults.limitKept],
  [/more than the (\d+) not yet refunded/, faults.refundable],
  [/was paid for the units of this refund/, () => faults.abovePaid],
  [/^This item is sold only in an order with/, () => faults.addOnAlone],
  [/^The item (".*") is cancelled\./, faults.itemCancelled],
  [/^This sale has no item with that sku/, () => faults.unknownSku],
  [/^The draw has not been held, so no order/, () => faults.notDrawnYet],
  [/^An order that is \w+ cannot be/, () => faults.orderChanged],
  [/^The sale has not ended/, () => faults.notEnded],
  [/has unpaid units: (\d+)/, faults.unpaidLeft],
  [/line or draw is not finished/, () => faults.lineUnfinished],
  [/are still being processed/, () => faults.stillProcessing],
  [/so it cannot be deleted/, () => faults.saleUsed],
  [/in quarantine, and may lack/, () => faults.quarantined],
  [/link-local or metadata/, () => faults.forbiddenHost],
  [/more than (\d+) webhooks/, faults.tooManyWebhooks],
];

/** Undefined for a problem that the console has no words of its own for. */
export function ownSentence({ code, detail }: Problem): string | undefined {
  if (Object.hasOwn(say.codes, code)) return say.codes[code as keyof typeof say.codes];
  for (const [pattern, sentence] of SENTENCES) {
    const [whole, first = '', second = ''] = pattern.exec(detail) ?? [];
    if (whole !== undefined) return sentence(first, second);
  }
  return undefined;
}

/** For showing beside the field at fault, which the sentence then need not name. */
export function fieldFault(problem: Problem): string {
  const { field, detail } = problem;
  return (
    ownSentence(problem) ?? say.other(detail.startsWith(`${field} `) ? detail.replace(`${field}`, 'This') : detail)
  );
}

export function explain(error: unknown, doing: 'reading' | 'writing'): string {
  if (!(error instanceof SpillwayError)) return error instanceof Error ? error.message : String(error);
  const sentence = ownSentence(error.problem) ?? say.other(error.message);
  return error.outcomeUnknown && doing === 'writing' ? `${sentence} ${say.mayBeDone}` : sentence;
}
