import { expect, test } from "vitest"
import { MAX_PAGE_BYTES } from "../../../src/domain/limits.ts"
import { htmlToMarkdown } from "../../../src/layers/fetch/markdown.ts"

test.each([
  ["<H2>A &amp; B</H2><p>one\n  two<p>three<br>four", "## A & B\n\none two\n\nthree\nfour"],
  ['<p>a <b> b </b><i></i><a href="/x?a&amp;b"><em>c</em></a>.', "a **b** [_c_](/x?a&b)."],
  ["<ol><li>a<ul><li>b<li>c</ul><li>d</ol>e", "1. a\n   - b\n   - c\n2. d\n\ne"],
  ["<table><tr><th>a<th>b</tr><tr><td>1</td><td></td></tr></table>", "| a | b |\n| 1 | |"],
  ["<pre>\n<code>  a\n```</code></pre>use <code>x_y</code>", "````\n  a\n```\n````\n\nuse `x_y`"],
  ["<nav><nav>a</nav>b</nav><script>'<p>c'</script><svg/><!-- d -->e", "e"],
  ['<img alt="logo" src="data:image/png;base64,AAAA"><a href="javascript:x()">go</a>', "![logo]()go"],
])("%j becomes Markdown", (html, markdown) => expect(htmlToMarkdown(html)).toBe(markdown))

test.each([
  "<div>",
  "<b>x",
  "<ul><li>",
  "<a href=y>",
  "<table><tr><td>",
  "<blockquote>",
  "<pre>",
  "</p>",
  "&",
  "<i><em>",
])("a page full of unclosed %j keeps its last words", (tag) =>
  expect(htmlToMarkdown(`${tag.repeat(MAX_PAGE_BYTES / tag.length)} THE-END`)).toContain("THE-END"),
)
