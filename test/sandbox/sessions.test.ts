import { expect } from "vitest"
import { asked, inOneSetup, inTwoSetups } from "../support/auto.ts"
import { bash, failure, play, success } from "../support/calls.ts"
import { select } from "../support/editor.ts"
import { startGateway, TOKEN } from "../support/gateway.ts"
import { call } from "../support/model-server.ts"
import { freePort } from "../support/ports.ts"

const always = ({ options }) => select(options.find(({ kind }) => kind === "allow_always").optionId)()

inTwoSetups((test) => {
  test("each session of a gateway has its own roots, /tmp, processes and answers", async ({ box }) => {
    box.files({ "../second/file": "", "../extra/file": "" })
    const gateway = await startGateway(box, ["--port", String(await freePort())])
    const [one, two] = [box.driving(await gateway.client()), box.driving(await gateway.client())]
    await one.open({ cwd: box.cwd, additionalDirectories: [box.path("../extra")] })
    await two.open({ cwd: box.path("../second") })
    one.answers["session/request_permission"] = always
    two.answers["session/request_permission"] = select("reject")

    await one.run(
      "touch mine ../extra/mine ../second/theirs /tmp/mark; sleep 654 & curl -s one.test",
      "curl -s one.test",
    )
    const results = await two.run(
      "touch mine ../project/theirs ../extra/theirs; cat /tmp/mark",
      "curl -fs one.test",
      `curl -sS ${gateway.origin}`,
      "env; cat /proc/[0-9]*/cmdline | tr '\\0' ' '",
    )
    expect(results).toEqual([
      failure("/tmp/mark: No such file"),
      failure("did not allow"),
      failure("Exit code 7"),
      success(),
    ])
    expect(results[3].text).not.toMatch(new RegExp(`sleep 654|${TOKEN}`))
    expect(await one.run("cat /tmp/mark")).toEqual([success()])
    expect(box.sh("cd ..; echo */mine */theirs")).toBe("extra/mine project/mine second/mine */theirs\n")
    expect([asked(one), asked(two)]).toEqual([["Connect to one.test"], ["Connect to one.test"]])
  })
})

inOneSetup((test) => {
  test("a subagent's commands run in the same sandbox, and its questions reach the user", async ({ box }) => {
    const editor = await box.editor()
    editor.answers["session/request_permission"] = select("reject")
    await play(
      box,
      editor,
      bash("echo shared > /tmp/mark"),
      call("task", { description: "Try", prompt: "Try." }),
      bash("cp /tmp/mark .; touch ~/outside; curl -s one.test > page"),
      bash("touch ~/outside", { unsandboxed: true, reason: "Please." }),
      { text: "Tried.", calls: [] },
    )
    expect([box.read("mark"), box.exists("../home/outside")]).toEqual(["shared\n", false])
    expect(box.read("page")).toContain("the user did not allow it")
    expect(asked(editor)).toEqual([
      expect.stringContaining("Connect to one.test"),
      expect.stringContaining("touch ~/outside"),
    ])
  })
})
