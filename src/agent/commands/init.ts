/** `/init`: has the model write the project's instructions. */
import { Effect } from "effect"
import { textBlock } from "../../domain/model/message.ts"
import type { SlashCommand } from "./command.ts"

const INIT = `Write an AGENTS.md at the root of this project, for coding agents that will work here. If there is one, improve it instead.
Look first: the README, the build and CI configuration, any other instruction files, and some of the code.
Include only what is true and not obvious: the commands to build, lint and test (and to run one test), how the code is laid out, and the conventions that a newcomer would get wrong. Keep it under 60 lines.`

export const init: SlashCommand = {
  name: "init",
  description: "Write an AGENTS.md for this project",
  run: () => Effect.succeed({ tell: [textBlock(INIT)] }),
}
