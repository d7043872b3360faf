import { defineConfig } from "vitest/config"
import base from "./vitest.config.ts"

export default defineConfig({
  test: {
    ...base.test,
    include: ["test/postgres/*.test.ts"],
    exclude: [],
    globalSetup: "test/postgres/server.ts",
    maxWorkers: 1,
  },
})
