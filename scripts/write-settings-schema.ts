import { writeFileSync } from "node:fs"
import { settingsSchema } from "./settings-schema.ts"

writeFileSync("settings.schema.json", settingsSchema())
