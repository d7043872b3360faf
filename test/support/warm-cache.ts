/** Tests kill their agents, which then leave no code cache. One that ends by itself spares the others a fifth of their time. */
import { call } from "./model-server.ts"
import { Sandbox } from "./sandbox.ts"

export const setup = async () => {
  const box = await Sandbox.create()
  const steps = () => [
    call("write", { path: "a.txt", content: "a\n" }),
    call("read", { path: "a.txt" }),
    call("edit", { path: "a.txt", old_string: "a", new_string: "b" }),
    call("bash", { command: "rm a.txt" }),
    "Done.",
  ]
  box.settings({ permissions: { allow: ["edit"] } })
  box.model.will(...steps(), ...steps())
  const editor = await box.editor()
  await editor.prompt()
  editor.agent.stdin.end()
  await editor.agent.ended
  await box.finish(["-C", box.cwd, "--yes", "-p", "Go."])
  await box.dispose()
}
