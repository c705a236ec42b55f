import { words } from './language.ts';

export const say = words(
  {
    title: 'API keys',
    about: 'Give each person and program a key with the least that it needs.',
    scopes: {
      metrics: 'metrics: scrape /metrics',
      read: 'read: look, and change nothing',
      orders: 'orders: also change orders',
      admin: 'admin: everything',
    },
    name: { label: 'Name', hint: 'In lower case. It stands in timelines and logs.' },
    scope: 'Scope',
    made: 'Made',
    empty: 'There is only the master key.',
    make: {
      label: 'New key',
      title: 'New API key',
      confirm: 'Make key',
    },
    copy: (name: string) => `Copy the key ${name} now. It is not shown again:`,
    revoke: 'Revoke',
    revokeTitle: (name: string) => `Revoke ${name}?`,
    revokeIt: 'Revoke it',
    revokeAbout: 'Whatever uses this key is shut out within a second. This cannot be undone.',
    exists: 'A key with this name exists already.',
  },
  {
    title: 'API 密钥',
    about: '为每个人和每个程序分配权限刚好够用的密钥。',
    scopes: {
      metrics: 'metrics：抓取 /metrics',
      read: 'read：只能查看',
      orders: 'orders：还可修改订单',
      admin: 'admin：全部权限',
    },
    name: { label: '名称', hint: '使用小写，会出现在时间线和日志中。' },
    scope: '权限',
    made: '创建',
    empty: '目前只有主密钥。',
    make: {
      label: '新建密钥',
      title: '新建 API 密钥',
      confirm: '创建密钥',
    },
    copy: (name) => `请立即复制密钥 ${name}，之后不会再显示：`,
    revoke: '吊销',
    revokeTitle: (name) => `吊销 ${name}？`,
    revokeIt: '确认吊销',
    revokeAbout: '使用此密钥的人和程序将在一秒内失去访问权限，且无法撤销。',
    exists: '已存在同名密钥。',
  },
);
