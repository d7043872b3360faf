import { describe } from "@effect/vitest"
import { Effect } from "effect"
import { storeContract } from "../support/store-contract.ts"
import { createDatabase, hostOn } from "./database.ts"

// The smallest pool that works, on a client that renames columns.
const config = {
  maxConnections: 2,
  transformQueryNames: (name: string) => name.toUpperCase(),
  transformResultNames: (name: string) => name.toUpperCase(),
}

describe("PostgreSQL", () =>
  storeContract(
    Effect.flatMap(createDatabase(), (url) => Effect.all([hostOn(url, {}, config), hostOn(url, {}, config)])),
  ))
