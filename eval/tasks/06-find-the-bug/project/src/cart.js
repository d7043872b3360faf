export const lineTotal = (item) => item.cents * item.quantity

export const cartTotal = (items) => items.reduce((total, item) => total + lineTotal(item), 0)
