import { render } from "preact"
import { drawAttention } from "./attention.ts"
import { openDirectory } from "./connection/gateway.ts"
import { makeNavigation } from "./navigation.ts"
import { makeNotifications } from "./notifications.ts"
import { reportPresence } from "./presence.ts"
import { App } from "./ui/app.tsx"

const directory = openDirectory()
const navigation = makeNavigation(directory)
drawAttention(directory, navigation)
reportPresence(directory, navigation)
render(
  <App directory={directory} navigation={navigation} notifications={makeNotifications(directory)} />,
  document.body,
)
