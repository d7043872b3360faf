export function createCache({ load, ttl = Infinity, max = Infinity, now = Date.now }) {
  const entries = new Map()

  function set(key, value) {
    entries.set(key, { value, storedAt: now() })
    if (entries.size > max) entries.delete(entries.keys().next().value)
  }

  return {
    async get(key, { signal } = {}) {
      const entry = entries.get(key)
      if (entry?.value && now() - entry.storedAt <= ttl) return entry.value
      const value = await load(key, signal)
      set(key, value)
      return value
    },
    set,
    has: (key) => entries.has(key),
    delete: (key) => void entries.delete(key),
    clear: () => entries.clear(),
    get size() {
      return entries.size
    },
  }
}
