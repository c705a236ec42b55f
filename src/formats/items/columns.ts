// The columns of a spreadsheet of items.
import type { SaleInput } from '../../api/sales.ts';

export type Item = SaleInput['items'][number];

export interface Column {
  kind: 'id' | 'text' | 'url' | 'money' | 'whole' | 'ids' | 'flag' | 'pairs';
  /** Besides the field's name. The first is the Chinese heading of an export. */
  headings: readonly [string, ...string[]];
}

/** In the order of an export. A field of an item that has no column is a type error. */
export const ITEM_COLUMNS: Readonly<Record<keyof Item, Column>> = {
  sku: { kind: 'id', headings: ['商品编码', '商品编码（SKU）', 'SKU编码', '商品编号', '编码', '货号'] },
  title: { kind: 'text', headings: ['名称', '商品名称', '商品名', '品名', '标题', '商品标题', 'name'] },
  price: { kind: 'money', headings: ['价格', '售价', '单价', '秒杀价', '活动价'] },
  originalPrice: { kind: 'money', headings: ['原价', '划线价'] },
  stock: { kind: 'whole', headings: ['库存', '库存数量', '数量'] },
  limitPerBuyer: {
    kind: 'whole',
    headings: ['每人限购', '限购', '限购数量', '本商品每人限购', 'units of it per buyer'],
  },
  slot: { kind: 'id', headings: ['场次', '时段'] },
  pools: { kind: 'ids', headings: ['库存池', '共享库存', 'pool'] },
  requires: { kind: 'ids', headings: ['须搭配商品', '搭配商品'] },
  codeOnly: { kind: 'flag', headings: ['凭邀请码购买', '凭码购买', 'only with an access code'] },
  imageUrl: { kind: 'url', headings: ['图片网址', '图片', '图片链接', '图片地址', 'image', 'picture URL'] },
  description: { kind: 'text', headings: ['商品说明', '说明', '描述', '商品描述', 'item description'] },
  metadata: { kind: 'pairs', headings: ['自定义数据', '商品自定义数据'] },
};

export const ITEM_FIELD_NAMES = Object.keys(ITEM_COLUMNS) as (keyof Item)[];

/** Starts the name of a column that holds one pair of the metadata. */
export const PAIR = 'metadata.';
