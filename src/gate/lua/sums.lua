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
    if pools then add(byCounter, pools) end
    for n = 1, #holders do
      local sums = byHolder[holders[n]]
      -- The last holder can keep the table itself, which saves a copy for nearly every reservation.
      byHolder[holders[n]] = (not sums and n == #holders) and skus or add(sums or {}, skus)
    end
  end
  return byHolder, byCounter
end
