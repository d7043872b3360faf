import * as fs from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { endpointFault } from "../../src/domain/push.ts"
import { never, select } from "../support/editor.ts"
import { startGateway, TOKEN } from "../support/gateway.ts"
import { call } from "../support/model-server.ts"
import { startPushService } from "../support/push-service.ts"
import { API_KEY, type Sandbox } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

const gatewayFor = (box: Sandbox, { origin }: { origin: string }) =>
  startGateway(box, [], { TANDEM_TOKEN: TOKEN, TANDEM_PUSH_ORIGINS: origin, TANDEM_PUSH_WAIT_MS: "0" })

/** A paired browser's connection, subscribed. */
const subscribed = async (gateway, { subscription }) => {
  const page = await gateway.client({}, { cookie: await gateway.pair() })
  await page.request("_tandem/subscribe", subscription)
  await page.request("_tandem/presence")
  return page
}

const pushFiles = (box: Sandbox) => {
  const folder = join(box.home, ".local/share/tandem/devices")
  return fs
    .readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => /(\.push|push-keys)$/.test(name))
    .map((name) => join(folder, name))
}
const subscriptions = (box: Sandbox) => pushFiles(box).filter((path) => path.endsWith(".push"))

test("each question of an editor's session is pushed, encrypted and signed, and so is its failure", async ({ box }) => {
  using service = await startPushService()
  const inbox = service.newInbox()
  const page = await subscribed(await gatewayFor(box, service), inbox)
  const { publicKey } = await page.request("_tandem/push_key")
  const commands = ["touch a", "touch b", `echo ${API_KEY} > c`]
  box.model.will(...commands.map((command) => call("bash", { command })), {
    error: { status: 400, message: "No good" },
  })
  const editor = await box.editor()
  editor.answers["session/request_permission"] = () => inbox.nth(editor.questions().length).then(select("allow"))
  await expect(editor.prompt("Make files.")).rejects.toThrow("No good")

  const { alert, headers, sender } = await inbox.nth(4)
  expect(inbox.bodies()).toEqual([
    "Needs an answer: touch a",
    "Needs an answer: touch b",
    expect.stringMatching(/^Needs an answer: echo (?!sk-ant)/),
    expect.stringMatching(/^Failed: .*No good/),
  ])
  expect(new Set(inbox.pushes.map((push) => push.alert.tag)).size).toBe(4)
  expect(alert).toMatchObject({ sessionId: editor.sessionId, title: "Make files." })
  expect(headers).toMatchObject({ "content-encoding": "aes128gcm", ttl: "86400", urgency: "high" })
  expect(sender).toMatchObject({ publicKey, aud: service.origin, sub: "mailto:tandem@example.com" })
  expect(pushFiles(box).map((path) => fs.statSync(path).mode & 0o777)).toEqual([0o600, 0o600])
})

test("a subscription outlasts its gateway, and a holder that is killed is reported", async ({ box }) => {
  using service = await startPushService()
  const inbox = service.newInbox()
  const first = await gatewayFor(box, service)
  const { publicKey } = await (await subscribed(first, inbox)).request("_tandem/push_key")
  first.process.kill()
  await first.process.ended
  await gatewayFor(box, service)

  box.model.will(call("bash", { command: "touch a" }))
  const editor = await box.editor()
  editor.answers["session/request_permission"] = never
  editor.prompt().catch(() => {})
  expect((await inbox.nth(1)).sender.publicKey).toBe(publicKey)
  editor.agent.kill("SIGKILL")
  expect((await inbox.nth(2)).alert.body).toBe("Failed: the process that ran the turn has stopped.")
})

test("a service that hangs holds up no turn and no other device, and one that fails is tried again", async ({
  box,
}) => {
  using service = await startPushService()
  const gateway = await gatewayFor(box, service)
  const [hanging, failing] = [service.newInbox("hang", "hang"), service.newInbox(503)]
  await subscribed(gateway, hanging)
  const page = await subscribed(gateway, failing)
  await page.open({ cwd: box.cwd })

  await page.prompt()
  await Promise.all([hanging.nth(1), failing.nth(2)])
  expect(failing.bodies()).toEqual(["Finished.", "Finished."])
  expect(await page.prompt()).toBe("end_turn")
  expect((await failing.nth(3)).alert.tag).not.toBe(failing.pushes[0].alert.tag)
})

test("a subscription goes when its service says so, when it is withdrawn, and with its device", async ({ box }) => {
  using service = await startPushService()
  const gateway = await gatewayFor(box, service)
  const [signedOut, missing, gone, withdrawn, redirected] = [[], [404], [410], [], [307]].map((statuses) =>
    service.newInbox(...statuses),
  )
  await subscribed(gateway, signedOut)
  const [id] = /\w+(?=\.push$)/.exec(subscriptions(box)[0])
  expect((await box.finish(["devices", "sign-out", id])).code).toBe(0)
  await subscribed(gateway, missing)
  await subscribed(gateway, gone)
  await (await subscribed(gateway, withdrawn)).request("_tandem/unsubscribe")
  const page = await subscribed(gateway, redirected)
  await page.open({ cwd: box.cwd })

  await page.prompt()
  await expect.poll(() => subscriptions(box).length).toBe(1)
  await expect.poll(() => gateway.process.err).toContain("it answered 307")
  await page.prompt()
  await redirected.nth(2)
  expect([signedOut, missing, gone, withdrawn, redirected].map(({ pushes }) => pushes.length)).toEqual([0, 1, 1, 0, 2])
})

test("only a paired browser subscribes, and only to a push service", async ({ box }) => {
  using service = await startPushService()
  const { subscription } = service.newInbox()
  const gateway = await startGateway(box)
  const page = await gateway.client({}, { cookie: await gateway.pair() })

  await expect(page.request("_tandem/subscribe", subscription)).rejects.toThrow(
    `${service.origin} is not a push service`,
  )
  await expect(page.request("_tandem/subscribe", { ...subscription, keys: {} })).rejects.toMatchObject({ code: -32602 })
  await expect((await gateway.client()).request("_tandem/push_key")).rejects.toThrow("Only a paired browser")
  expect(pushFiles(box)).toEqual([])
})

test("the browsers' own services are known by their whole origin", () => {
  const known = [
    "https://fcm.googleapis.com/fcm/send/x",
    "https://updates.push.services.mozilla.com/wpush/v2/x",
    "https://web.push.apple.com/x",
    "https://wns2-par02p.notify.windows.com/w/?token=x",
  ]
  const others = [
    "http://fcm.googleapis.com/x",
    "https://fcm.googleapis.com:8443/x",
    "https://fcm.googleapis.com.example.test/x",
    "https://fcm.googleapis.com@example.test/x",
    "https://notpush.apple.com/x",
    "blob:https://fcm.googleapis.com/x",
    "nonsense",
  ]
  expect([...known, ...others].filter((endpoint) => endpointFault(endpoint, []) === undefined)).toEqual(known)
})
