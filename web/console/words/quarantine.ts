import { CAUSES } from '../../../src/features/quarantine/words.ts';
import { words } from './language.ts';

export const say = words(
  {
    title: 'Quarantine',
    since: (time: string) => `In quarantine since ${time}.`,
    causes: CAUSES,
    about:
      'Nothing is sold, expired, drawn or sent until you lift it. Enter what is missing first, or its units will be sold again.',
    download: 'Download lost orders',
    enter: {
      label: 'Enter lost orders',
      title: 'Enter the lost orders?',
      confirm: 'Enter',
    },
    enterAbout:
      'Each order that Redis still knew goes back into the ledger, with its payment. The shop may know of more.',
    lift: {
      label: 'Lift quarantine',
      title: 'Lift the quarantine?',
      confirm: 'Lift',
    },
    liftAbout:
      'The units of orders that are still missing go on sale again, overdue orders expire, and webhooks are sent. If this is a copy for testing, remove its webhooks first.',
    noneKnown: 'Spillway knows of no lost order. Compare the ledger with the shop’s own records.',
    refundAgain: 'Entered without its refund. Record the refund again.',
    entered: (entered: number, refused: number) => `Orders entered: ${entered}. Refused: ${refused}.`,
    more: (orders: number) => `${orders} more need your attention.`,
  },
  {
    title: '隔离',
    since: (time) => `自 ${time} 起处于隔离状态。`,
    causes: {
      history_lost: '数据库丢失了已提交的数据，可能发生过故障切换或恢复。订单和付款可能有缺失。',
      database_moved: '此数据库是一份副本，无法确认其是否完整。它可能是恢复的备份，也可能是测试用的副本。',
    },
    about: '解除隔离之前，不会售卖、超时、抽签或发送事件。请先补录缺失的订单，否则这些商品会被再次售出。',
    download: '下载丢失的订单',
    enter: {
      label: '补录丢失的订单',
      title: '补录丢失的订单？',
      confirm: '确认补录',
    },
    enterAbout: 'Redis 中仍有记录的订单将连同付款写回账本。商城的记录中可能还有更多订单。',
    lift: {
      label: '解除隔离',
      title: '解除隔离？',
      confirm: '确认解除',
    },
    liftAbout:
      '仍然缺失的订单所占商品将重新上架，逾期订单将超时，Webhook 将恢复发送。如果这是测试副本，请先删除其 Webhook。',
    noneKnown: 'Spillway 未发现丢失的订单。请将账本与商城自己的记录核对。',
    refundAgain: '已补录，但不含退款。请重新记录退款。',
    entered: (entered, refused) => `已补录 ${entered} 个订单，拒绝 ${refused} 个。`,
    more: (orders) => `另有 ${orders} 个订单需要处理。`,
  },
);
