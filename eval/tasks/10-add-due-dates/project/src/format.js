export const listLine = (item) => `${item.id}. [${item.done ? "x" : " "}] ${item.text}`

const cell = (value) => (/[",]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value)

const COLUMNS = ["id", "done", "created", "text"]

export const csvLines = (items) => [
  COLUMNS.join(","),
  ...items.map((item) => COLUMNS.map((column) => cell(String(item[column]))).join(",")),
]
