import { expect, test } from "vitest"
import { positionIn, resumePositionIn, withMeta } from "../../src/acp/v1/meta.ts"

test("an update's position and a client's last one are each read from their own field", () => {
  const message = withMeta({}, { at: [7, 2], after: [0, 0] })
  expect([positionIn(message), resumePositionIn(message)]).toEqual([
    [7, 2],
    [0, 0],
  ])
})

test.for([[[1]], [[1, 2, 3]], [[-1, 0]], [[0.5, 0]], [["1", 0]], [[2 ** 53, 0]], [{ length: 2 }], ["12"], [null]])(
  "%j is no position",
  ([at]) => expect(positionIn(withMeta({}, { at }))).toBeUndefined(),
)

test.for([[null], ["text"], [{}], [{ _meta: null }], [{ _meta: { tandem: 1 } }]])("%j has no position", ([message]) =>
  expect(positionIn(message)).toBeUndefined(),
)
