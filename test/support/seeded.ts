/** Options that make a property test try the same values on every run. */
export const seeded = (runs = 200) => ({ arbitrary: { seed: 1, runs } })

/** How many cases a slow property test tries. `TANDEM_TEST_DEPTH` multiplies them. */
export const cases = (quick: number) => quick * Number(process.env.TANDEM_TEST_DEPTH ?? 1)

/** That many seeds, from 1. */
export const seeds = (quick: number) => Array.from({ length: cases(quick) }, (_, seed) => seed + 1)
