export type SyntaxNode =
  | { readonly type: "text"; readonly value: string }
  | {
      readonly type: "element"
      readonly properties: { readonly className: ReadonlyArray<string> }
      readonly children: ReadonlyArray<SyntaxNode>
    }

export declare const grammars: {
  readonly registered: (language: string) => boolean
  readonly highlight: (language: string, code: string) => { readonly children: ReadonlyArray<SyntaxNode> }
}
