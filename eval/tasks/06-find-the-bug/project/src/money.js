/** Writes a whole, non-negative number of cents as dollars with two decimals. */
export function formatMoney(cents) {
  const dollars = Math.floor(cents / 100)
  const rest = String(cents % 100).padEnd(2, "0")
  return `$${dollars}.${rest}`
}
