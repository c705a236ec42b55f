import type { FastifyReply } from 'fastify';
import type { Order } from '../../api/orders.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import { type Answer, couldExist } from '../../http/routing.ts';
import { isRefusal, type OrderCommand } from '../../sale/commands.ts';
import { BUYER } from '../../sale/model.ts';
import type { Orders } from './orders.ts';
import { viewOf } from './views.ts';

/** Runs a command on an order, and answers with the order as it then stands. */
export async function changeOrder(
  { orders, catalog }: { orders: Orders; catalog: Catalog },
  reply: FastifyReply,
  command: OrderCommand,
): Answer<Order> {
  if (!couldExist(command.orderId)) return sendProblem(reply, 'unknown_order');
  const outcome = await orders.change(command);
  if (isRefusal(outcome)) return sendRefusal(reply, outcome);
  return viewOf(catalog, outcome, 'actor' in command && command.actor !== BUYER ? 'shop' : 'buyer');
}
