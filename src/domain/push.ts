/** A browser's push subscription, and the endpoints that a gateway is willing to post to. */
import { Schema } from "effect"

/** As `PushSubscription.toJSON` gives it: a point of 65 bytes and a secret of 16, in base64url. */
export const Subscription = Schema.Struct({
  endpoint: Schema.String.check(Schema.isMaxLength(2048)),
  keys: Schema.Struct({
    p256dh: Schema.String.check(Schema.isPattern(/^[\w-]{87}=?$/)),
    auth: Schema.String.check(Schema.isPattern(/^[\w-]{22}(==)?$/)),
  }),
})
export type Subscription = typeof Subscription.Type

/** Those of Chrome and its kin, Firefox, Safari and Edge. A list of names leaves no address to get wrong. */
const BROWSER_SERVICES =
  /^https:\/\/(fcm\.googleapis\.com|jmt17\.google\.com|([\w-]+\.)+(push\.services\.mozilla\.com|push\.apple\.com|notify\.windows\.com))$/

/** Why an endpoint is refused, if it is. The rest of an endpoint is a secret, so only its origin is quoted. */
export const endpointFault = (endpoint: string, moreOrigins: ReadonlyArray<string>): string | undefined => {
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    return "The push endpoint must be an HTTP URL without a user or a password."
  if (BROWSER_SERVICES.test(url.origin) || moreOrigins.includes(url.origin)) return undefined
  return `${url.origin} is not a push service that the gateway knows. To trust it, add it to TANDEM_PUSH_ORIGINS.`
}
