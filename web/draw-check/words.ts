export const en = {
  holds: 'The draw adds up',
  holdsOnOwnChain: 'The draw adds up, but its random source is the shop’s own choice',
  fails: 'The draw doesn’t add up',
  rank: (rank: string, places: string) => `You drew number ${rank} of ${places}`,
  won: (rank: string, title: string) => `${rank}, which wins ${title}.`,
  lost: (rank: string) => `${rank}. By then, too little was left of what you chose.`,
  youWereRemoved: 'The shop removed your entry before the draw, so it drew no number.',
  totals: (places: string, winners: string, removed?: string) =>
    `Entries: ${places}. Winners: ${winners}.${removed ? ` Removed by the shop: ${removed}.` : ''}`,

  showsTitle: 'What this shows',
  shows: {
    sums: 'Every number and every winner follows from the published entries, stock and random seed.',
    seed: 'The shop used the seed that it had committed to on your receipt.',
    entry: 'Your entry took part, just as you made it.',
    unsteered:
      'Nobody could steer the result, not even the shop. By this device’s clock, it saved the final list before drand, a public source that the shop doesn’t run, made the deciding random number.',
  },
  cannotTitle: 'What it can’t show',
  cannot: {
    noReceipt:
      'That the seed was fixed in advance, or that your entry is unchanged. This device has no receipt from before the draw.',
    noBeacon:
      'That the shop didn’t steer the result. It knew the seed, so it could have changed the list until it liked the winners.',
    ownChain:
      'That the shop didn’t steer the result. The random number isn’t from drand’s public source, but from one that the shop named. Whoever runs that source could know the number early.',
    lateHead: 'That the shop didn’t steer the result. It signed the final list only after the random number was due.',
    noHead:
      'That the list was final before the random number was known. This device didn’t see the list in time, so you have only the shop’s word for that.',
    people: 'That every entry is a real and different person.',
    removals: 'That the removed entries deserved it.',
    afterwards: 'That the winners got their orders, or who got the units that came back later.',
    thisPage:
      'That this page is honest, since it comes from the shop. To be sure, download the files below and check them on a computer with “spillway draw verify”.',
  },

  whatToDo: 'Download the files below and keep them. Then ask the shop to explain.',
  wrong: 'What is wrong',
  fault: {
    seed: 'The random seed isn’t the one that the shop had committed to.',
    result: 'The published numbers or winners aren’t the ones that the draw gives.',
    missing: 'Your entry isn’t in the list. Unless you left the draw yourself, it was dropped.',
    entry: 'Your entry in the list isn’t the one on your receipt.',
    signature: 'A signature of the shop is missing or doesn’t match.',
    otherSale: 'The proof and what this device saved are for different sales.',
    changed: 'The list or the stock changed after the shop had signed it as final.',
    beacon: 'The random number isn’t the one that was announced for this draw.',
    list: 'The list of entries is incomplete, or has been altered.',
  },
  details: 'Technical details',
};

export type CheckWords = typeof en;

export const zh: CheckWords = {
  holds: '抽签结果核验一致',
  holdsOnOwnChain: '抽签结果核验一致，但随机源由商家自行指定',
  fails: '抽签结果核验不一致',
  rank: (rank, places) => `您在 ${places} 份报名中排第 ${rank} 位`,
  won: (rank, title) => `${rank}，抽中“${title}”。`,
  lost: (rank) => `${rank}。轮到您时，所选商品的剩余数量已不足。`,
  youWereRemoved: '商家在抽签前移除了您的报名，因此您没有排位。',
  totals: (places, winners, removed) =>
    `共 ${places} 份报名，${winners} 份中签。${removed ? `另有 ${removed} 份被商家移除。` : ''}`,

  showsTitle: '可以证明',
  shows: {
    sums: '所有排位和中签结果，都由公开的报名名单、库存和随机种子算出。',
    seed: '商家使用的随机种子，正是它在您的凭证上事先承诺的那一个。',
    entry: '您的报名原样参加了抽签。',
    unsteered:
      '任何人都无法操纵结果，商家也不例外。按本设备的时钟，它保存最终名单时，不受商家控制的公共随机源 drand 尚未生成决定结果的随机数。',
  },
  cannotTitle: '无法证明',
  cannot: {
    noReceipt: '随机种子是否事先确定，您的报名是否被改动。本设备没有抽签前保存的凭证。',
    noBeacon: '商家是否操纵了结果。商家事先知道随机种子，有可能反复调整名单，直到得出想要的结果。',
    ownChain:
      '商家是否操纵了结果。随机数并非来自 drand 的公共随机源，而是来自商家指定的随机源，其运营者有可能提前知道随机数。',
    lateHead: '商家是否操纵了结果。商家在随机数的公布时间之后才签署最终名单。',
    noHead: '名单是否在随机数公布前就已确定。本设备当时没有看到名单，这一点只有商家单方面的说法。',
    people: '每份报名是否都来自真实且不同的人。',
    removals: '被移除的报名是否确实应当移除。',
    afterwards: '中签者是否拿到了订单，以及之后退回的商品给了谁。',
    thisPage: '本页面是否可信，因为它由商家提供。如需确认，请下载下方文件，在电脑上用“spillway draw verify”核验。',
  },

  whatToDo: '请下载并保存下方文件，再联系商家要求说明。',
  wrong: '发现的问题',
  fault: {
    seed: '随机种子与商家事先承诺的不符。',
    result: '公布的排位或中签结果与重新计算的不符。',
    missing: '名单中没有您的报名。如果您没有自行退出，说明报名被删除了。',
    entry: '名单中您的报名与凭证不符。',
    signature: '商家的签名缺失或不符。',
    otherSale: '抽签证明与本设备保存的内容不属于同一场活动。',
    changed: '商家签署最终名单之后，名单或库存被改动过。',
    beacon: '所用的随机数不是事先为本次抽签指定的那一个。',
    list: '报名名单不完整，或被改动过。',
  },
  details: '技术细节（英文）',
};
