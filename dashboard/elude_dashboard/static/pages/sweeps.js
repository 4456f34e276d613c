import { startList } from "../lib/list.js";

startList();
