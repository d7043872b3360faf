import { mkdirSync, symlinkSync } from "node:fs"
import { expect } from "vitest"
import { MAX_FOLDER_COMPLETIONS } from "../../src/domain/limits.ts"
import { test } from "../support/test.ts"

test("a path is completed with folders and links to them, up to a limit", async ({ box }) => {
  for (let index = 0; index <= MAX_FOLDER_COMPLETIONS; index++)
    mkdirSync(box.path(`many/${index}`), { recursive: true })
  symlinkSync(box.path("many"), box.path("Mirror"))
  symlinkSync(box.path("nowhere"), box.path("missing"))
  box.write("manual.txt", "")
  const editor = await box.editor()
  const complete = (path: string) => editor.send("_tandem/folders", { path })

  expect(await complete(`${box.cwd}/many/../m`)).toEqual({
    folder: box.cwd,
    exists: true,
    names: ["many", "Mirror"],
    more: false,
  })
  const { names, more } = await complete(`${box.cwd}/many/`)
  expect([names.length, more]).toEqual([MAX_FOLDER_COMPLETIONS, true])
  expect(await complete("~")).toMatchObject({ folder: box.home })
  for (const path of [`${box.cwd}/manual.txt/`, "/a\0b/"])
    expect(await complete(path)).toMatchObject({ exists: false, names: [] })
  await expect(complete("many")).rejects.toMatchObject({ code: -32602 })
})
