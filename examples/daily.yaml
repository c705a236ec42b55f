# Tomorrow's three rounds. Give each day its own id:
#   spillway sale apply examples/daily.yaml --id daily-0206
title: 每日秒杀 Daily deals
timeZone: Asia/Shanghai
startsAt: tomorrow 10:00
endsAt: tomorrow 22:00
currency: CNY
visibility: public
limitPerBuyer: 1 # one deal a day, over all rounds
limitBy: [phone] # accounts with the same phone claim share that limit
paymentWindowSeconds: 300
checkoutUrl: https://shop.example/checkout?order={orderId}
slots:
  - { id: morning, title: 10点场, startsAt: tomorrow 10:00, endsAt: tomorrow 14:00 }
  - { id: afternoon, title: 14点场, startsAt: tomorrow 14:00, endsAt: tomorrow 20:00 }
  - { id: evening, title: 20点场, startsAt: tomorrow 20:00, endsAt: tomorrow 22:00 }
items:
  - { sku: kettle, title: 电热水壶 Kettle, price: 4900, originalPrice: 12900, stock: 50, slot: morning }
  - { sku: rice, title: 五常大米 Rice, price: 1990, originalPrice: 5900, stock: 200, slot: morning }
  - { sku: fan, title: 台式风扇 Desk fan, price: 3900, originalPrice: 9900, stock: 80, slot: afternoon }
  - { sku: earbuds, title: 蓝牙耳机 Earbuds, price: 9900, originalPrice: 29900, stock: 30, slot: evening }
