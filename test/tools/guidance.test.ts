/** Small models guess. A call that goes wrong must say what to do instead. */
import { expect } from "vitest"
import { call } from "../support/model-server.ts"
import { test } from "../support/test.ts"

test.for([
  ["edit", { path: "a.js", old_string: "guess", new_string: "guess" }, "The whole file is:\n1\tlet timeout = 10"],
  ["edit", { path: "a.js", old_string: "10", new_string: "10" }, "Put the changed text in new_string"],
  ["edit", { path: ".", old_string: "a", new_string: "b" }, "is a folder. Give the path of a file"],
  ["grep", { pattern: "a.js" }, "To see the file a.js, use read"],
  ["read_file", { path: "a.js" }, "There are: read, edit"],
  ["read", { path: "a.js", offset: -1 }, "Expected 0 or more"],
  ["read", { path: "a.js", offset: "2", limit: "1" }, "2\tlet port = 80"],
])("%s with %j says %j", async ([name, input, expected], { box }) => {
  box.write("a.js", "let timeout = 10\nlet port = 80\n")
  box.model.will(call(name, input))
  await (await box.editor()).prompt()
  expect(box.model.results()[0].text).toContain(expected)
})
