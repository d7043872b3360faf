import { UsageError } from "./arguments.js"
import { today } from "./clock.js"
import { csvLines, listLine } from "./format.js"
import { load, save } from "./store.js"

function textOf(words) {
  const text = words.join(" ")
  if (text === "" || text.includes("\n")) throw new UsageError("Give one line of text")
  return text
}

function replace(id, change) {
  const items = load()
  if (!items.some((item) => item.id === Number(id))) throw new UsageError(`No item ${id}`)
  save(items.map((item) => (item.id === Number(id) ? change(item) : item)))
  return []
}

export const commands = {
  add: {
    run(words, options) {
      const items = load()
      const id = Math.max(0, ...items.map((item) => item.id)) + 1
      save([...items, { id, done: false, created: today(), text: textOf(words) }])
      return [String(id)]
    },
  },
  done: {
    run: ([id]) => replace(id, (item) => ({ ...item, done: true })),
  },
  edit: {
    run: ([target, ...words]) => replace(target, ({ id, done, created }) => ({ id, done, created, text: textOf(words) })),
  },
  list: {
    options: { open: "flag" },
    run(words, options) {
      const items = load().filter((item) => !(options.open && item.done))
      return items.map(listLine)
    },
  },
  export: {
    run: () => csvLines(load()),
  },
}
