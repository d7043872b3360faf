import { cartTotal, lineTotal } from "./cart.js"
import { formatMoney } from "./money.js"

export function receipt(items) {
  const lines = items.map((item) => `${item.quantity} x ${item.name}: ${formatMoney(lineTotal(item))}`)
  return [...lines, `Total: ${formatMoney(cartTotal(items))}`].join("\n")
}
