export function createCache({ load, ttl = Infinity, max = Infinity, now = Date.now }) {
  const entries = new Map()
  const loads = new Map()

  function has(key) {
    if (entries.has(key) && now() - entries.get(key).storedAt >= ttl) entries.delete(key)
    return entries.has(key)
  }

  function size() {
    for (const key of entries.keys()) has(key)
    return entries.size
  }

  function use(key, entry) {
    entries.delete(key)
    entries.set(key, entry)
    return entry.value
  }

  function set(key, value) {
    loads.delete(key)
    use(key, { value, storedAt: now() })
    if (entries.size > max && size() > max) entries.delete(entries.keys().next().value)
  }

  function start(key, current) {
    new Promise((resolve) => resolve(load(key, current.controller.signal))).then(
      (value) => {
        if (loads.get(key) === current) set(key, value)
        for (const waiter of current.waiters) waiter.leave(waiter.resolve, value)
      },
      (error) => {
        if (loads.get(key) === current) loads.delete(key)
        for (const waiter of current.waiters) waiter.leave(waiter.reject, error)
      },
    )
  }

  const get = (key, { signal } = {}) =>
    new Promise((resolve, reject) => {
      if (signal?.aborted) return reject(signal.reason)
      if (has(key)) return resolve(use(key, entries.get(key)))
      const isNew = !loads.has(key)
      if (isNew) loads.set(key, { controller: new AbortController(), waiters: new Set() })
      const current = loads.get(key)
      const waiter = { resolve, reject, leave }
      function leave(settle, outcome) {
        signal?.removeEventListener("abort", cancel)
        current.waiters.delete(waiter)
        settle(outcome)
      }
      function cancel() {
        leave(reject, signal.reason)
        if (current.waiters.size > 0) return
        if (loads.get(key) === current) loads.delete(key)
        current.controller.abort()
      }
      current.waiters.add(waiter)
      signal?.addEventListener("abort", cancel)
      if (isNew) start(key, current)
    })

  return {
    get,
    set,
    has,
    delete(key) {
      entries.delete(key)
      loads.delete(key)
    },
    clear() {
      entries.clear()
      loads.clear()
    },
    get size() {
      return size()
    },
  }
}
