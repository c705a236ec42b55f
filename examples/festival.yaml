# spillway sale apply examples/festival.yaml
id: park-festival
title: Festival in the Park
timeZone: Europe/London
startsAt: tomorrow 10:00
endsAt: +60d 22:00
currency: GBP
visibility: public
linesPerOrder: 3 # a family gets all its tickets in one order, or none
limitPerBuyer: 7 # units, so parking counts too
waitlist: true
checkoutUrl: https://shop.example/checkout?order={orderId}
pools:
  - { id: park, title: The park, stock: 5000 }
slots:
  - { id: early, title: Early bird, startsAt: tomorrow 10:00, endsAt: +8d 10:00 }
  - { id: regular, title: Regular, startsAt: +8d 10:00, endsAt: +60d 22:00 }
items:
  - {
      sku: adult-early,
      title: Adult (early bird),
      price: 7000,
      originalPrice: 9000,
      stock: 1000,
      pools: [park],
      slot: early,
    }
  - { sku: adult, title: Adult, price: 9000, pools: [park], slot: regular }
  - { sku: child, title: Child, price: 3000, stock: 800, pools: [park], requires: [adult-early, adult] }
  - { sku: parking, title: Parking, price: 1500, stock: 600, limitPerBuyer: 1, requires: [adult-early, adult] }
