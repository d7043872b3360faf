import { once } from "node:events"
import { createServer } from "node:net"

let next = 20_000 + (process.pid % 100) * 100

/** A port that is free, and below those that the system hands out. So it stays free, and a sandbox's proxy never has it. */
export const freePort = async (): Promise<number> => {
  const port = next++
  const probe = createServer()
  const isFree = await once(probe.listen(port, "127.0.0.1"), "listening").then(Boolean, () => false)
  if (!isFree) return freePort()
  await once(probe.close(), "close")
  return port
}
