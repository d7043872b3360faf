import { once } from "node:events"
import { readFileSync } from "node:fs"
import { createServer } from "node:http"
import { expect, onTestFinished } from "vitest"
import { asked, inEverySetup, inOneSetup } from "../support/auto.ts"
import { bash, failure, success } from "../support/calls.ts"
import { never, select } from "../support/editor.ts"
import { freePort } from "../support/ports.ts"
import { has, succeeds } from "../support/requirements.ts"
import { eventually } from "../support/test.ts"
import { SECURE_HOST, startUserProxy } from "../support/user-proxy.ts"

const hasOpenssl = has("openssl", succeeds("openssl", "version"))

/** A server outside the sandbox, which counts its connections. */
const outsideServer = async (options: object) => {
  const server = Object.assign(
    createServer((_, response) => response.end("REACHED")),
    { reached: 0 },
  )
  server.on("connection", () => server.reached++)
  await once(server.listen(options), "listening")
  onTestFinished(() => server.close().closeAllConnections())
  return server
}

inEverySetup((test) => {
  test("the machine's ports and sockets are out of reach, by any name", async ({ box }) => {
    box.settings({ permissions: { allow: ["fetch(domain:here.test)"] } })
    const editor = await box.editor()
    await editor.run("true")
    const tcp = await outsideServer({ port: await freePort(), host: "127.0.0.1" })
    const { port } = tcp.address()
    const paths = [box.path("../home/outside.sock"), box.path("outside.sock")]
    const sockets = await Promise.all(paths.map((path) => outsideServer({ path, writableAll: true })))
    const abstract = await outsideServer({ path: `\0${box.root}` })
    const byProxy = ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "here.test"].flatMap((host) =>
      ["", "--proxytunnel"].map((how) => `curl -fsS --noproxy '' ${how} 'http://${host}:${port}'`),
    )
    const results = await editor.run(
      `curl -sS http://127.0.0.1:${port}`,
      ...byProxy,
      ...paths.map((path) => `curl -sS --unix-socket ${path} http://localhost`),
      `curl -sS --abstract-unix-socket ${box.root} http://localhost`,
    )
    expect(results).toEqual([
      failure("none of the machine's"),
      ...byProxy.map(() => failure("it is this machine")),
      ...[...paths, abstract].map(() => failure("Exit code 7")),
    ])
    expect([tcp, abstract, ...sockets].map(({ reached }) => reached)).toEqual([0, 0, 0, 0])
    expect(asked(editor)).toEqual([])
  })
})

inOneSetup((test) => {
  test("a command runs though a socket that was to be covered closes while it starts", async ({ box }) => {
    const [hold, held] = [box.path("hold"), box.path("held")]
    const pause = `while [ -e ${hold} ]; do touch ${held}; sleep 0.02; done`
    box.write("../home/bin/bwrap", `#!/bin/sh\n${pause}\nexec ${box.sh("command -v bwrap").trim()} "$@"\n`)
    box.sh("chmod +x ~/bin/bwrap")
    const editor = await box.editor({ env: { PATH: `${box.home}/bin:${process.env.PATH}` } })
    await editor.run("touch hold")
    const server = await outsideServer({ path: box.path("../home/brief.sock") })
    const turn = editor.run("echo ran")
    await eventually(() => box.exists(held))
    await once(server.close(), "close")
    box.sh("rm hold")
    expect(await turn).toEqual([{ failed: false, text: "ran\n" }])
  })

  test.runIf(hasOpenssl)(
    "a domain is asked about once for a command, or for the session, unless a rule decides",
    async ({ box }) => {
      const proxy = await startUserProxy(box)
      Object.assign(proxy.pages, {
        [`https://${SECURE_HOST}/`]: "secure ",
        "http://one.test/": "one ",
        "http://ruled.test/": "ruled ",
      })
      box.settings({ permissions: { allow: ["fetch(domain:ruled.test)"], deny: ["fetch(domain:denied.test)"] } })
      const editor = await box.editor()
      const twice = `curl -s https://${SECURE_HOST} & curl -s https://${SECURE_HOST}; wait; curl -s ruled.test`
      expect(await editor.run(twice, `curl -s https://${SECURE_HOST}`, "curl -s denied.test > /dev/null")).toEqual([
        success("secure secure ruled"),
        success("secure"),
        success("refused a connection to denied.test: a rule denies it"),
      ])
      editor.answers["session/request_permission"] = select("reject")
      expect(await editor.run("curl -fs rejected.test; true")).toEqual([success("the user did not allow it")])
      editor.answers["session/request_permission"] = ({ options }) =>
        select(options.find(({ kind }) => kind === "allow_always").optionId)()
      const [first, second, variables] = await editor.run("curl -s one.test", "curl -s one.test", "env")
      expect([first, second]).toEqual([success("one"), success("one")])

      expect(asked(editor)).toEqual(
        [SECURE_HOST, SECURE_HOST, "rejected.test", "one.test"].map((host) => `Connect to ${host}`),
      )
      expect(JSON.stringify(proxy.requests)).not.toMatch(/denied|rejected/)
      expect(proxy.requests.at(-1).headers["proxy-authorization"]).toBe(`Basic ${btoa("me:proxy-password")}`)
      expect(variables.text).not.toContain("proxy-password")
    },
  )

  test.runIf(hasOpenssl)("the password of the user's proxy may hold a bare percent sign", async ({ box }) => {
    const proxy = await startUserProxy(box)
    box.variables.HTTP_PROXY = `http://me:100%sure@127.0.0.1:${proxy.port}`
    proxy.pages["http://one.test/"] = "one"
    const editor = await box.editor()
    expect(await editor.run("curl -s -m 5 one.test")).toEqual([success("one")])
    expect(proxy.requests.at(-1).headers["proxy-authorization"]).toBe(`Basic ${btoa("me:100%sure")}`)
  })

  test("a sandbox opens though the machine picks the port number that its proxy has", async ({ box }) => {
    box.write("same-port.cjs", readFileSync("test/fixtures/same-port.cjs"))
    const editor = await box.editor({ env: { NODE_OPTIONS: `--require ${box.path("same-port.cjs")}` } })
    expect(await editor.run("touch made")).toEqual([success()])
    expect(asked(editor)).toEqual([])
  })

  test("a cancel withdraws the question about a domain, and the session goes on", async ({ box }) => {
    const editor = await box.editor()
    let signal
    editor.answers["session/request_permission"] = (_, given) => ((signal = given), never())
    box.model.will(bash("curl -s one.test"))
    const turn = editor.prompt()
    await editor.until(() => editor.questions().length)
    await editor.cancel()
    expect(await turn).toBe("cancelled")
    expect(await editor.run("echo next")).toEqual([success("next")])
    expect(signal.aborted).toBe(true)
    expect(editor.cards().map(({ status }) => status)).toEqual(["failed", "failed", "completed"])
  })
})
