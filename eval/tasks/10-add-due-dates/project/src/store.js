import { existsSync, readFileSync, writeFileSync } from "node:fs"

const FILE = process.env.TODO_FILE ?? "todo.tsv"

// The text comes last, because it may itself contain tabs.
function decode(line) {
  const [id, state, created, ...text] = line.split("\t")
  return { id: Number(id), done: state === "done", created, text: text.join("\t") }
}

const encode = (item) => [item.id, item.done ? "done" : "open", item.created, item.text].join("\t")

export const load = () => (existsSync(FILE) ? readFileSync(FILE, "utf8").split("\n").filter(Boolean).map(decode) : [])

export const save = (items) => writeFileSync(FILE, items.map((item) => `${encode(item)}\n`).join(""))
