/** The file tools against stand-ins for five clients, each with the habits of its `fs/*` methods. */
import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { RequestError } from "@agentclientprotocol/sdk"
import { describe, expect } from "vitest"
import { bash, edit, failure, play, read, success, write } from "../support/calls.ts"
import { never } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

const lf = (text: string) => text.replaceAll("\r\n", "\n")
const onDisk = (path: string) => (fs.existsSync(path) ? fs.readFileSync(path, "utf8") : undefined)
const decoded = (path: string) => onDisk(path) && lf(onDisk(path)).replace(/^\ufeff/, "")
const notFound = (path: string) => {
  throw RequestError.resourceNotFound(path)
}
const outside = (path: string) => {
  throw RequestError.internalError({ details: `Path is outside allowed cwd subtree: ${path}` })
}
/** Saves a buffer with the byte order mark and the line ends that its file was opened with. */
const save = (path: string, text: string) => {
  const old = onDisk(path) ?? ""
  const body = old.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text
  fs.writeFileSync(path, (old.startsWith("\ufeff") ? "\ufeff" : "") + body)
}

const EDITORS = {
  Zed: (buffers, cwd) => ({
    read: (path) => (path.startsWith(cwd) ? (buffers[path] ??= decoded(path) ?? "") : notFound(path)),
    write: (path, text) => (path.startsWith(cwd) ? (save(path, (buffers[path] = lf(text))), {}) : notFound(path)),
  }),
  CodeCompanion: () => ({
    read: (path) => lf(onDisk(path) ?? "").replaceAll("\r", "\n"),
    write: (path, text) => (save(path, fs.existsSync(path) ? `${text}\n` : text), null),
  }),
  acpx: (_, cwd) => ({
    read: (path) => (path.startsWith(cwd) ? (onDisk(path) ?? notFound(path)) : outside(path)),
    write: (path, text) => (path.startsWith(cwd) ? (fs.writeFileSync(path, text), {}) : outside(path)),
  }),
  avante: (buffers) => ({
    read: (path) => (buffers[path] ??= decoded(path))?.replace(/\n$/, "") ?? notFound(path),
    write: (path, text) => (fs.existsSync(dirname(path)) ? (fs.writeFileSync(path, text), null) : "Failed to write"),
  }),
  "agent-shell": (buffers) => ({
    read: (path) => (buffers[path] ??= decoded(path)) ?? notFound(path),
    write: (path, text) => (save(path, (buffers[path] = text)), {}),
  }),
}

const open = async (box: Sandbox, name: string, buffers = {}) => {
  const editor = await box.editor({ buffers: {} })
  const habits = EDITORS[name](buffers, box.cwd)
  editor.answers["fs/read_text_file"] = ({ path }) => ({ content: habits.read(path) })
  editor.answers["fs/write_text_file"] = ({ path, content }) => habits.write(path, content)
  return editor
}

describe.each(Object.keys(EDITORS))("in %s", (name) => {
  test("one change after another keeps every other byte", async ({ box }) => {
    const files = ["a\nb\n", "a\r\nb\r\n", "\ufeffa\nb\n", "\ufeffa\r\nb\r\n", "a\r\nb\nc\r\n", "a\nb", "a\nb\n\n"]
    const editor = await open(box, name)
    for (const [index, text] of files.entries()) {
      box.write(`f${index}`, text)
      const results = await play(box, editor, edit(`f${index}`, "a", "A"), edit(`f${index}`, "b", "B"))
      expect(box.read(`f${index}`)).toBe(text.replace("a", "A").replace("b", "B"))
      expect(JSON.stringify(results)).not.toContain("formatted")
    }
    expect(editor.received("fs/write_text_file").length).toBeGreaterThanOrEqual(files.length)
  })

  test("a lone CR stays, and an emptied file is empty", async ({ box }) => {
    box.write("cr", "a\n50%\r100%\n")
    box.write("emptied", "a\n")
    const results = await play(box, await open(box, name), edit("cr", "a", "A"), edit("emptied", "a\n", ""))
    expect([box.read("cr"), box.read("emptied")]).toEqual(["A\n50%\r100%\n", ""])
    expect(JSON.stringify(results)).not.toContain("formatted")
  })

  test("a folder from the settings is within reach", async ({ box }) => {
    const path = join(box.root, "library/f")
    box.write(path, "a\n")
    box.settings({ permissions: { additionalDirectories: [dirname(path)] } })
    expect(await play(box, await open(box, name), read(path), edit(path, "a", "b"))).toEqual([success("a"), success()])
    expect(box.read(path)).toBe("b\n")
  })

  test("a missing file is missing, and a new one is written as given", async ({ box }) => {
    const folder = join(box.root, "library")
    box.settings({ permissions: { additionalDirectories: [folder] } })
    const calls = [read("gone"), write("new/f", "a\r\n"), write("bom", "\ufeffa\n"), write(join(folder, "f"), "a\n")]
    expect(await play(box, await open(box, name), ...calls)).toEqual([
      failure("does not exist"),
      ...Array(3).fill(success("Created")),
    ])
    expect(["new/f", "bom", join(folder, "f")].map((path) => box.read(path))).toEqual(["a\r\n", "\ufeffa\n", "a\n"])
  })

  test("text from before a command is never written back", async ({ box }) => {
    box.write("f", "a\nb\n")
    await play(
      box,
      await open(box, name),
      read("f"),
      bash("printf 'A\\nb\\n' > f"),
      edit("f", "b", "B"),
      edit("f", "B", "C"),
    )
    expect(box.read("f")).toBe("A\nC\n")
  })

  test.skipIf(["CodeCompanion", "acpx"].includes(name))(
    "unsaved text is read, and kept by an edit",
    async ({ box }) => {
      box.write("f", "a\r\n")
      const editor = await open(box, name, { [box.path("f")]: "a\nunsaved\n" })
      expect(await play(box, editor, read("f"), edit("f", "a\nu", "A\nu"))).toEqual([success("2\tunsaved"), success()])
      expect(box.read("f")).toBe("A\r\nunsaved\r\n")
    },
  )
})

test("an edit goes to the editor instead of the disk, unless the file is not UTF-8", async ({ box }) => {
  box.write("f", "a\n")
  box.write("latin1", Buffer.from("é a", "latin1"))
  const buffers = {}
  await play(box, await box.editor({ buffers }), edit("f", "a", "b"), edit("latin1", "a", "b"))
  expect(buffers).toEqual({ [box.path("f")]: "b\n" })
  expect([box.read("f"), box.read("latin1", "latin1")]).toEqual(["a\n", "é b"])
})

test("the model hears of formatting on save, of a failed write and of a silent editor", async ({ box }) => {
  const editor = await box.editor({ buffers: {}, env: { TANDEM_EDITOR_TIMEOUT_MS: "2000" }, args: ["--yes"] })
  editor.answers["fs/write_text_file"] = ({ path, content }) => (fs.writeFileSync(path, `${content};\n`), {})
  expect(await play(box, editor, write("f", "a"))).toEqual([success("formatted")])
  editor.answers["fs/write_text_file"] = () => "Failed to write"
  expect(await play(box, editor, edit("f", "a", "b"))).toEqual([failure("Failed to write")])
  editor.answers["fs/read_text_file"] = never
  expect(await play(box, editor, edit("f", "a", "b"))).toEqual([failure("did not answer")])
  expect(box.read("f")).toBe("a;\n")
})

test("a file that the editor cannot serve fails neither a search nor the creation of a file", async ({ box }) => {
  box.write("a", "needle\n")
  const editor = await box.editor({ buffers: {} })
  await play(box, editor, read("a"))
  editor.answers["fs/read_text_file"] = () => Promise.reject(new Error("Cannot open it"))
  const searches = [call("grep", { pattern: "needle" }), call("grep", { pattern: "needle", path: "a" })]
  expect(await play(box, editor, ...searches, write("new", "x"))).toEqual([
    ...Array(2).fill(success("a\n1:needle\n[Searched as saved")),
    success("Created"),
  ])
})
