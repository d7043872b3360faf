/** Options that make a property test try the same values on every run. */
export const seeded = (runs = 200) => ({ arbitrary: { seed: 1, runs } })
