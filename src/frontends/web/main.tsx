import { render } from "preact"
import { drawAttention } from "./attention.ts"
import { openDirectory } from "./directory.ts"
import { makeNavigation } from "./navigation.ts"
import { App } from "./ui/app.tsx"

const directory = openDirectory()
const navigation = makeNavigation(directory)
drawAttention(directory, navigation)
render(<App directory={directory} navigation={navigation} />, document.body)
