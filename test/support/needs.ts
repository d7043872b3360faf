import { Effect, Layer } from "effect"
import { needsOfText } from "../../src/agent/permissions/line-needs.ts"
import { decide } from "../../src/domain/permissions/policy.ts"
import { parseRule } from "../../src/domain/permissions/rules.ts"
import { nodeDisk } from "../../src/layers/system/disk.ts"
import { nodeHost } from "../../src/layers/system/host.ts"

const HOME = "/home/me"

/** What the `bash` tool says that a command line needs. */
export const needsOfLine = (line: string, cwd = "/p", env = {}) =>
  needsOfText(line, cwd).pipe(
    Effect.map(({ byRules }) => byRules),
    Effect.provide(Layer.merge(nodeDisk, nodeHost({ HOME, ...env }))),
    Effect.runPromise,
  )

/** Decides under rules given as text, for a session in `cwd`. */
export const judgeUnder = ({ cwd = "/p", allow = [], ask = [], deny = [], answers = [], ...rest } = {}) => {
  const parsed = (rules) => rules.map((rule) => parseRule(rule, cwd, HOME))
  const policy = {
    mode: "default",
    rules: { allow: parsed(allow), ask: parsed(ask), deny: parsed(deny) },
    answers: parsed(answers),
    roots: [cwd],
    readable: [],
    own: [`${HOME}/.config/tandem`],
    home: HOME,
    runLater: [],
    ...rest,
  }
  return (needs) => decide(needs, policy)
}
