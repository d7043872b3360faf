/** What Tandem adds to the environment of a command. */
import type { Environment } from "../../services/host.ts"

/**
 * Nothing may wait for a person. An editor or a password dialog can open without a terminal, so these are turned off.
 * Nothing else is set, since a variable that asks for plain output also changes what a project's tests see.
 */
export const unattended = ({ VISUAL }: Environment): Environment => ({
  EDITOR: "false",
  ...(VISUAL && { VISUAL: "false" }),
  GIT_EDITOR: "false",
  SSH_ASKPASS_REQUIRE: "never",
})

/** In an editor's terminal a pager or a prompt would wait too, and its variables are unknown. */
export const UNATTENDED_IN_TERMINAL = {
  ...unattended({ VISUAL: "unknown" }),
  PAGER: "cat",
  GIT_PAGER: "cat",
  GIT_TERMINAL_PROMPT: "0",
}

/** For a reading command that nobody was asked about. Git then writes nothing, and enters no other repository. */
export const ONLY_READING = {
  GIT_OPTIONAL_LOCKS: "0",
  GIT_CONFIG_PARAMETERS: "'diff.ignoreSubmodules=all' 'core.hooksPath=/dev/null' 'diff.autoRefreshIndex=false'",
  CDPATH: undefined,
}
