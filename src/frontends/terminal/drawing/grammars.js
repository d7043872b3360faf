// In JavaScript, because highlight.js's own types would bring the browser's globals into the whole program.
import { common, createLowlight } from "lowlight"

export const grammars = createLowlight(common)
