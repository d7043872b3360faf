import * as fs from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { asked, inEverySetup, inTwoSetups } from "../support/auto.ts"
import { success } from "../support/calls.ts"
import { has, succeeds } from "../support/requirements.ts"
import { SECURE_HOST, startUserProxy } from "../support/user-proxy.ts"

const hasOpenssl = has("openssl", succeeds("openssl", "version"))
const hasPython = has("python3 with venv", succeeds("python3", "-c", "import ensurepip"))

inTwoSetups((test) => {
  test.runIf(hasOpenssl)(
    "npm installs from the user's registry without its token, builds and tests",
    async ({ box }) => {
      const proxy = await startUserProxy(box)
      const manifest = {
        name: "tiny",
        version: "1.0.0",
        bin: { tiny: "cli.js" },
        scripts: { postinstall: "touch built" },
      }
      box.files({
        "../made/package/package.json": JSON.stringify(manifest),
        "../made/package/cli.js": '#!/usr/bin/env node\nconsole.log("module.exports = 42")',
        "../made/package/.vscode/settings.json": "{}",
        "../home/.npmrc": `registry=https://${SECURE_HOST}/\n//${SECURE_HOST}/:_authToken=NPM-TOKEN\ncafile=${proxy.certificate}\nfetch-retries=0\naudit=false\n`,
      })
      box.repository({
        ".gitignore": "node_modules\nout.js\n",
        "package.json": JSON.stringify({ scripts: { test: "tiny > out.js && node -p 'require(`./out.js`)'" } }),
      })
      box.sh("cd ../made && tar czf tiny.tgz package")
      const tarball = "http://files.test/tiny-1.0.0.tgz"
      proxy.pages[tarball] = fs.readFileSync(box.path("../made/tiny.tgz"))
      proxy.pages[`https://${SECURE_HOST}/tiny`] = JSON.stringify({
        name: "tiny",
        "dist-tags": { latest: "1.0.0" },
        versions: { "1.0.0": { ...manifest, dist: { tarball } } },
      })

      const editor = await box.editor()
      expect(
        await editor.run("npm install tiny", "npm test", "cat ~/.npmrc; ls node_modules/tiny; rm -r node_modules"),
      ).toEqual([success("added 1 package"), success("\n42\n"), success("built")])
      expect(asked(editor)).toEqual([`Connect to ${SECURE_HOST}`, "Connect to files.test"])
      expect(box.model.sent() + JSON.stringify(proxy.requests)).not.toContain("NPM-TOKEN")
      expect(
        box.model
          .results()
          .map(({ text }) => text)
          .join(),
      ).not.toMatch(/sandbox|Unknown/)
      expect(box.exists(join(box.home, ".npm"))).toBe(false)
      expect(box.sh("git status --porcelain")).toBe(" M package.json\n?? package-lock.json\n")
    },
  )

  test.runIf(hasOpenssl && hasPython)(
    "pip installs into a new venv, whose tests can use multiprocessing",
    async ({ box }) => {
      const proxy = await startUserProxy(box)
      box.files({
        "../made/tiny.py": "def double(n):\n    return 2 * n\n",
        "../made/tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
        "../made/tiny-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "../made/tiny-1.0.dist-info/RECORD": "",
        "test_tiny.py": `import multiprocessing, tiny, unittest
class Tiny(unittest.TestCase):
    def test_pool(self):
        with multiprocessing.Pool(2) as pool, multiprocessing.Manager() as manager:
            self.assertEqual(list(manager.list(pool.map(tiny.double, [1, 2]))), [2, 4])
`,
      })
      box.sh("cd ../made && python3 -m zipfile -c ../tiny.whl *")
      const wheel = `https://${SECURE_HOST}/tiny-1.0-py3-none-any.whl`
      proxy.pages[wheel] = fs.readFileSync(box.path("../tiny.whl"))
      proxy.pages[`https://${SECURE_HOST}/simple/tiny/`] = `<!DOCTYPE html><a href="${wheel}">tiny</a>`

      const editor = await box.editor({
        env: {
          PIP_INDEX_URL: `https://${SECURE_HOST}/simple`,
          PIP_CERT: proxy.certificate,
        },
      })
      expect(
        await editor.run("python3 -m venv .venv", ".venv/bin/pip install tiny", ".venv/bin/python -m unittest"),
      ).toEqual([success("(no output)"), success("Successfully installed tiny-1.0"), success("OK")])
      expect(box.model.results()[1].text).not.toMatch(/WARNING|sandbox/)
      expect(asked(editor)).toEqual([`Connect to ${SECURE_HOST}`])
    },
  )
})

inEverySetup((test) => {
  test("a command has standard streams by name, process substitution, a terminal and a /tmp that lasts", async ({
    box,
  }) => {
    const editor = await box.editor()
    const results = await editor.run(
      "echo a > /dev/stderr; echo b | tee /dev/stdout; echo c | cat /dev/stdin; cat <(echo d); cat <<< e",
      'echo kept > "$(mktemp /tmp/kept.XXXX)"; echo x > /dev/shm/x; : < /dev/ptmx; id -un; ls /proc/$$/fd',
      "cat /tmp/kept.*; mkdir -p a/b; mv a c; mv /tmp/kept.* c; ln -s c d; chmod 700 c; tar cf - c | tar xf - -C /tmp; rm -r c d",
    )
    expect(results).toEqual([
      { failed: false, text: "a\nb\nb\nc\nd\ne\n" },
      success(box.sh("id -un")),
      { failed: false, text: "kept\n" },
    ])
    expect(fs.readdirSync(box.cwd)).toEqual([])
    expect(asked(editor)).toEqual([])
    expect(JSON.stringify(editor.cards())).toContain('"sandboxed":true')
  })
})
