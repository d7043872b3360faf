/** Random turns of real shell operations, mixed with the user's own edits, undo, redo and kills. */
import * as fs from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { bash, write } from "../support/calls.ts"
import { dice } from "../support/random-session.ts"
import { seeds } from "../support/seeded.ts"
import { pidIn, test } from "../support/test.ts"
import { asideIn, COMMIT, contentsBelow, say, tree, userRuns } from "../support/undo.ts"

const FILES = ["a", "b", "c.log", "d/a", "d/b", "d/e/a", "f/a", "out/a", "../outside/a", "../outside/b"]
const FOLDERS = ["d", "d/e", "f", "g", "out", "../outside/d"]
test.for(seeds(3))(
  "undo loses no content, and what it calls restored is as it was (seed %i)",
  async (seed, { box }) => {
    const roll = dice(seed * 7919)
    const pick = (from: Array<string>) => from[roll(from.length)]
    let texts = 0
    const operation = () => {
      const [file, other, folder, any] = [pick(FILES), pick(FILES), pick(FOLDERS), pick([...FILES, ...FOLDERS])]
      return pick([
        `echo text ${++texts} > ${file}`,
        `echo more ${++texts} >> ${file}`,
        `mv ${file} ${other}`,
        `mv ${folder} ${any}`,
        `ln -f ${file} ${other}`,
        `rm -rf ${any}; ln -s "$PWD"/${pick([file, folder])} ${any}`,
        `cp -R ${any} ${pick([file, folder])}`,
        `gzip -f ${file}`,
        `chmod ${pick(["600", "644", "755"])} ${file}`,
        `chmod ${pick(["700", "755"])} ${folder}`,
        `rm -rf ${any}`,
        `mkdir -p ${folder}`,
        "git add -A",
      ])
    }
    const seeding = FILES.map(
      (file) => `mkdir -p $(dirname ${file}); echo first ${file} > ${file}; touch -d 2020-01-01 ${file}`,
    )
    userRuns(box, `printf 'out\\n*.log\\n' > .gitignore; ${seeding.join("; ")}; ${seed % 2 ? COMMIT : ""}`)
    const world = () => [box.cwd, join(box.root, "outside")].flatMap(contentsBelow)
    const options = { args: ["--yes"] }
    let editor = await box.editor(options)
    /** The project before and after each turn that can be undone, and each that can be redone. */
    const done = []
    let undone = []
    let checked = 0

    const runTurn = async () => {
      const before = tree(box.cwd)
      const script = Array.from({ length: 1 + roll(4) }, operation).join("; ")
      const steps = roll(4) === 0 ? [write(pick(["a", "d/b", "new"]), `written ${++texts}\n`)] : []
      const end = pick(["", "", "", "cancel", "kill"])
      box.model.script = [...steps, bash(`${script}${end && "; echo $$ > ../pid; sleep 600"}`)]
      const running = editor.prompt().catch(() => {})
      if (end) {
        await pidIn(box, "../pid")
        fs.rmSync(box.path("../pid"))
      }
      if (end === "cancel") await editor.cancel()
      if (end === "kill") {
        editor.agent.kill("SIGKILL")
        await editor.agent.ended
        editor = await box.editor({ ...options, session: { sessionId: editor.sessionId } })
      }
      await running
      // A command waits until the changes of a cancelled or killed turn are known.
      if (end) await editor.prompt("/usage")
      done.push({ before, after: tree(box.cwd), script })
      undone = []
    }

    const travel = async (command: string, from, to, side: "before" | "after") => {
      const past = from.pop()
      if (!past) return
      to.push(past)
      const existing = world()
      const said = await say(editor, command)
      const context = `${past.script}\n${said}`
      const surviving = new Set([...world(), ...asideIn(said).flatMap(contentsBelow)])
      expect(
        existing.filter((content) => !surviving.has(content)),
        context,
      ).toEqual([])

      const now = tree(box.cwd)
      const restored = [...(/Restored \d+ files?: (.*)/.exec(said)?.[1] ?? "").matchAll(/`([^`/][^`]*)`/g)]
      const asFile = (entry) =>
        entry && (entry[0] & fs.constants.S_IFMT) !== fs.constants.S_IFDIR ? entry[1] : undefined
      for (const [, name] of restored)
        expect(asFile(now[name]), `${name} after ${context}`).toBe(asFile(past[side][name]))
      checked += restored.length
    }

    for (let step = 0; step < 24; step++) {
      const action = roll(10)
      if (action < 5) await runTurn()
      else if (action < 8) await travel("/undo", done, undone, "before")
      else if (action < 9) await travel("/redo", undone, done, "after")
      else userRuns(box, `{ ${operation()}; } || true`)
    }
    while (done.length > 0) await travel("/undo", done, undone, "before")
    expect(checked).toBeGreaterThan(0)
  },
)
