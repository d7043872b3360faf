import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"

/** The licence of every package that any of the bundled modules came from. */
export const licenceNotices = (moduleIds) => {
  const folders = new Set(moduleIds.flatMap((id) => /^\/.*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id) ?? []))
  const notices = [...folders].map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"))
    const texts = readdirSync(folder)
      .filter((file) => /^(licen[cs]e|notice|third.party)/i.test(file))
      .map((file) => readFileSync(join(folder, file), "utf8").trim())
    return [`${name} ${version} (${license})`, ...texts].join("\n\n")
  })
  return `Tandem bundles the packages below.\n\n${notices.toSorted().join(`\n\n${"-".repeat(80)}\n\n`)}\n`
}
