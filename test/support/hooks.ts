import type { Sandbox } from "./sandbox.ts"

/** One hook, as the value of the `hooks` key. */
export const hook = (event: string, command: string, { matcher, ...more }: Record<string, unknown> = {}) => ({
  [event]: [{ matcher, hooks: [{ type: "command", command, ...more }] }],
})

/** Sets the user's own hooks. */
export const withHooks = (box: Sandbox, ...hooks: Array<object>) => {
  const all = {}
  for (const [event, groups] of hooks.flatMap((one) => Object.entries(one)))
    all[event] = [...(all[event] ?? []), ...groups]
  box.settings({ hooks: all })
}

export const prints = (json: object) => `echo '${JSON.stringify(json)}'`
export const decides = (permissionDecision: string, more = {}) =>
  prints({ hookSpecificOutput: { permissionDecision, ...more } })

/** A command that notes each event that it gets, and a way to read them. */
export const NOTE = "cat >> ../events"
export const noted = (box: Sandbox) =>
  (box.exists("../events") ? box.read("../events") : "")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line))
