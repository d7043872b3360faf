import { UsageError } from "./arguments.js"
import { today } from "./clock.js"
import { csvLines, listLine } from "./format.js"
import { load, save } from "./store.js"

function textOf(words) {
  const text = words.join(" ")
  if (text === "" || text.includes("\n")) throw new UsageError("Give one line of text")
  return text
}

function dateOf(text) {
  const date = /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.slice(0, 10)
  if (date !== text) throw new UsageError(`Not a date: ${text}`)
  return date
}

function replace(id, change) {
  const items = load()
  if (!items.some((item) => item.id === Number(id))) throw new UsageError(`No item ${id}`)
  save(items.map((item) => (item.id === Number(id) ? change(item) : item)))
  return []
}

export const commands = {
  add: {
    options: { due: "value" },
    run(words, options) {
      const items = load()
      const id = Math.max(0, ...items.map((item) => item.id)) + 1
      const due = options.due === undefined ? undefined : dateOf(options.due)
      save([...items, { id, done: false, created: today(), due, text: textOf(words) }])
      return [String(id)]
    },
  },
  done: {
    run: ([id]) => replace(id, (item) => ({ ...item, done: true })),
  },
  edit: {
    run: ([target, ...words]) => replace(target, (item) => ({ ...item, text: textOf(words) })),
  },
  list: {
    options: { open: "flag", overdue: "flag" },
    run(words, options) {
      const items = load().filter((item) => !(options.open && item.done))
      if (!options.overdue) return items.map(listLine)
      const overdue = items.filter((item) => !item.done && item.due && item.due < today())
      return overdue.sort((a, b) => a.due.localeCompare(b.due) || a.id - b.id).map(listLine)
    },
  },
  export: {
    run: () => csvLines(load()),
  },
}
