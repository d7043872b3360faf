/** What Tandem uses of the package, which has no types of its own. */
declare module "web-push" {
  interface Keys {
    readonly publicKey: string
    readonly privateKey: string
  }
  export const generateVAPIDKeys: () => Keys
  export const generateRequestDetails: (
    subscription: { readonly endpoint: string; readonly keys: { readonly p256dh: string; readonly auth: string } },
    payload: string,
    options: {
      readonly vapidDetails: Keys & { readonly subject: string }
      readonly TTL: number
      readonly urgency: "high"
      readonly topic: string
    },
  ) => { readonly method: string; readonly headers: Record<string, string | number>; readonly body: Uint8Array }
}
