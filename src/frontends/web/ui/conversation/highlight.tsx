/** Syntax colouring, as elements. It is a chunk of its own, loaded with the first block of code. */
import bash from "highlight.js/lib/languages/bash"
import c from "highlight.js/lib/languages/c"
import cpp from "highlight.js/lib/languages/cpp"
import csharp from "highlight.js/lib/languages/csharp"
import css from "highlight.js/lib/languages/css"
import diff from "highlight.js/lib/languages/diff"
import go from "highlight.js/lib/languages/go"
import ini from "highlight.js/lib/languages/ini"
import java from "highlight.js/lib/languages/java"
import javascript from "highlight.js/lib/languages/javascript"
import json from "highlight.js/lib/languages/json"
import kotlin from "highlight.js/lib/languages/kotlin"
import lua from "highlight.js/lib/languages/lua"
import python from "highlight.js/lib/languages/python"
import ruby from "highlight.js/lib/languages/ruby"
import rust from "highlight.js/lib/languages/rust"
import sql from "highlight.js/lib/languages/sql"
import typescript from "highlight.js/lib/languages/typescript"
import xml from "highlight.js/lib/languages/xml"
import yaml from "highlight.js/lib/languages/yaml"
import { createLowlight } from "lowlight"
import type { ComponentChildren } from "preact"

const lowlight = createLowlight({ bash, c, cpp, csharp, css, diff, go, ini, java, javascript })
lowlight.register({ json, kotlin, lua, python, ruby, rust, sql, typescript, xml, yaml })
lowlight.registerAlias({ bash: ["shell"] })

const draw = (node: ReturnType<typeof lowlight.highlight>["children"][number]): ComponentChildren =>
  node.type === "element" ? (
    <span class={[node.properties.className].flat().join(" ")}>{node.children.map(draw)}</span>
  ) : (
    node.type === "text" && node.value
  )

export const highlight = (code: string, language: string): ComponentChildren =>
  lowlight.registered(language) ? lowlight.highlight(language, code).children.map(draw) : code
