const en = {
  title: 'Sales',
  on: 'On now',
  next: 'Coming up',
  none: 'No sale is on right now. Come back soon.',
  offline: 'We can’t reach the sales right now. Trying again…',
  from: (price: string) => `From ${price}`,
  earlyAccess: (time: string) => `Early access ${time}`,
  opens: (time: string) => `Opens ${time}`,
  entriesClose: (time: string) => `Entries close ${time}`,
  drawHeld: (time: string) => `Draw ${time}`,
  ends: (time: string) => `Ends ${time}`,
};

export type ListWords = typeof en;

const zh: ListWords = {
  title: '抢购活动',
  on: '正在进行',
  next: '活动预告',
  none: '目前没有活动，请稍后再来。',
  offline: '暂时无法连接，正在重试…',
  from: (price) => `${price} 起`,
  earlyAccess: (time) => `${time} 开始优先购`,
  opens: (time) => `${time} 开始`,
  entriesClose: (time) => `${time} 报名截止`,
  drawHeld: (time) => `${time} 抽签`,
  ends: (time) => `${time} 结束`,
};

export const listWords = (tag: string): ListWords => (tag === 'en' ? en : zh);
