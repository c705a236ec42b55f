import { words } from './language.ts';

export const say = words(
  {
    title: (id: string) => `The data of buyer ${id}`,
    about: 'Export all that is kept about this id, or erase the id for good.',
    download: 'Export',
    incomplete: 'The export is incomplete: Redis did not answer, or a list was too long.',
    erase: { label: 'Erase', confirm: 'Erase the buyer' },
    eraseTitle: (id: string) => `Erase buyer ${id}?`,
    eraseAbout:
      'A random pseudonym takes the place of the id. Orders, payments and totals stay. This cannot be undone, and it does not reach backups or your own systems.',
    erased: (pseudonym: string, sales: number) => `The id is erased, and is now ${pseudonym}. Sales changed: ${sales}.`,
    filesWait: 'SQLite’s files keep traces of the id until no sale is open.',
    copies: (names: string) => `These copies in the data folder may still have the id: ${names}.`,
  },
  {
    title: (id) => `买家 ${id} 的数据`,
    about: '导出与此 ID 有关的全部数据，或永久抹除此 ID。',
    download: '导出',
    incomplete: '导出不完整：Redis 没有响应，或某个列表过长。',
    erase: { label: '抹除', confirm: '抹除买家' },
    eraseTitle: (id) => `抹除买家 ${id}？`,
    eraseAbout: '此 ID 将被替换为随机化名。订单、付款和汇总数据保留。此操作无法撤销，也不会影响备份和你自己的系统。',
    erased: (pseudonym, sales) => `此 ID 已抹除，现为 ${pseudonym}。涉及活动：${sales} 个。`,
    filesWait: '在没有活动进行之前，SQLite 的文件中仍留有此 ID 的痕迹。',
    copies: (names) => `数据目录中的这些副本可能仍含有此 ID：${names}。`,
  },
);
