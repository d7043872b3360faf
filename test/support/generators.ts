/** Small generators for property tests. */
import { Arbitrary, Schema } from "effect"

export const pick = <A>(items: ReadonlyArray<A>) =>
  Arbitrary.map(Arbitrary.schema(Schema.Literals(items.map((_, index) => index))), (index) => items[index])

/** Text made of `pieces`. */
export const textOf = (pieces: ReadonlyArray<string>, minLength: number, maxLength: number) =>
  Arbitrary.map(Arbitrary.array(pick(pieces), { minLength, maxLength }), (parts) => parts.join(""))
