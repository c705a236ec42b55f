import type { FastifyReply } from 'fastify';
import type { Order } from '../../api/orders.ts';
import type { Engine } from '../../app/engine.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import { type Answer, couldExist } from '../../http/routing.ts';
import { isRefusal, type OrderCommand } from '../../sale/commands.ts';
import { viewOf } from './views.ts';

/** Runs a command on an order, and answers with the order as it then stands. */
export async function changeOrder(
  { orders, catalog }: Pick<Engine, 'orders' | 'catalog'>,
  reply: FastifyReply,
  command: OrderCommand,
): Answer<Order> {
  if (!couldExist(command.orderId)) return sendProblem(reply, 'unknown_order');
  const outcome = await orders.change(command);
  return isRefusal(outcome) ? sendRefusal(reply, outcome) : viewOf(catalog, outcome);
}
