import { words } from './language.ts';

export const say = words(
  {
    title: 'Blocks',
    about: 'A change reaches every instance within a second.',
    buyers: { label: 'Buyer ids', hint: 'One a line, or with commas between.' },
    ranges: { label: 'Addresses', hint: 'Such as 203.0.113.7 or 203.0.113.0/24.' },
    find: 'Find a buyer id or an address, exactly as it was blocked',
    nothingTyped: 'Type at least one buyer id or address.',
    outcomes: {
      block: {
        done: (entries: string) => `Blocked: ${entries}.`,
        rest: (entries: string) => `Already blocked: ${entries}.`,
      },
      unblock: {
        done: (entries: string) => `Unblocked: ${entries}.`,
        rest: (entries: string) => `Not on the list: ${entries}.`,
      },
    },
    unblockSeveral: {
      label: 'Unblock several',
      title: 'Unblock',
      confirm: 'Unblock them',
    },
    block: {
      label: 'Block',
      title: 'Block in every sale',
      confirm: 'Block them',
    },
    blockAbout:
      'A blocked buyer cannot buy, and gets nothing from a waitlist or a draw. Orders that exist stay as they are.',
    unblock: 'Unblock',
    unblockTitle: (value: string) => `Unblock ${value}?`,
    unblockIt: 'Yes, unblock',
    empty: 'Nobody is blocked.',
    notListed: 'This is not on the list.',
    blocked: 'Blocked',
    kind: 'Kind',
    kinds: {
      buyer: 'Buyer',
      range: 'Address',
    },
    since: 'Since',
  },
  {
    title: '屏蔽名单',
    about: '修改会在一秒内同步到所有实例。',
    buyers: { label: '买家 ID', hint: '每行一个，或用逗号分隔。' },
    ranges: { label: '地址', hint: '例如 203.0.113.7 或 203.0.113.0/24。' },
    find: '查找买家 ID 或地址（须与屏蔽时完全一致）',
    nothingTyped: '请至少填写一个买家 ID 或地址。',
    outcomes: {
      block: {
        done: (entries) => `已屏蔽 ${entries} 项。`,
        rest: (entries) => `另有 ${entries} 项此前已屏蔽。`,
      },
      unblock: {
        done: (entries) => `已解除 ${entries} 项。`,
        rest: (entries) => `另有 ${entries} 项不在名单中。`,
      },
    },
    unblockSeveral: {
      label: '批量解除',
      title: '解除屏蔽',
      confirm: '确认解除',
    },
    block: {
      label: '屏蔽',
      title: '在所有活动中屏蔽',
      confirm: '确认屏蔽',
    },
    blockAbout: '被屏蔽的买家无法购买，也不会通过候补或抽签获得商品。已有订单不受影响。',
    unblock: '解除屏蔽',
    unblockTitle: (value) => `解除对 ${value} 的屏蔽？`,
    unblockIt: '确认解除',
    empty: '屏蔽名单为空。',
    notListed: '不在名单中。',
    blocked: '屏蔽对象',
    kind: '类型',
    kinds: {
      buyer: '买家',
      range: '地址',
    },
    since: '屏蔽时间',
  },
);
