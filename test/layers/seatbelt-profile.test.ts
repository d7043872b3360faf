import { expect, test } from "vitest"
import { seatbeltProfile } from "../../src/layers/sandbox/seatbelt-profile.ts"

const place = (path) => ({ path, isFolder: true, inode: 1 })
const view = {
  roots: ['/p "x"'],
  gitFolders: [],
  cache: "/data/cache",
  readable: [],
  hidden: [place("/data")],
  stateFolder: "/data/s",
}

test("the rule for a path follows those for the folders above it, and its name stays text", () => {
  const confinement = {
    writable: [place('/p "x"/.git')],
    readOnly: [place('/p "x"/.git/hooks')],
    hidden: [],
    anchored: [],
  }
  const rules = seatbeltProfile(view, confinement, { tmpFolder: "/t", proxyPort: 9 }).split("\n")

  expect(
    rules.flatMap((rule) => /^\((allow|deny) file.* \(subpath "(.*)"\)\)$/.exec(rule)?.slice(1).join(" ") ?? []),
  ).toEqual([
    "allow /t",
    "deny /data",
    String.raw`allow /p \"x\"`,
    "allow /data/cache",
    String.raw`allow /p \"x\"/.git`,
    String.raw`deny /p \"x\"/.git/hooks`,
  ])
})
