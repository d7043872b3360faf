import { render } from "preact"
import { drawAttention } from "./attention.ts"
import { connectGateway } from "./connection/gateway.ts"
import { makeNavigation } from "./navigation.ts"
import { makeNotifications } from "./notifications.ts"
import { reportPresence } from "./presence.ts"
import { App } from "./ui/app.tsx"

const gateway = connectGateway()
const navigation = makeNavigation(gateway)
drawAttention(gateway, navigation)
reportPresence(gateway, navigation)
render(<App gateway={gateway} navigation={navigation} notifications={makeNotifications(gateway)} />, document.body)
