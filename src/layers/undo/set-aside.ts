/** A folder for what undo removes or overwrites: plain files under their own names. Nothing in it is ever replaced. */
import * as fs from "node:fs"
import { Result } from "effect"
import { dirname, isInside, join, relative } from "../../domain/path.ts"
import { onDisk, statsAt } from "../system/file-names.ts"

/** For paths that are not below the session's folder. */
const OUTSIDE = "_outside"

export interface SetAside {
  /** Takes the file or link away from where it is. */
  readonly move: (path: string) => void
  readonly copy: (path: string) => void
  readonly save: (path: string, content: Uint8Array) => void
}

/** Each of these throws rather than let anything be lost. */
export const setAsideIn = (folder: string, root: string): SetAside => {
  const freePlace = (path: string): fs.PathLike => {
    const place = isInside(root, path) ? join(folder, relative(root, path)) : join(folder, OUTSIDE, path)
    fs.mkdirSync(onDisk(dirname(place)), { recursive: true, mode: 0o700 })
    let free = place
    for (let copy = 2; statsAt(free); copy++) free = `${place}.~${copy}~`
    return onDisk(free)
  }
  const copy = (path: string): void => {
    if (statsAt(path)?.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(onDisk(path), "buffer"), freePlace(path))
    else fs.copyFileSync(onDisk(path), freePlace(path), fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE)
  }
  return {
    move: (path) => {
      // A file with another name would go on changing in here, and one on another disk cannot be renamed.
      const isAlone = statsAt(path)?.nlink === 1
      if (isAlone && Result.isSuccess(Result.try(() => fs.renameSync(onDisk(path), freePlace(path))))) return
      copy(path)
      fs.unlinkSync(onDisk(path))
    },
    copy,
    save: (path, content) => fs.writeFileSync(freePlace(path), content, { flag: "wx", mode: 0o600 }),
  }
}
