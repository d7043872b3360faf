/** What is known of programs by name: which of them run other commands, and which destroy something. */
import { programName } from "./words.ts"

const taking = (operands: number, names: string): ReadonlyArray<readonly [string, number]> =>
  names.split(/,\s*/).map((name) => [name, operands])

/** Commands that run what their arguments name, each with the number of operands that come before that. */
export const WRAPPERS: ReadonlyMap<string, number> = new Map([
  ...taking(
    0,
    `env, sudo, doas, pkexec, nice, ionice, nohup, setsid, stdbuf, unbuffer, time, watch, xargs, command, builtin, exec,
    busybox, strace, ltrace, valgrind, caffeinate, arch, xcrun, unshare, nsenter, fakeroot, xvfb-run, systemd-run, entr,
    watchexec, nodemon, cross-env, dotenv, shx, npx, pnpx, bunx, uvx, corepack, npm exec, npm x, pnpm exec, pnpm dlx,
    yarn exec, yarn dlx, bun x, bun exec, uv run, poetry run, pipenv run, pipx run, pdm run, hatch run, pixi run,
    conda run, mamba run, micromamba run, bundle exec, rbenv exec, pyenv exec, asdf exec, git rebase, git bisect run,
    git submodule foreach`,
  ),
  ...taking(
    1,
    `timeout, gtimeout, su, runuser, ssh, chroot, flock, taskset, chrt, script, at, direnv exec, mise exec, mise x,
    docker exec, docker run, docker compose exec, docker compose run, podman exec, podman run, kubectl exec`,
  ),
  ...taking(Infinity, "parallel, concurrently, hyperfine, tmux, screen, bwrap, sandbox-exec"),
])

/** Programs that run a command line given as text. */
export const isShell = (name: string): boolean => /^((r?ba|z|d?a|m?k|fi|c|tc)?sh|nu|source|\.)$/.test(name)

export const isInterpreter = (name: string): boolean =>
  /^(node(js)?|deno|bun|tsx|ts-node|i?python|py(py)?|ruby|irb|perl|php|lua(jit)?|java|julia|r(script)?|tclsh|osascript|pwsh|powershell|[gmn]?awk)[\d.]*$/.test(
    name,
  )

/** Whether its arguments or its input could make the program run anything at all. */
export const isOpenEnded = (word: string): boolean => {
  const name = programName(word)
  return isShell(name) || isInterpreter(name) || WRAPPERS.has(name) || /^(eval|trap|find|g?sed)$/.test(name)
}

/** The actions of `find` that do more than list. */
export const FIND_ACTION = /^-(exec|execdir|ok|okdir|delete|fprint|fprint0|fprintf|fls)$/

const DESTROYS =
  /^(rm|rmdir|rimraf|unlink|shred|trash|mv|cp|ln|install|rsync|scp|dd|tee|truncate|chmod|chown|chgrp|kill|pkill|killall|mkfs.*|wipefs|fdisk|diskutil|shutdown|reboot|crontab|dropdb)$/
const ONLY_READS = /^(grep|rg|ag|echo|printf|cat|ls|head|tail|wc|man|which|type)$/
const DESTROYING_VERB =
  /^(rmi?|remove|delete|del|destroy|drop|prune|purge|clean|clear|reset|kill|down|uninstall|unpublish|flushall|flushdb)$/i
const DESTROYING_OPTION = /^--(force|hard|delete|remove|prune|in-place)\b/
const DESTROYING_GIT =
  /^(push|checkout|restore|rebase|filter-branch|filter-repo|update-ref|gc|expire|--amend|--discard-changes|-[a-z]*[fdDM])$/

/** Whether a command deletes, overwrites or stops something, so that the same with other arguments is another matter. */
export const isDestructive = (words: ReadonlyArray<string>): boolean => {
  const [first = "", ...args] = words
  const name = programName(first)
  if (ONLY_READS.test(name)) return false
  return (
    DESTROYS.test(name) ||
    args.some((arg) => DESTROYING_VERB.test(arg) || DESTROYING_OPTION.test(arg)) ||
    (name === "git" && args.some((arg) => DESTROYING_GIT.test(arg)))
  )
}
