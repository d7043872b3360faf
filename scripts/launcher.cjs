#!/usr/bin/env node
// Loads the bundle through V8's code cache. Node's own compile cache came after Node 20, and its ES module loader
// takes longer to start than all of this.
"use strict"
const fs = require("node:fs")
const { join } = require("node:path")
const { Script } = require("node:vm")

/** By then start-up is over. A process that is killed later has still left a cache. */
const SAVE_AFTER_MS = 3000

const attempt = (call) => {
  try {
    return call()
  } catch {
    return undefined
  }
}

/** The cache is code, so it is used only from a folder that nobody else can write to. */
const cacheFolder = attempt(() => {
  const folder = join(process.env.TMPDIR || "/tmp", `tandem-cache-${process.getuid()}`)
  const stats = fs.lstatSync(folder, { throwIfNoEntry: false }) ?? (fs.mkdirSync(folder, 0o700), fs.lstatSync(folder))
  return stats.isDirectory() && stats.uid === process.getuid() && (stats.mode & 0o077) === 0 ? folder : undefined
})

// Under steady load V8 doubles its young generation until that has 128 MB. Its ceiling can be set only on Node's command
// line, so its growth is stopped instead. V8 takes a code cache only under the flags that it was made with, so that is
// undone while one is read or written.
const YOUNG_GENERATION_BYTES = 8 * 2 ** 20
let isGrowthStopped = false
const stopGrowth = (isStopped) => {
  if (isStopped === isGrowthStopped) return
  isGrowthStopped = isStopped
  require("node:v8").setFlagsFromString(`--semi-space-growth-factor=${isStopped ? 1 : 2}`)
}
const underFirstFlags = (call) => {
  const wasStopped = isGrowthStopped
  stopGrowth(false)
  const result = call()
  stopGrowth(wasStopped)
  return result
}
setInterval(() => {
  const spaces = require("node:v8").getHeapSpaceStatistics()
  stopGrowth(spaces.some((space) => space.space_name === "new_space" && space.space_size >= YOUNG_GENERATION_BYTES))
}, 1000).unref()

/** Each loaded chunk's script, with the path and the size of its cache. */
const caches = []

/** A cache holds the functions that have run. It is replaced only by one that holds clearly more. */
const save = (cache) => {
  const draft = `${cache.path}.${process.pid}`
  const data = underFirstFlags(() => attempt(() => cache.script.createCachedData()))
  if (!data || data.length < 1.05 * cache.bytes) return
  cache.bytes = data.length
  attempt(() => (fs.writeFileSync(draft, data, { mode: 0o600 }), fs.renameSync(draft, cache.path)))
  attempt(() => fs.unlinkSync(draft))
}

// A user's first prompt comes after the first save, so a run that lasted adds what it ran. A short one is not slowed.
process.on("exit", () => {
  for (const cache of caches) if (cache.bytes === 0 || process.uptime() * 1000 > SAVE_AFTER_MS) save(cache)
})

const chunks = new Map()

/** A chunk's name holds a hash of its content, so a cache can never be another build's. */
const load = (id) => {
  if (!id.startsWith("./")) return require(id)
  if (chunks.has(id)) return chunks.get(id).exports
  const filename = join(__dirname, "command", id)
  const path = cacheFolder && join(cacheFolder, `${id}-${process.version}-${process.arch}`)
  const cachedData = path && attempt(() => fs.readFileSync(path))
  const script = underFirstFlags(() => new Script(fs.readFileSync(filename, "utf8"), { filename, cachedData }))
  const cache = { path, script, bytes: script.cachedDataRejected === false ? cachedData.length : 0 }
  if (path) caches.push(cache)
  if (path && cache.bytes === 0) setTimeout(save, SAVE_AFTER_MS, cache).unref()
  // V8 keeps an object with no prototype as a hash table. Giving a plain one its 650 exports measures 4 ms.
  const chunk = { exports: Object.create(null) }
  chunks.set(id, chunk)
  script.runInThisContext()(chunk.exports, load, chunk, filename, join(__dirname, "command"))
  return chunk.exports
}

// The whole command takes any other line, and can be an editor's agent too.
load(/^(--)?acp$/.test(process.argv.slice(2).join(" ")) ? "./MAIN_ACP" : "./MAIN")
