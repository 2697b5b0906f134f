import { call } from "./api.js";

/** Posts a change of the jobs, and has the home page look at them at once. */
export const changeJobs = (path, body = {}) => call(path, body).finally(() => dispatchEvent(new Event("jobs-changed")));
