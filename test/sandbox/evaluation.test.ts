import * as fs from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { layOut, loadTasks } from "../../eval/task.ts"
import { asked, inOneSetup } from "../support/auto.ts"
import { success } from "../support/calls.ts"
import { has, succeeds } from "../support/requirements.ts"

const hasPython = has("python3", succeeds("python3", "--version"))

const testsOf = (project: string) => {
  const files = fs.readdirSync(project, { recursive: true, encoding: "utf8" })
  if (files.some((file) => file.endsWith(".test.js"))) return ["npm test"]
  return files.some((file) => /^test_.*\.py$/.test(file)) ? ["python3 -m unittest"] : []
}

inOneSetup((test) => {
  test.runIf(hasPython)(
    "each reference solution is applied, tested and committed with no question",
    async ({ box }) => {
      const tasks = loadTasks()
      const projectOf = (task) => join(box.root, task.name)
      for (const task of tasks) {
        layOut(task, projectOf(task), box.env)
        fs.cpSync(task.folder, join(box.home, task.name), { recursive: true })
      }
      const editor = await box.editor()
      for (const task of tasks) {
        await editor.open({ cwd: projectOf(task) })
        const lines = [
          `cp -R --preserve=mode ~/${task.name}/solution/. .`,
          ...testsOf(projectOf(task)),
          `bash ~/${task.name}/check/check.sh`,
          "git add -A && git commit -m Solve",
        ]
        expect(await editor.run(...lines), task.name).toEqual(lines.map(() => success()))
        await editor.send("session/close")
      }
      expect(asked(editor)).toEqual([])
    },
  )
})
