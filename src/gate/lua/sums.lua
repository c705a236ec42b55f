-- Adds up reservations, as the `reserved` hash does. Returns units by SKU for each holder, and units for each counter.
local function sumReservations(values)
  local byHolder, byCounter = {}, {}
  local function add(sums, units)
    for name, count in pairs(units) do sums[name] = (sums[name] or 0) + count end
    return sums
  end
  for _, value in ipairs(values) do
    local holders, skus, pools = parseReservation(value)
    add(byCounter, skus)
    add(byCounter, pools)
    for _, holder in ipairs(holders) do byHolder[holder] = add(byHolder[holder] or {}, skus) end
  end
  return byHolder, byCounter
end
