import { call } from "./api.js";

const described = ({ file, name }) => ({ name, size_bytes: file.size });

/** Copies videos into the app's folder, one after another. Sends `change` when one begins or ends. */
class Uploads extends EventTarget {
  /** Of the jobs that this page has started. */
  jobIds = new Set();
  /** Of the copy under way, `{ id, doneShare, request }`. */
  current = null;
  waitingCount = 0;
  #last = Promise.resolve();

  /**
   * `order` is `{ video, subtitles, manual, pasted, example, batch, options }`.
   * Resolves once the job has its files or is cancelled, and rejects if they are refused.
   */
  send(order) {
    this.waitingCount += 1;
    const sent = this.#last.then(() => this.#send(order)).finally(() => this.#become(null));
    this.#last = sent.catch(() => {});
    return sent;
  }

  cancel(id) {
    if (this.current?.id !== id) return;
    this.current.isCancelled = true;
    this.current.request?.abort();
  }

  #become(current) {
    this.current = current;
    this.dispatchEvent(new Event("change"));
  }

  async #send(order) {
    this.waitingCount -= 1;
    const { video, subtitles, manual = [], ...rest } = order;
    const told = { video: described({ file: video.file, name: video.file.name }), subtitles: subtitles && described(subtitles), manual: manual.map(described) };
    const { id } = await call("api/uploads", { ...told, ...rest });
    this.jobIds.add(id);
    this.#become({ id, doneShare: 0 });
    const files = [...manual, subtitles, video].filter(Boolean).map(({ file }) => file);
    const totalBytes = files.reduce((sum, { size }) => sum + size, 0) || 1;
    let doneBytes = 0;
    for (const [number, file] of files.entries()) {
      if (this.current.isCancelled) return;
      await this.#put(id, number, file, (bytes) => (doneBytes + bytes) / totalBytes);
      doneBytes += file.size;
    }
  }

  /** `fetch` cannot tell how much it has sent. */
  #put(id, number, file, shareOf) {
    const request = (this.current.request = new XMLHttpRequest());
    return new Promise((resolve, reject) => {
      request.upload.onprogress = ({ loaded }) => (this.current.doneShare = shareOf(loaded));
      request.onabort = resolve;
      request.onload = () => (request.status < 300 ? resolve() : reject(new Error(request.responseText)));
      request.onerror = () => {
        // The app may not have seen this request at all.
        call(`api/jobs/${id}/remove`, {}).catch(() => {});
        reject(new Error(`${file.name}: it could not be copied. It may have moved, the disk may be full, or stepline has stopped.`));
      };
      request.open("PUT", `api/uploads/${id}/${number}`);
      request.send(file);
    });
  }
}

export const uploads = new Uploads();

addEventListener("beforeunload", (event) => uploads.current && event.preventDefault());
