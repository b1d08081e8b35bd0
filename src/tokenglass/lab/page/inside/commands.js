// The commands and the Python for what Inside is showing.

import { call, command, loading, modelName } from "../recipe.js";
import { secondSentence } from "./drift.js";

export function recipe({ text, off, block, head, tab, snapshot }) {
  const name = modelName();
  const second = tab === "drift" && secondSentence();
  return {
    commands: [
      command("trace", [name, text], { layer: block, head, snapshot }),
      ...["lens", "attribute"].map((reading) => command(reading, [name, text], { snapshot })),
      off.length && command("ablate", [name, text], { part: off, snapshot }),
      second && command("contrast", [name, text, second], { snapshot }),
    ],
    python: [
      loading(snapshot),
      `${call("model.trace", [text])}["blocks.${block}.pattern"][${head}]`,
      call("model.lens", [text]),
      call("model.attribute", [text]),
      off.length && call("model.ablate", [text], { parts: off }),
      second && call("model.contrast", [text, second]),
    ],
  };
}
