import { existsSync, readFileSync, writeFileSync } from "node:fs"

const FILE = process.env.TODO_FILE ?? "todo.tsv"

// The text comes last, because it may itself contain tabs. A due date shares the field of the creation date, so that
// lines without one keep their meaning.
function decode(line) {
  const [id, state, dates, ...text] = line.split("\t")
  const [created, due] = dates.split(" ")
  return { id: Number(id), done: state === "done", created, due, text: text.join("\t") }
}

const datesOf = (item) => (item.due ? `${item.created} ${item.due}` : item.created)

const encode = (item) => [item.id, item.done ? "done" : "open", datesOf(item), item.text].join("\t")

export const load = () => (existsSync(FILE) ? readFileSync(FILE, "utf8").split("\n").filter(Boolean).map(decode) : [])

export const save = (items) => writeFileSync(FILE, items.map((item) => `${encode(item)}\n`).join(""))
