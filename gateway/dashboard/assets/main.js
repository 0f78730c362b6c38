// Gives each part of the page its behaviour.

import { handleActions } from "./actions.js";
import { askApprovals } from "./approvals.js";
import { converse } from "./chat.js";
import { edit } from "./editor.js";
import { editFlow } from "./flow.js";
import { stayLive } from "./live.js";
import { offerPalette } from "./palette.js";
import { trySound } from "./sound.js";

for (const [id, start] of Object.entries({ chat: converse, editor: edit, steps: editFlow, sound: trySound })) {
  const part = document.getElementById(id);
  if (part) start(part);
}
handleActions();
offerPalette();
askApprovals();
stayLive();
