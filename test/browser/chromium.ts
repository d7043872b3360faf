import { existsSync } from "node:fs"
import { delimiter, join } from "node:path"
import { chromium } from "playwright-core"

const NAMES = ["chromium", "chromium-browser", "google-chrome"]

export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true }
export const DESKTOP = { viewport: { width: 1280, height: 800 } }

export const launchChromium = () => {
  const executablePath = NAMES.flatMap((name) =>
    process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
  ).find((path) => existsSync(path))
  if (!executablePath) throw new Error(`The browser tests need one of these on PATH: ${NAMES.join(", ")}.`)
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] })
}
