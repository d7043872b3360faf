// Node exits with a failure on an unhandled rejection, and on an await that can never finish.
import assert from "node:assert/strict"
import { getEventListeners } from "node:events"
import { setImmediate as tick } from "node:timers/promises"
import { pathToFileURL } from "node:url"

const { createCache } = await import(pathToFileURL("src/cache.js"))

/** Runs `body` on a cache whose clock and loads it controls. Each step waits until promises have settled. */
async function scenario(name, options, body) {
  console.log(name)
  const clock = { time: 0 }
  const loads = []
  const load = (key, signal) => new Promise((resolve, reject) => loads.push({ key, signal, resolve, reject }))
  const cache = createCache({ load, now: () => clock.time, ...options })
  const get = async (key, signal) => {
    const outcome = {}
    cache.get(key, signal && { signal }).then((value) => (outcome.value = value), (error) => (outcome.error = error))
    await tick()
    return outcome
  }
  const finish = (index, value) => tick(loads[index].resolve(value))
  const fail = (index, error) => tick(loads[index].reject(error))
  const abort = (controller, reason) => tick(controller.abort(reason))
  const stored = (...keys) => keys.filter((key) => cache.has(key))
  await body({ cache, clock, loads, get, finish, fail, abort, stored })
  await tick()
}
const same = assert.deepEqual

await scenario("shares a load, and stores any value", {}, async ({ cache, loads, get, finish }) => {
  const gets = [await get(NaN), await get(NaN), await get("NaN")]
  same([loads.length, cache.size, cache.has(NaN)], [2, 0, false])
  await finish(0, undefined)
  same([...gets, await get(NaN)], [{ value: undefined }, { value: undefined }, {}, { value: undefined }])
  same([loads.length, cache.size, cache.has(NaN)], [2, 1, true])
})

for (const failure of [() => Promise.reject("down"), () => { throw "down" }]) {
  let calls = 0
  await scenario("retries after a failure", { load: () => (calls++ ? 0 : failure()) }, async ({ cache }) => {
    same(await cache.get("a").catch((error) => Promise.all([error, cache.get("a")])), ["down", 0])
    same([await cache.get("a"), calls], [0, 2])
  })
}

await scenario("expires from the time of arrival", { ttl: 10 }, async ({ cache, clock, loads, get, finish }) => {
  await get("a")
  clock.time = 50
  await finish(0, 1)
  cache.set("b", 2)
  cache.set("c", 3)
  clock.time = 59
  same(await get("a"), { value: 1 })
  clock.time = 60
  same([await get("a"), loads.length, cache.has("b"), cache.size], [{}, 2, false, 0])
})

await scenario("drops the least recently used", { max: 2 }, async ({ cache, get, finish, stored }) => {
  cache.set(undefined, 1)
  cache.set("b", 2)
  await get(undefined)
  await get("c")
  same(stored(undefined, "b"), [undefined, "b"])
  await finish(0, 3)
  same(stored(undefined, "b", "c"), [undefined, "c"])
  cache.set("d", 4)
  cache.set("c", 5)
  cache.set("e", 6)
  same(stored(undefined, "c", "d", "e"), ["c", "e"])
})

await scenario("an expired value takes no room", { max: 2, ttl: 10 }, async ({ cache, clock, get, stored }) => {
  cache.set("a", 1)
  clock.time = 5
  cache.set("b", 2)
  await get("a")
  clock.time = 10
  cache.set("c", 3)
  same(stored("a", "b", "c"), ["b", "c"])
})

await scenario("set wins over a load", {}, async ({ cache, loads, get, finish }) => {
  const early = await get("a")
  cache.set("a", "new")
  await finish(0, "old")
  same([early, await get("a"), loads[0].signal.aborted], [{ value: "old" }, { value: "new" }, false])
})

for (const method of ["delete", "clear"]) {
  await scenario(`${method} detaches a load`, {}, async ({ cache, loads, get, finish, fail }) => {
    const gets = []
    for (let i = 0; i < 3; i++) {
      cache[method]("a")
      gets.push(await get("a"))
    }
    await finish(0, "old")
    await fail(1, "down")
    gets.push(await get("a"))
    same([cache.size, loads.map(({ signal }) => signal.aborted)], [0, [false, false, false]])
    await finish(2, "new")
    same(gets, [{ value: "old" }, { error: "down" }, { value: "new" }, { value: "new" }])
  })
}

await scenario("cancels one caller alone", {}, async ({ cache, loads, get, finish, abort }) => {
  const controller = new AbortController()
  const gets = [await get("a", controller.signal), await get("a")]
  await abort(controller, "stop")
  same(gets, [{ error: "stop" }, {}])
  await finish(0, 1)
  same([gets[1], cache.has("a"), loads[0].signal.aborted], [{ value: 1 }, true, false])
  same(getEventListeners(controller.signal, "abort"), [])
})

for (const end of ["finish", "fail"]) {
  await scenario("aborts a load that nobody awaits", {}, async ({ cache, loads, get, abort, ...ends }) => {
    const [first, second] = [new AbortController(), new AbortController()]
    const gets = [await get("a", first.signal), await get("a", second.signal), await get("a", second.signal)]
    await abort(first, 1)
    same(loads[0].signal.aborted, false)
    await abort(second, 2)
    same([gets, loads[0].signal.aborted], [[{ error: 1 }, { error: 2 }, { error: 2 }], true])
    await get("a")
    await ends[end](0, "late")
    same([await get("a"), loads.length, cache.size], [{}, 2, 0])
  })

  await scenario("forgets the signal of a settled get", {}, async ({ loads, get, abort, ...ends }) => {
    const controller = new AbortController()
    await get("a", controller.signal)
    await ends[end](0, "outcome")
    same(getEventListeners(controller.signal, "abort"), [])
    await abort(controller)
    same(loads[0].signal.aborted, false)
  })
}

await scenario("aborts a detached load, not its successor", {}, async ({ cache, loads, get, finish, abort }) => {
  const controller = new AbortController()
  await get("a", controller.signal)
  cache.delete("a")
  await get("a")
  await abort(controller)
  await finish(1, "new")
  same([loads.map(({ signal }) => signal.aborted), cache.has("a")], [[true, false], true])
})

await scenario("does nothing for an aborted signal", { max: 2 }, async ({ cache, loads, get, stored }) => {
  const signal = AbortSignal.abort("stop")
  cache.set("a", 1)
  cache.set("b", 2)
  same([await get("a", signal), await get("z", signal), loads], [{ error: "stop" }, { error: "stop" }, []])
  cache.set("c", 3)
  same(stored("a", "b", "c"), ["b", "c"])
})
