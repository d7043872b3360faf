#!/usr/bin/env node
// Loads the bundle through V8's code cache. Node's own compile cache came after Node 20, and its ES module loader
// takes longer to start than all of this.
"use strict"
const fs = require("node:fs")
const { join } = require("node:path")
const { Script } = require("node:vm")

/** By then start-up is over, so the cache holds the functions that it ran. */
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
const use = process.argv.some((word) => /^(--)?acp$/.test(word)) ? "acp" : "other"

const unsaved = new Map()
const save = () => {
  for (const [path, script] of unsaved) {
    const draft = `${path}.${process.pid}`
    attempt(() => (fs.writeFileSync(draft, script.createCachedData(), { mode: 0o600 }), fs.renameSync(draft, path)))
    attempt(() => fs.unlinkSync(draft))
  }
  unsaved.clear()
}
process.on("exit", save)

// Under steady load V8 doubles its young generation until that has 128 MB. Its ceiling can be set only on Node's command
// line, so its growth is stopped instead. V8 takes a code cache only under the flags that it was made with.
const YOUNG_GENERATION_BYTES = 16 * 2 ** 20
let isGrowthStopped = false
setInterval(() => {
  const v8 = require("node:v8")
  const young = v8.getHeapSpaceStatistics().find((space) => space.space_name === "new_space")
  const isLarge = young?.space_size >= YOUNG_GENERATION_BYTES
  if (isLarge === isGrowthStopped) return
  save()
  isGrowthStopped = isLarge
  v8.setFlagsFromString(`--semi-space-growth-factor=${isLarge ? 1 : 2}`)
}, 1000).unref()

const chunks = new Map()

/** A chunk's name holds a hash of its content, so a cache can never be another build's. */
const load = (id) => {
  if (!id.startsWith("./")) return require(id)
  if (chunks.has(id)) return chunks.get(id).exports
  const filename = join(__dirname, "command", id)
  const cachePath =
    cacheFolder && !isGrowthStopped && join(cacheFolder, `${id}-${process.version}-${process.arch}-${use}`)
  const cachedData = cachePath ? attempt(() => fs.readFileSync(cachePath)) : undefined
  const script = new Script(fs.readFileSync(filename, "utf8"), { filename, cachedData })
  if (cachePath && script.cachedDataRejected !== false) {
    unsaved.set(cachePath, script)
    setTimeout(save, SAVE_AFTER_MS).unref()
  }
  const chunk = { exports: {} }
  chunks.set(id, chunk)
  script.runInThisContext()(chunk.exports, load, chunk, filename, join(__dirname, "command"))
  return chunk.exports
}

load("./ENTRY")
