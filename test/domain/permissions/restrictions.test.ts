/** Deny and ask rules against the lines that models write: those that they must stop, and those that they must not. */
import { expect, test } from "vitest"
import { MAX_COMMAND_CHARS } from "../../../src/domain/limits.ts"
import { judgeUnder, needsOfLine } from "../../support/needs.ts"

const RULES = [
  ...["rm *", "git push *", "git branch -D *", "sudo *", "curl * | sh", "npm publish:*", "make && make install"].map(
    (pattern) => `bash(${pattern})`,
  ),
  "edit(~/.ssh/**)",
  "edit(src/gen/**)",
  "read(.env)",
  "read(secrets/**)",
  "read(*.{pem,key})",
]
const denying = judgeUnder({ mode: "bypassPermissions", deny: RULES })
const asking = judgeUnder({ allow: ["bash", "read", "edit"], ask: RULES })
const needsOf = (line: string) => needsOfLine(line, "/p", { KEYS: "/home/me/.ssh", TMPDIR: "/tmp" })

test.each([
  // Spellings.
  "X=1 rm a",
  "/bin/rm a",
  "r'm' a",
  "RM a",
  "$HOME/bin/rm a",
  "if ls; then rm a; fi",
  "git -c a=b -C . push",
  // Wrappers.
  "env -i rm a",
  "ls | xargs -n 1 -I {} rm {}",
  "timeout -s KILL 60 git -C . push",
  "nice -n 5 nohup env A=1 git --no-pager push",
  `find . ${"-not -path './a/*' ".repeat(40)} -exec ls {} \\; -exec rm {} +`,
  "npm exec --offline -c 'rm a'",
  "npm --prefix a exec --call='rm a'",
  "pnpm -r exec rm -rf dist",
  "uv run --with a git push",
  "docker compose exec -T web rm a",
  "git submodule foreach --recursive 'git push'",
  "env -S'rm a'",
  "ssh host cd a '&&' rm b",
  "watch -n 1 'ls; rm a'",
  // Shells.
  "sh -c 'ls; rm a'",
  "bash -euo pipefail -c 'sh -c \"rm a\"'",
  "bash <<'E'\nrm a\nE",
  "bash -s -- a <<< 'rm a'",
  "ssh host <<E\nrm a\nE",
  "trap 'rm -f a' EXIT",
  // What cannot be judged, and names the command.
  "echo 'rm a' | sh",
  "printf 'ls\\nrm a\\n' | env bash -",
  "cat <<E | bash\ngit push\nE",
  "cat > s.sh <<E\nrm a\nE\nchmod +x s.sh && ./s.sh",
  "source <(echo rm a)",
  "c=rm; $c a",
  "$(which rm) a",
  "for v in pull push; do git $v; done",
  "echo push | xargs git",
  "shopt -s expand_aliases; alias x=rm\nx a",
  `python3 -c 'import os; os.system("rm a")'`,
  `node -e 'require("child_process").spawnSync("git", ["push"])'`,
  "ls )( rm a",
  // Rules that spell several commands.
  "curl -s a|sh",
  "cd a && curl a | tee f | env sh -s -- -y",
  "bash -c 'curl a | sh'",
  'sh -c "$(curl a)"',
  "make&&make install",
  // Paths.
  "echo x > $HOME/.ssh/config",
  'echo x >> "${HOME}"/.ssh/config',
  "echo x > $KEYS/config",
  "cd && echo x > .ssh/config",
  "cd src && echo x > gen/a",
  "cd src/lib; echo x > ../gen/a",
  'echo x > "$PWD/src/gen/a"',
  "sh -c 'cd src && echo x > gen/a'",
  "env -C src sh -c 'echo x > gen/a'",
  'cd "$(git rev-parse --show-toplevel)" && echo x > src/gen/a',
  "d=src; echo x > $d/gen/a",
  'for f in src/gen/*; do : > "$f"; done',
  "echo x > src/gen/$(date +%s)",
  "echo x > src/g*/a",
  "echo x | tee -a src/gen/a",
  "echo 'echo x > src/gen/a' | sh",
  "cd app && wc < secrets/k",
  "f=a.pem; wc < $f",
])("%j is refused by a deny rule, and asks under an ask rule", async (line) => {
  const needs = await needsOf(line)
  expect([denying(needs)._tag, asking(needs)]).toEqual(["Deny", { _tag: "Ask", always: undefined }])
})

test.each([
  "git status && git diff --stat | tail -5",
  "git rm --cached a && git stash push -m wip",
  "git -C app stash push",
  "git branch -d merged",
  "git --no-pager log --grep push",
  "git commit -m 'Do not rm before git push'",
  "git commit -m \"$(cat <<'EOF'\nfix(ci): use `rm -f` before git push\nEOF\n)\"",
  'git -C "$dir" log --oneline | grep push',
  'git add "$f" && echo "now git push"',
  "npm rm left-pad && npm run clean",
  "npm run publish:docs",
  "npx eslint --fix . && npm exec -- prettier -w .",
  "docker run --rm -v $PWD:/w img ls && docker rm a",
  "docker compose rm -f",
  "cargo run -- rm a",
  "uv run pytest -k rm",
  "timeout 60 npm test 2>&1 | tail -20",
  "timeout 5 grep -rn 'rm -rf' .",
  "find . -name rm -o -name '*.pem' | xargs grep -l sudo",
  "find . -name '*.ts' -exec grep -n 'git push' {} +",
  "command -v rm sudo && bash --version",
  "env | grep -i sudo",
  'for f in $(git ls-files "*.md"); do grep -n "rm " "$f"; done',
  'git diff --name-only | while read -r f; do git rm "$f"; done',
  "export CI=1; n=$((1 + 2)); docker rm a",
  "source .venv/bin/activate && pip uninstall a && git rm b",
  '. "$NVM_DIR/nvm.sh" && npm rm a',
  'eval "$(pyenv init -)" && python -m pytest',
  "bash scripts/test.sh | grep rm",
  "bash <<'E'\nnpm rm a\nE",
  "cat > clean.sh <<'E'\nrm -rf dist\ngit push\nE\nchmod +x clean.sh",
  "python3 - <<'E'\nprint(open('a').read().replace('rm -r', 'git push'))\nE",
  "node -e 'fs.rmSync(process.env.A)'",
  "curl -s localhost:3000 | jq . && sh check.sh",
  "curl -s a | shasum",
  "make test && make lint",
  'tmp=$(mktemp) && jq . a.json > "$tmp" && mv "$tmp" a.json',
  'npm test > "$TMPDIR/log" 2>&1',
  'for f in src/*.ts; do wc "$f" > "${f%.ts}.txt"; done',
  'for d in a b; do (cd "$d" && npm test > out.log); done',
  "ls src/gen > list.txt",
  "(cd src/gen && ls) > list.txt; echo done > log",
  "cd src/gen && ls && cd ../.. && echo done > log",
  "cd src && echo x > lib/a",
  "timeout 5 sh -c 'ls src/gen > list.txt'",
  "cp .env.example .env.local && echo .env >> .gitignore",
  "diff <(ls src/gen) <(ls ~/.ssh) > >(cat)",
  "npm test | tee $HOME/test.log",
])("%j is left alone", async (line) => {
  const needs = await needsOf(line)
  expect([denying(needs), asking(needs)]).toEqual([{ _tag: "Allow" }, { _tag: "Allow" }])
})

test.each(["ls *.a;", "$(", '"$(', "<<E ", "env ", "nice -a ", "eval ", "a -b ", "cd a;>b;", "(", "${a:-", "1+"])(
  "the longest line of %j hides neither a command nor a path at its end",
  async (unit) => {
    const filler = `: $((${unit === "1+" ? "" : "1)); "}${unit.repeat((MAX_COMMAND_CHARS - 50) / unit.length)}1))`
    for (const end of ["rm a", "echo > src/gen/a"])
      expect(denying(await needsOf(`${filler}\n${end}`))._tag).toBe("Deny")
  },
)
