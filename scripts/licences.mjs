import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"

const LICENCE_FILE = /(^|\/)(licen[cs]e|copying|notice|third.party)[\w-]*(\.(md|txt|markdown))?$/i

const folderOf = (id) => /^\/.*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id)?.[0]

/** Minifying drops these from the bundle. */
const copyrightComments = (id) =>
  (readFileSync(id, "utf8").match(/^\/\*[^]*?\*\/|(?:^\/\/.*\n)+/gm) ?? []).filter((text) => /copyright/i.test(text))

/** The licence of every package that any of the bundled modules came from. */
export const licenceNotices = (moduleIds) => {
  const folders = new Set(moduleIds.flatMap((id) => folderOf(id) ?? []))
  const notices = [...folders].map((folder) => {
    const { name, version, license, homepage } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"))
    // A package keeps the licence of code that it has taken in beside that code, so every folder is searched.
    const texts = readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((file) => LICENCE_FILE.test(file) && !file.includes("node_modules"))
      .toSorted()
      .map((file) => readFileSync(join(folder, file), "utf8").trim())
    if (texts.length === 0) throw new Error(`${name} is bundled, but has no licence file to pass on.`)
    const headers = moduleIds.filter((id) => folderOf(id) === folder).flatMap(copyrightComments)
    // This licence asks that whoever gets the bundle is told where the source is.
    const source = license === "MPL-2.0" ? [`Its source is at ${homepage}`] : []
    return [`${name} ${version} (${license})`, ...source, ...new Set([...texts, ...headers])].join("\n\n")
  })
  return `Tandem bundles the packages below.\n\n${notices.toSorted().join(`\n\n${"-".repeat(80)}\n\n`)}\n`
}
