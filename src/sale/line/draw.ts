// The stages of a draw. Its shuffle is in the feature, because it needs the whole list.
import type { CloseDraw, Define, FinishDraw, Outcome, PublishHead, TakeRound } from '../commands.ts';
import { type Draw, drawCalledOff, type Sale } from '../model.ts';
import type { WorkingState } from '../working-state.ts';
import { roundFor } from './beacon.ts';
import { closesAt, FROM_THE_FRONT } from './place.ts';

/** The draw that a sale has once it is defined or edited. */
export function drawAfter(sale: Sale | undefined, command: Define): Draw | undefined {
  const { mode, drawAt = 0, beacon: wanted } = command.definition.terms;
  if (mode !== 'draw') return undefined;
  const lasting = sale && lastingDraw(sale, command);
  if (lasting && lasting.stage !== 'open') return lasting;
  const { beacon: before, ...draw } = lasting ?? newDraw(command);
  if (wanted === undefined) return draw;
  // A published draw keeps its chain whatever the settings become. Its round moves only with `drawAt`.
  const source = (sale?.terms.visibility !== 'draft' && before) || command.beacon;
  if (source === undefined) throw new Error('a beacon was defined without a chain');
  return { ...draw, beacon: { chain: source.chain, round: roundFor(source.chain, drawAt), key: source.key } };
}

/** A draw starts afresh if it is taken up after it was called off, or changed after it was held without entrants. */
function lastingDraw(sale: Sale, { definition: { terms }, earlyEnd }: Define): Draw | undefined {
  const takenUp = drawCalledOff(sale) && earlyEnd === undefined;
  const changed = terms.drawAt !== sale.terms.drawAt || terms.beacon !== sale.terms.beacon;
  return takenUp || (changed && sale.draw?.stage === 'drawn') ? undefined : sale.draw;
}

function newDraw({ seed }: Define): Draw {
  if (seed === undefined) throw new Error('a draw was defined without a seed');
  return { stage: 'open', ...seed };
}

function putDraw(working: WorkingState, sale: Sale, draw: Draw): void {
  working.changes.sale = { ...sale, revision: sale.revision + 1, draw };
}

export function closeDraw(working: WorkingState, sale: Sale): Outcome<CloseDraw> {
  const { draw } = sale;
  if (draw && working.now >= (closesAt(sale) ?? Number.POSITIVE_INFINITY)) {
    putDraw(working, sale, { ...draw, stage: 'closed' });
    // With a beacon, the event waits for the signed head, which it carries.
    if (!draw.beacon) working.changes.news.push({ type: 'draw.closed', places: working.line.waiting });
  }
  return { more: working.sale?.draw?.stage === 'closed' };
}

/** The first head stands. A second one, even of the same list, would look like cheating. */
export function publishHead(working: WorkingState, sale: Sale, { head }: PublishHead): Outcome<PublishHead> {
  const { draw } = sale;
  if (draw?.stage === 'closed' && draw.seedHash === head.seedHash && draw.head === undefined) {
    putDraw(working, sale, { ...draw, head });
    working.changes.news.push({ type: 'draw.closed', places: head.places });
  }
  return { more: true };
}

export function takeRound(working: WorkingState, sale: Sale, { round, signature }: TakeRound): Outcome<TakeRound> {
  const { draw } = sale;
  if (draw?.beacon?.round !== round || draw.stage === 'open') {
    return { refused: 'invalid_state', detail: 'The draw has not closed, so it is not waiting for this round.' };
  }
  if (draw.beacon.signature === undefined) putDraw(working, sale, { ...draw, beacon: { ...draw.beacon, signature } });
  return { more: true };
}

/** Every place has been given its turn. The winners' units are set aside, and the serving begins. */
export function finishDraw(working: WorkingState, sale: Sale, { allotted, pages }: FinishDraw): Outcome<FinishDraw> {
  if (sale.draw?.stage !== 'closed') return { more: true };
  putDraw(working, sale, { ...sale.draw, stage: 'drawn' });
  working.changes.news.push({ type: 'draw.drawn', places: working.line.waiting, pages });
  for (const [sku, units] of allotted) {
    for (const counter of working.countersOf(sku)) {
      working.putCounter({ ...counter, kept: counter.allotted + units, allotted: counter.allotted + units });
    }
  }
  working.putLine({ lastTurn: working.line.waiting, serving: true, ...FROM_THE_FRONT });
  return { more: true };
}
