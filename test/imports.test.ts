/** The linter finds cycles of static imports. This also follows `import()`. */
import { readdirSync, readFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, test } from "vitest"

const importsOf = (file: string) =>
  Array.from(readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]*\.tsx?)"/g), ([, path]) =>
    join(dirname(file), path),
  )

test("no module imports itself by way of others, for a type or lazily", () => {
  const cycles = []
  const done = new Set()
  const visit = (file: string, trail: Array<string>) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(" -> "))
    else if (!done.has(file)) {
      for (const next of importsOf(file)) visit(next, [...trail, file])
      done.add(file)
    }
  }
  for (const name of readdirSync("src", { recursive: true })) if (/\.tsx?$/.test(name)) visit(join("src", name), [])
  expect(done).toContain("src/agent/hooks/run.ts")
  expect(cycles).toEqual([])
})
